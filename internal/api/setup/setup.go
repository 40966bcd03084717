// Package setup has the operations of the page's set-up view.
//
// They work on the home's files, and so need no daemon. They are never added to an api.Service: only a page is given
// their Client, so no chat, command or model reaches them. Secrets go in and never come out, and no value can name a
// variable, which would send that to a server of the caller's choice.
package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/model"
)

// The operations. All but Show wait for something outside.
var (
	Show      = api.Declare[api.None, Overview]("setup", api.PrivateOwner, api.Reads, nil)
	Check     = probe[api.None, []Health]("setup_check")
	SaveModel = probe[Model, Done]("setup_model")
	SaveBot   = probe[Bot, Done]("setup_bot")
	SaveAPI   = probe[Endpoint, Done]("setup_api")
	SaveKey   = probe[Key, Done]("setup_key")
	Find      = probe[Address, connect.Plan]("setup_find")
	// SaveAccount answers with a link if the account has to be signed in. AwaitSignIn then has the outcome.
	SaveAccount = probe[connect.Account, Done]("setup_account")
	AwaitSignIn = probe[Link, Done]("setup_await")
	Paste       = probe[Link, api.None]("setup_paste")
)

// Operations lists them for the page.
var Operations = []api.Info{
	Show.Info, Check.Info, SaveModel.Info, SaveBot.Info, SaveKey.Info, Find.Info, SaveAccount.Info, AwaitSignIn.Info,
	Paste.Info, SaveAPI.Info,
}

func probe[Req, Res any](name string) api.Op[Req, Res] {
	return api.Declare[Req, Res](name, api.PrivateOwner, api.Probes, nil)
}

// Done says what was saved, or else has the Link of a sign-in that is still open.
type Done struct {
	Text string `json:"text,omitempty"`
	Link string `json:"link,omitempty"`
}

// Model is the answers about a model. With no provider, one is looked for as in a first run.
type Model struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	BaseURL  string `json:"base_url"`
	Key      string `json:"key"`
	Timezone string `json:"timezone"`
}

// Bot has the values of a platform's fields, by their keys.
type Bot struct {
	Platform string            `json:"platform"`
	Values   map[string]string `json:"values"`
}

// Endpoint is the OpenAI-compatible endpoint. The page makes its key, so that none has to come out.
type Endpoint struct {
	Listen string `json:"listen"`
	Key    string `json:"key"`
}

// Key is an API key, and the hosts that may get it, with commas or spaces between them.
type Key struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Hosts  string `json:"hosts"`
	Header string `json:"header"`
}

// Address names an account.
type Address struct {
	Address string `json:"address"`
}

type service struct {
	home    config.Home
	apply   func(context.Context) error
	signIns signIns
	ops     map[string]func(context.Context, json.RawMessage) (any, error)
}

// Client serves the operations for a home. It calls apply after each save, which returns once Vigil has the change.
func Client(home config.Home, apply func(context.Context) error) api.Client {
	s := &service{home: home, apply: apply, ops: map[string]func(context.Context, json.RawMessage) (any, error){}}
	handle(s, Show, s.show)
	handle(s, Check, s.check)
	handle(s, SaveModel, s.saveModel)
	handle(s, SaveBot, s.saveBot)
	handle(s, SaveAPI, s.saveEndpoint)
	handle(s, SaveKey, s.saveKey)
	handle(s, Find, s.find)
	handle(s, SaveAccount, s.saveAccount)
	handle(s, AwaitSignIn, s.awaitSignIn)
	handle(s, Paste, s.paste)
	return func(ctx context.Context, req api.Request) (api.Response, error) {
		op, known := s.ops[req.Op]
		if !known {
			return api.Response{}, fmt.Errorf("there is no operation %q", req.Op)
		}
		result, err := op(ctx, req.Args)
		if err != nil {
			return api.Response{}, err
		}
		data, err := json.Marshal(result)
		return api.Response{Data: data}, err
	}
}

func handle[Req, Res any](s *service, op api.Op[Req, Res], code func(context.Context, Req) (Res, error)) {
	s.ops[op.Name] = func(ctx context.Context, args json.RawMessage) (any, error) {
		req, err := op.Read(args)
		if err != nil {
			return nil, err
		}
		return code(ctx, req)
	}
}

// saved ends an operation that has tried to save something.
func (s *service) saved(ctx context.Context, text string, err error) (Done, error) {
	if err != nil {
		return Done{}, err
	}
	if err := s.apply(ctx); err != nil {
		return Done{}, fmt.Errorf("it was saved, but Vigil has not taken it up: %w", err)
	}
	return Done{Text: text}, nil
}

// typed returns what a person typed or pasted as config.json has to spell it.
func typed(text string) string { return config.Literal(strings.TrimSpace(text)) }

func (s *service) saveModel(ctx context.Context, r Model) (Done, error) {
	m, err := r.model(ctx)
	if err == nil {
		m, err = connect.SaveModel(ctx, s.home, m, typed(r.Timezone))
	}
	return s.saved(ctx, "The model "+m.Model+" answers.", err)
}

func (r Model) model(ctx context.Context) (config.Model, error) {
	if r.Provider == "" {
		m, found := model.Discover(ctx)
		if !found {
			return m, errors.New("no provider's key is in the environment, and neither Ollama nor llama.cpp answers " +
				"on its usual port; start one, or choose a provider")
		}
		return m, nil
	}
	providers := connect.Providers()
	i := slices.IndexFunc(providers, func(p connect.Provider) bool { return p.Name == r.Provider })
	if i < 0 {
		return config.Model{}, fmt.Errorf("there is no provider %q", r.Provider)
	}
	key, address := typed(r.Key), typed(r.BaseURL)
	if key == "" && address == "" { // The variable's value goes to its own provider alone.
		key = providers[i].Key
	}
	return providers[i].NewModel(typed(r.Model), address, key)
}

func (s *service) saveBot(ctx context.Context, r Bot) (Done, error) {
	for key, value := range r.Values {
		r.Values[key] = typed(value)
	}
	id, err := connect.SaveBot(ctx, s.home, r.Platform, r.Values)
	lines := []string{fmt.Sprintf("The %s bot is @%s.", r.Platform, id.Name)}
	for _, advice := range id.Advice {
		lines = append(lines, advice.Text)
	}
	return s.saved(ctx, strings.Join(lines, "\n"), err)
}

func (s *service) saveEndpoint(ctx context.Context, r Endpoint) (Done, error) {
	text, err := connect.SaveEndpoint(s.home, config.API{Listen: typed(r.Listen), Key: typed(r.Key)})
	return s.saved(ctx, text, err)
}

func (s *service) saveKey(ctx context.Context, r Key) (Done, error) {
	hosts := strings.Fields(strings.ReplaceAll(typed(r.Hosts), ",", " "))
	key := config.Credential{Value: typed(r.Value), Hosts: hosts, Header: typed(r.Header)}
	text, err := connect.SaveKey(s.home, strings.TrimSpace(r.Name), key)
	return s.saved(ctx, text, err)
}

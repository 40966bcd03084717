package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/pkg/llm"
	"github.com/vigil/vigil/pkg/llm/openai"
)

// plan is a model that a ChatGPT plan pays for.
type plan struct {
	endpoint llm.Endpoint
	session  *signin.Session

	// client has the latest token as its key.
	mu     sync.Mutex
	token  string
	client llm.Model
}

func newPlan(endpoint llm.Endpoint, home config.Home) *plan {
	endpoint.MaxOutputTokens = 0 // A plan refuses the limit that a check sets.
	return &plan{endpoint: endpoint, session: signin.Store{Home: home}.ChatGPT(endpoint.BaseURL)}
}

// WithSignIns has a new set take the ChatGPT plan's tokens from a store, in place of the home's own files.
func (s *Set) WithSignIns(store signin.Store) *Set {
	store.Changed = nil // A lapse is told as the model's fault.
	for _, m := range s.members {
		if m.plan != nil {
			m.plan.session = store.ChatGPT(m.plan.endpoint.BaseURL)
		}
	}
	return s
}

// Generate rejects work that the plan may not serve, which a fallback then gets.
func (p *plan) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if err := meter.MayUsePlan(ctx); err != nil {
		return llm.Reply{}, p.fail(llm.Rejected, err.Error())
	}
	reply, token, err := p.attempt(ctx, req, "")
	if e, ok := errors.AsType[*llm.Error](err); ok && e.Status == http.StatusUnauthorized {
		reply, _, err = p.attempt(ctx, req, token)
	}
	e, failed := errors.AsType[*llm.Error](err)
	switch {
	case !failed:
	case strings.Contains(e.Detail, "subscription_sharing_usage_limit_exceeded"):
		err = p.fail(llm.NoPlan, "a usage limit is reached; see https://chatgpt.com/settings/usage")
	case e.Cause == llm.BadKey:
		err = p.fail(llm.NoPlan, e.Detail+"; check the plan, or run `vigil connect chatgpt`")
	}
	return reply, err
}

func (p *plan) attempt(ctx context.Context, req llm.Request, rejected string) (llm.Reply, string, error) {
	token, err := p.session.Token(ctx, rejected)
	switch {
	case ctx.Err() != nil:
		return llm.Reply{}, "", context.Cause(ctx)
	case signin.CauseOf(err) != "":
		return llm.Reply{}, "", p.fail(llm.NoPlan, err.Error())
	case err != nil:
		return llm.Reply{}, "", p.fail(llm.Unavailable, err.Error())
	}
	reply, err := p.clientWith(token).Generate(ctx, req)
	return reply, token, err
}

func (p *plan) clientWith(token string) llm.Model {
	p.mu.Lock()
	defer p.mu.Unlock()
	if token != p.token {
		endpoint := p.endpoint
		endpoint.APIKey = token
		p.token, p.client = token, openai.Responses(endpoint)
	}
	return p.client
}

func (p *plan) fail(cause llm.Cause, detail string) error {
	return &llm.Error{Cause: cause, Model: p.endpoint.Name, Detail: detail}
}

// PlanModel is a model that a ChatGPT plan offers.
type PlanModel struct {
	// ID goes in the config, and Name is for people.
	ID         string `json:"slug"`
	Name       string `json:"display_name"`
	Visibility string `json:"visibility"`
}

// PlanModels lists what the signed-in account may choose from, in OpenAI's order. baseURL may be empty.
func PlanModels(ctx context.Context, store signin.Store, baseURL string) (listed []PlanModel, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, signin.PlanAPI(baseURL)+"/models", nil)
	if err != nil {
		return nil, err
	}
	resp, err := (&http.Client{
		Transport: store.ChatGPT(baseURL).Transport(http.DefaultTransport), Timeout: signin.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}).Do(req)
	if err != nil {
		return nil, fmt.Errorf("list the plan's models: %w", errors.Unwrap(err))
	}
	defer resp.Body.Close()
	var catalog struct{ Models []PlanModel }
	if resp.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(&catalog) != nil {
		return nil, fmt.Errorf("OpenAI listed no models (HTTP %d); check that the plan may be used in other apps",
			resp.StatusCode)
	}
	for _, m := range catalog.Models {
		if m.Visibility == "list" {
			listed = append(listed, m)
		}
	}
	return listed, nil
}

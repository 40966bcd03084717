// Package settings lets the model propose a change to config.json, which is made once an owner has seen and allowed it.
package settings

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
)

// maxValue keeps a change short enough to be read before it is allowed.
const maxValue = 2000

// Kind is the request that shows a change to an owner. It has to be added to the engine.
var Kind = run.RequestKind{
	Name:    "setting",
	Buttons: []run.Button{{Label: "Change it", Command: "allow"}, {Label: "Leave it", Command: "deny"}},
}

// editing keeps two runs from each saving the file without the other's change.
var editing sync.Mutex

type arguments struct {
	Key   string `json:"key,omitempty" jsonschema:"such as heartbeat.interval or models[0].temperature"`
	Value string `json:"value,omitempty" jsonschema:"such as 1h, 50, true or a JSON list; default resets it. Leave out to see the settings"`
}

// Feature offers the settings tool to an owner's own turns.
func Feature(ledger *undo.Ledger) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		if run.Props.Attended && run.As.ChangesSettings() {
			run.OfferOnDemand("settings", newTool(run.Handle, ledger.For(run.Handle)))
		}
		return nil
	}
}

func newTool(run *run.Handle, recorder undo.Recorder) agent.Tool {
	tool := agent.NewTool("settings", "Show Vigil's settings (config.json), or change one, such as a limit, budget, "+
		"model or the time zone. The owner is asked first.",
		func(ctx context.Context, args arguments) (agent.Result, error) {
			if strings.TrimSpace(args.Value) == "" {
				text, err := list(run.Setup.Config, args.Key)
				return agent.Text(clip.Short(text, tool.MaxOutput-8)), err
			}
			text, err := change(ctx, run, recorder, args)
			return agent.Text(text), err
		})
	tool.Repeatable = true
	tool.Traits = agent.TraitsFrom(func(args arguments) agent.Traits {
		return agent.Traits{Lasting: strings.TrimSpace(args.Value) != "", Asks: true}
	})
	return tool
}

// change asks an owner, and saves the new value if they allow it. It runs again once there is a verdict, and reads the
// file afresh. If the old value has changed meanwhile, the owner is asked again.
func change(ctx context.Context, run *run.Handle, recorder undo.Recorder, args arguments) (string, error) {
	key, err := find(args.Key)
	if err != nil {
		return "", err
	}
	value, err := toJSON(key, args.Value)
	if err != nil {
		return "", err
	}
	editing.Lock()
	defer editing.Unlock()
	home := run.Setup.Config.Home
	file, err := config.OpenText(home)
	if err != nil {
		return "", fmt.Errorf("config.json has to be mended on Vigil's machine first: %w", err)
	}
	if len(key) > 2 && key[1] == "entries" && file.Get("agents", "entries") == "" { // The only agent has no entry.
		key = slices.Concat(path{"agents", "defaults"}, key[3:])
	}
	old := file.Get(key...)
	if cmp.Or(old, "null") == value {
		return fmt.Sprintf("%s is %s in config.json.%s", key, shown(old), overridden(file, key)), nil
	}
	if err = file.Set(value, key...); err == nil {
		_, err = config.Parse(home, file.Bytes())
	}
	if err != nil {
		return "", fmt.Errorf("nothing was changed, as the config would not load: %w", err)
	}
	request, err := run.Ask(store.Request{
		Kind: Kind.Name, Key: agent.InvocationFrom(ctx).Key(), Title: "Change this setting in config.json?",
		Subject: fmt.Sprintf("%s\n- %s\n+ %s", key, shown(old), shown(value)), Reason: key.schema().Description,
	})
	switch {
	case err != nil:
		return "", err
	case request.Verdict == store.Expired:
		return "", errors.New("nothing was changed, as no owner answered in time (tools.approval_timeout)")
	case request.Verdict != store.Allowed:
		return "", errors.New("the owner chose to leave it as it is")
	}
	if err := save(ctx, recorder, file, home, changeOf(key, old, value)); err != nil {
		return "", fmt.Errorf("the owner allowed it, but config.json could not be saved: %w", err)
	}
	return fmt.Sprintf("The owner allowed it, and %s is now %s. "+
		"That holds for work that starts a few seconds from now.%s", key, shown(value), overridden(file, key)), nil
}

func shown(value string) string {
	if value == "" || value == "null" {
		return "(the default)"
	}
	return value
}

// toJSON returns a value as compact JSON. Text may come with or without its quotes.
func toJSON(key path, text string) (string, error) {
	if text = strings.TrimSpace(text); len(text) > maxValue {
		return "", fmt.Errorf("a value may have %d bytes; long instructions belong in AGENTS.md", maxValue)
	}
	if text == "default" {
		return "null", nil
	}
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		value = text
	} else if _, quoted := value.(string); !quoted && value != nil && string(key.schema().Type) == `"string"` {
		value = text
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	if strings.Contains(out.String(), "${") { // Checked once it is decoded, which undoes any escapes.
		return "", errors.New("a ${NAME} could hold a secret, " +
			"so it can be written into config.json only on Vigil's machine")
	}
	return strings.TrimSpace(out.String()), secret.RefusePlaceholder(out.String())
}

// overridden names the agents' own values, on which a change to agents.defaults has no effect.
func overridden(file *config.Text, key path) (note string) {
	if len(key) < 3 || key[1] != "defaults" {
		return ""
	}
	for i := 0; file.Get("agents", "entries", strconv.Itoa(i)) != ""; i++ {
		if own := slices.Concat(path{"agents", "entries", strconv.Itoa(i)}, key[2:]); file.Get(own...) != "" {
			id := file.Get("agents", "entries", strconv.Itoa(i), "id")
			note += fmt.Sprintf(" But agent %s keeps its own %s.", id, own)
		}
	}
	return note
}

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
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/agent"
)

// maxValue keeps a change short enough to be read before it is allowed.
const maxValue = 2000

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
	home := run.Setup.Config.Home
	var previewed sync.Map // It holds what each call's Preview has shown.
	tool := agent.NewTool("settings", "Show Vigil's settings (config.json), or change one, such as a limit, budget, "+
		"model or the time zone. The owner is asked first.",
		func(ctx context.Context, args arguments) (agent.Result, error) {
			if !args.changes() {
				text, err := list(run.Setup.Config, args.Key)
				return agent.Text(clip.Short(text, tool.MaxOutput-8)), err
			}
			allowed, _ := previewed.LoadAndDelete(agent.InvocationFrom(ctx).Key())
			text, err := change(ctx, home, recorder, args, allowed)
			return agent.Text(text), err
		})
	tool.Repeatable = true
	tool.Traits = agent.TraitsFrom(func(args arguments) agent.Traits { return agent.Traits{Lasting: args.changes()} })
	tool.Preview = func(ctx context.Context, raw json.RawMessage) (agent.Preview, error) {
		args, err := agent.DecodeArgs[arguments](raw)
		if err != nil || !args.changes() {
			return agent.Preview{}, err
		}
		e, err := prepare(home, args)
		if err != nil || e.needless() {
			return agent.Preview{Act: agent.DoesNothing}, err
		}
		previewed.Store(agent.InvocationFrom(ctx).Key(), e.String())
		return agent.Preview{Act: agent.ChangesSetting, Text: e.String(), Note: e.key.schema().Description}, nil
	}
	return tool
}

func (a arguments) changes() bool { return strings.TrimSpace(a.Value) != "" }

// edit is config.json with one value changed, and not yet saved.
type edit struct {
	file       *config.Text
	key        path
	old, value string
}

func (e edit) needless() bool { return cmp.Or(e.old, "null") == e.value }

func (e edit) String() string {
	return fmt.Sprintf("%s\n- %s\n+ %s", e.key, shown(e.old), shown(e.value))
}

// prepare reads the file afresh. So if the old value changes while a request waits, the owner is asked again.
func prepare(home config.Home, args arguments) (e edit, err error) {
	if e.key, err = find(args.Key); err != nil {
		return e, err
	}
	if e.value, err = toJSON(e.key, args.Value); err != nil {
		return e, err
	}
	if e.file, err = config.OpenText(home); err != nil {
		return e, fmt.Errorf("config.json has to be mended on Vigil's machine first: %w", err)
	}
	if len(e.key) > 2 && e.key[1] == "entries" && e.file.Get("agents", "entries") == "" { // The only agent has none.
		e.key = slices.Concat(path{"agents", "defaults"}, e.key[3:])
	}
	e.old = e.file.Get(e.key...)
	if e.needless() {
		return e, nil
	}
	if err = e.file.Set(e.value, e.key...); err == nil {
		_, err = config.Parse(home, e.file.Bytes())
	}
	if err != nil {
		return e, fmt.Errorf("nothing was changed, as the config would not load: %w", err)
	}
	return e, nil
}

// change saves the new value, if the edit is still the one that was allowed.
func change(ctx context.Context, home config.Home, by undo.Recorder, args arguments, allowed any) (string, error) {
	editing.Lock()
	defer editing.Unlock()
	e, err := prepare(home, args)
	switch {
	case err != nil:
		return "", err
	case e.needless():
		return fmt.Sprintf("%s is %s in config.json.%s", e.key, shown(e.old), overridden(e.file, e.key)), nil
	case allowed != e.String():
		return "", errors.New("nothing was changed, as the setting has just been changed elsewhere; call again")
	}
	if err := save(ctx, by, e.file, home, changeOf(e.key, e.old, e.value)); err != nil {
		return "", fmt.Errorf("the owner allowed it, but config.json could not be saved: %w", err)
	}
	return fmt.Sprintf("The owner allowed it, and %s is now %s. "+
		"That holds for work that starts a few seconds from now.%s",
		e.key, shown(e.value), overridden(e.file, e.key)), nil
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

package when

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// Options say when and how an order runs. A zero field was not given.
type Options struct {
	Schedule Schedule
	Between  Window
	// Agent is the id as it was written. Whether that agent exists is for the caller to check.
	Agent string
	// Model is the name as it was written. Whether the config has that model is for the caller to check.
	Model string
	To    chat.Address
	Watch Watch
	// Remind sends the order's text as it is. It never comes with Agent, Model or Watch.
	Remind bool
	// Select narrows what is watched, or an event, to a part: a CSS selector or a JSON path.
	Select string
	// On names the event that starts the order, in place of a schedule.
	On string
	// Once ends an order after its first report, and Until when that date is over.
	Once  bool
	Until Date
	Pause Pause
}

// Check refuses options that make no sense together.
func (o Options) Check() error {
	switch {
	case o.Select != "" && o.On == "" && (o.Watch.IsZero() || o.Watch.Mail):
		return errors.New(`"select" narrows a watched page or command, or an event; ` +
			`add "watch" or "on", or leave it out`)
	case o.On != "" && (!o.Schedule.IsZero() || !o.Watch.IsZero()):
		return errors.New(`"on" starts a task at an event, so it cannot go with a schedule or a watch; make two tasks`)
	case o.Schedule.IsOnce() && !o.Watch.IsZero():
		return errors.New("a watch needs a schedule that repeats")
	}
	return nil
}

// String is the one spelling of the options, without their parenthesis. It is empty if there are none.
func (o Options) String() string {
	var parts []string
	add := func(given bool, text string) {
		if given {
			parts = append(parts, text)
		}
	}
	add(!o.Schedule.IsZero(), o.Schedule.String())
	add(!o.Between.IsZero(), "between "+o.Between.String())
	add(o.Agent != "", "agent: "+o.Agent)
	add(o.Model != "", "model: "+o.Model)
	add(o.To != chat.Address{}, "to: "+o.To.String())
	add(!o.Watch.IsZero(), "watch: "+o.Watch.String())
	add(o.Select != "", "select: "+codeSpan(o.Select))
	add(o.On != "", "on: "+o.On)
	add(o.Remind, "remind")
	add(o.Once, "once")
	add(!o.Until.IsZero(), "until "+o.Until.String())
	add(o.Pause.Paused, o.Pause.String())
	return strings.Join(parts, ", ")
}

// Key spells what the options mean. Orders with the same key run together, as one batch.
func (o Options) Key() string {
	o.Agent = strings.ToLower(o.Agent) // No two agents' ids differ only in case.
	return cmp.Or(o.String(), "default")
}

// With lays the options of one heading or item over those that it inherits.
func (o Options) With(written []Option) (Options, error) {
	var given []string
	for _, opt := range written {
		if slices.Contains(given, opt.Name) {
			shown := clip.Line(opt.Text, 80)
			return o, fmt.Errorf("%q is a second %s option; keep one, or make two tasks", shown, opt.Name)
		}
		given = append(given, opt.Name)
		if err := o.set(opt); err != nil {
			return o, err
		}
	}
	// An event replaces an inherited schedule, and a schedule replaces an inherited event.
	if slices.Contains(given, "on") && !slices.Contains(given, "schedule") {
		o.Schedule = Schedule{}
	} else if slices.Contains(given, "schedule") && !slices.Contains(given, "on") {
		o.On = ""
	}
	needsModel := func(name string) bool { return name == "agent" || name == "model" || name == "watch" }
	if slices.Contains(given, "remind") && slices.ContainsFunc(given, needsModel) {
		return o, errors.New(`"remind" sends the text as it is, ` +
			`so it cannot go with "agent:", "model:" or "watch:"; keep one`)
	}
	return o, nil
}

func (o *Options) set(opt Option) (err error) {
	_, value := CutKey(opt.Text)
	afterName := strings.TrimLeft(opt.Text[strings.IndexAny(opt.Text+" ", ": "):], ": ")
	switch opt.Name {
	case "schedule":
		o.Schedule, err = ParseSchedule(opt.Text)
	case "between":
		o.Between, err = ParseWindow(cmp.Or(afterName, opt.Text))
	case "agent":
		o.Agent, o.Remind = unquote(value), false
		if len(strings.Fields(o.Agent)) != 1 {
			err = errors.New(`"agent:" takes one agent's id, like "agent: researcher"`)
		}
	case "model":
		o.Model, o.Remind = unquote(value), false
		if len(strings.Fields(o.Model)) != 1 {
			err = errors.New(`"model:" takes the name of one model in config.json, like "model: cheap"`)
		}
	case "to":
		o.To, err = chat.ParseAddress(strings.ReplaceAll(unquote(value), ": ", ":"))
		if err == nil && len(strings.Fields(o.To.String())) != 1 {
			err = errors.New(`"to:" takes one chat address, like "to: telegram:1001"`)
		}
	case "watch":
		o.Remind = false
		o.Watch, err = ParseWatch(value)
	case "remind":
		o.Remind = true
		o.Agent, o.Model, o.Watch, o.Select = "", "", Watch{}, ""
	case "select":
		o.Select = strings.TrimSpace(strings.Trim(value, "`"))
		isEnclosed := len(value) > 1 && strings.Count(value, value[:1]) == 2 && value[0] == value[len(value)-1]
		if isEnclosed {
			o.Select = strings.Trim(o.Select, `"'`)
		}
		if o.Select == "" {
			err = errors.New("\"select:\" takes a CSS selector or a JSON path, like \"select: `.price`\"")
		}
	case "on":
		if o.On = unquote(value); len(strings.Fields(o.On)) != 1 {
			err = errors.New(`"on:" takes the name of one webhook, like "on: ci"`)
		}
	case "once":
		o.Once = true
	case "until":
		o.Until, err = ParseDate(afterName, time.Time{})
	case "paused":
		o.Pause, err = parsePause(opt.Text)
	default:
		const advice = "use a schedule, between, agent:, model:, to:, watch:, select:, on:, remind, once, " +
			"until or paused, and move other words out of the parenthesis"
		err = fmt.Errorf("%q is not an option; %s", clip.Line(opt.Text, 80), advice)
	}
	return err
}

func unquote(value string) string { return strings.Trim(plain(value), "`\"' ") }

// CutKey splits "Key: value", and lowers the key. Without a colon, both are empty.
func CutKey(text string) (key, value string) {
	key, value, ok := strings.Cut(text, ":")
	if !ok {
		return "", ""
	}
	return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
}

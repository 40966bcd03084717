package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/pkg/agent"
)

// recipientKey matches the parameters with which services say where something is sent.
var recipientKey = regexp.MustCompile(
	`(?i)^(to|cc|bcc|url|(recipient|participant|attendee|invitee|channel)s?)` +
		`(_?(e?mails?|address(es)?|names?|ids?))?$`)

// argument is one value of a call, with the name of the parameter that holds it, at whatever depth.
type argument struct{ parameter, value string }

// argumentsOf flattens a call's arguments. The keys of an inner object count as values, for a model can
// choose them too.
func argumentsOf(raw json.RawMessage) (all []argument) {
	var flatten func(parameter string, value any)
	flatten = func(parameter string, value any) {
		switch value := value.(type) {
		case nil:
		case []any:
			for _, item := range value {
				flatten(parameter, item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				all = append(all, argument{"", key})
				flatten(parameter, value[key])
			}
		default:
			if text := strings.TrimSpace(fmt.Sprint(value)); text != "" {
				all = append(all, argument{parameter, text})
			}
		}
	}
	var args map[string]any
	_ = json.Unmarshal(raw, &args) // The tool refuses arguments that are not an object.
	for _, parameter := range slices.Sorted(maps.Keys(args)) {
		flatten(parameter, args[parameter])
	}
	return all
}

var link = regexp.MustCompile(`(?i)^([a-z][a-z0-9+]*://|www\.)`)

func (a argument) isLink() bool {
	return link.MatchString(a.value) || strings.Contains(strings.ToLower(a.parameter), "url")
}

// maxUnnamed is how many addresses the request for one call points out.
const maxUnnamed = 8

// act lets a service's call through if all of its recipients are ones that the owner has named.
// It asks about any other call, such as one that deletes or books something.
func (c checkpoint) act(ctx context.Context, tool agent.Tool, args json.RawMessage) error {
	recipients, unnamed, err := c.recipientsOf(tool, args)
	if err != nil || recipients > 0 && len(unnamed) == 0 {
		return err
	}
	q := store.Request{Kind: actionKind.Name, Subject: describe(tool.Name, args), Reason: c.why(),
		Title:  fmt.Sprintf("Agent %s wants to use %s:", c.run.As.Agent.ID, tool.Name),
		Always: store.Permission{Scope: "after outside content, " + run.Scope(c.run.As), Subject: tool.Name}}
	if c.lasting {
		q.Reason += "\nAllow sets up a watch, whose command can connect anywhere until it is removed."
	}
	if len(unnamed) > 0 {
		unnamed = slices.Compact(slices.Sorted(slices.Values(unnamed)))
		unnamed = unnamed[:min(len(unnamed), maxUnnamed)]
		q.Reason = fmt.Sprintf("You have not named %s.\n%s", spelled(unnamed), q.Reason)
		q.Details, _ = json.Marshal(unnamed) // A list of strings always encodes.
	}
	return c.ask(ctx, q)
}

// recipientsOf counts a call's recipients. It also returns those that are not named, and any other address in
// the call that is not: a service may send to it under a parameter that is not known here, or load it as a
// link.
func (c checkpoint) recipientsOf(tool agent.Tool, args json.RawMessage) (count int, unnamed []string, _ error) {
	var schema struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(tool.Schema, &schema) // Without one, no parameter counts.
	task, taskErr := c.task()
	// Somebody who was mentioned in another conversation is no recipient for this one.
	chat, err := c.run.DB.Chat(c.run.Address)
	if err := cmp.Or(taskErr, err); err != nil {
		return 0, nil, err
	}
	for _, arg := range argumentsOf(args) {
		if recipientKey.MatchString(arg.parameter) {
			if schema.Properties[arg.parameter] != nil { // The service would ignore any other.
				count++
			}
			for part := range strings.FieldsFuncSeq(arg.value, func(r rune) bool { return r == ',' || r == ';' }) {
				// A plain name, such as a channel's, is too common a word to be taken from anything but this task.
				name := strings.ToLower(strings.Trim(part, "#@ "))
				if len(address.Find(part)) == 0 && !holdsWord(strings.ToLower(task), name) {
					unnamed = append(unnamed, part)
				}
			}
		}
		for _, target := range slices.Compact(slices.Sorted(slices.Values(address.Find(arg.value)))) {
			named, err := c.isNamedSince(target, chat.FirstTurn)
			if !named {
				unnamed = append(unnamed, target)
			}
			if err != nil || len(unnamed) >= maxUnnamed {
				return count, unnamed, err
			}
		}
	}
	return count, unnamed, nil
}

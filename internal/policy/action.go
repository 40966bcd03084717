package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/internal/text/lazy"
)

// recipientKey matches the parameters with which services say where something is sent.
var recipientKey = lazy.Regexp(
	`(?i)^(to|cc|bcc|url|(recipient|participant|attendee|invitee|channel)s?)` +
		`(_?(e?mails?|address(es)?|names?|ids?))?$`)

// personKey matches the parameters that say whom a call is about, such as who joins a channel and can then read it.
// Such a person has to be named too. That alone frees no call, which might just as well remove them.
var personKey = lazy.Regexp(`(?i)^(user|member|guest|collaborator|assignee)s?(_?(names?|ids?))?$`)

var (
	// placeKey matches the recipients that are places, which a tool may just as well rename or close.
	placeKey = regexp.MustCompile(`(?i)^(url|channel)`)
	nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

	sendingVerbs  = []string{"send", "post", "reply", "add", "invite", "share", "upload"}
	removingVerbs = []string{"delete", "remove", "archive", "kick", "ban", "cancel", "revoke", "clear", "purge"}
)

// sendsTo reports whether a tool, by its name, sends something to the recipient in a parameter.
func sendsTo(tool, parameter string) bool {
	says := func(verbs []string) bool {
		return slices.ContainsFunc(nameWord.FindAllString(tool, -1), func(w string) bool {
			return slices.Contains(verbs, strings.ToLower(w))
		})
	}
	return !says(removingVerbs) && (says(sendingVerbs) || !placeKey.MatchString(parameter))
}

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

// serviceDeed is the deed of a call that acts through an MCP server, or writes to another chat.
func (c checkpoint) serviceDeed(call run.Call) (deed, error) {
	d := deed{facts: facts{subject: service}}
	var admitErr, namedErr error
	d.trusted, admitErr = c.isAdmitted(call.Traits.Destination)
	tools, alwaysErr := c.alwaysAllowed(c.toolScope())
	requests, requestsErr := c.run.DB.RequestsOf(c.run.ID)
	answer, answered := c.answerTo(deed{facts: d.facts, call: call}, requests)
	denied := answered && answer.Verdict != store.Allowed
	d.allowed = slices.Contains(tools, call.Name) && !denied
	task, taskErr := c.task()
	d.longNumber = holdsLongNumber(call.Args, task)
	var recipients int
	recipients, d.unnamed, namedErr = c.recipientsOf(call, task)
	d.named = recipients > 0 && len(d.unnamed) == 0
	return d, cmp.Or(admitErr, alwaysErr, requestsErr, taskErr, namedErr)
}

// recipientsOf counts a call's recipients. It also returns those that are not named, and any other address in
// the call that is not: a service may send to it under a parameter that is not known here, or load it as a
// link.
func (c checkpoint) recipientsOf(call run.Call, task string) (count int, unnamed []string, _ error) {
	var schema struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(call.Schema, &schema) // Without one, no parameter counts.
	for _, arg := range argumentsOf(call.Args) {
		isRecipient := recipientKey().MatchString(arg.parameter)
		known := schema.Properties[arg.parameter] != nil // The service would ignore any other.
		if isRecipient && known && sendsTo(call.Name, arg.parameter) {
			count++
		}
		if isRecipient || personKey().MatchString(arg.parameter) {
			for part := range strings.FieldsFuncSeq(arg.value, func(r rune) bool { return r == ',' || r == ';' }) {
				// A plain name, such as a channel's, is too common a word to be taken from anything but this task.
				name := strings.ToLower(strings.Trim(part, "#@ "))
				if len(address.Find(part)) == 0 && !holdsWord(strings.ToLower(task), name) {
					unnamed = appendNew(unnamed, part)
				}
			}
		}
		for _, target := range appendNew(nil, address.Find(arg.value)...) {
			d, err := c.hostDeed(target)
			d.exposed = true
			// A text that only mentions the site that was read can send it nothing.
			d.wasRead = d.wasRead && (isRecipient || hasPath(arg.value, target))
			if decide(d.facts).outcome != allow {
				unnamed = appendNew(unnamed, target)
			}
			if err != nil || len(unnamed) >= maxUnnamed {
				return count, unnamed[:min(len(unnamed), maxUnnamed)], err
			}
		}
	}
	return count, unnamed, nil
}

// hasPath reports whether a text holds a host as part of a longer URL.
func hasPath(text, host string) bool {
	name := regexp.QuoteMeta(address.WithoutPort(host))
	return regexp.MustCompile(`(?i)@(www\.)?` + name + `|` + name + `\.*(:\d*)?[/?\\]\S`).MatchString(text)
}

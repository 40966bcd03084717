package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

// kind makes a kind of request with the labels of its buttons. Without a label for "always", it has no such button.
func kind(name, yes, always, no string) run.RequestKind {
	buttons := []run.Button{
		{Label: yes, Command: "allow"}, {Label: always, Command: "always"}, {Label: no, Command: "deny"},
	}
	buttons = slices.DeleteFunc(buttons, func(b run.Button) bool { return b.Label == "" })
	return run.RequestKind{Name: name, Private: true, OnAnswer: noteVerdict, Buttons: buttons}
}

const hostKindName, actionKindName = "destination", "action"

// The names of the kinds are stored with open requests.
var (
	// hostKind asks about hosts, which Allow opens for the rest of the run.
	hostKind    = kind(hostKindName, "Allow", "Always for this host", "Deny")
	actionKind  = kind(actionKindName, "Allow", "Always allow this tool", "Deny")
	directKind  = kind("connection", "Allow", "Always allow this command", "Deny")
	onceKind    = kind("once", "Allow", "", "Deny")
	mailKind    = kind("mail", "Send", "Always send to this address", "Don't send")
	oneMailKind = kind("mail-once", "Send", "", "Don't send")
	settingKind = run.RequestKind{
		Name:    "setting",
		Buttons: []run.Button{{Label: "Change it", Command: "allow"}, {Label: "Leave it", Command: "deny"}},
	}
	orderKind = run.RequestKind{
		Name: "lasting", Private: true,
		Buttons: []run.Button{{Label: "Accept", Command: "accept"}, {Label: "Reject", Command: "reject"}},
	}

	kinds = []run.RequestKind{
		hostKind, actionKind, directKind, onceKind, mailKind, oneMailKind, settingKind, orderKind,
	}
)

// hostScope is what "always for this host" holds for: all who work in one workspace, since they share its data.
func (c checkpoint) hostScope() string { return "destination from " + c.run.As.Grant.Workspace }

func (c checkpoint) toolScope() string { return "after outside content, " + run.Scope(c.run.As) }

func (c checkpoint) mailPermission(recipient string) store.Permission {
	return store.Permission{Scope: "mail from " + run.Scope(c.run.As), Subject: strings.ToLower(recipient)}
}

func (c checkpoint) directPermission(script string) store.Permission {
	return store.Permission{Scope: "direct connections, " + run.Scope(c.run.As), Subject: script}
}

// request words the question about some deeds with one subject. Its title is one sentence, which says what would go
// where and why the owner is asked, and its subject is exactly what would be done.
func (c checkpoint) request(deeds []deed) store.Request {
	d := deeds[0]
	var shown, hosts, tools, reasons, sent []string
	var shared sharedCalls
	for _, each := range deeds {
		shown = appendNew(shown, describe(each.call))
		hosts = appendNew(hosts, each.host)
		tools = appendNew(tools, each.call.Name)
		reasons = appendNew(reasons, cmp.Or(decide(each.facts).because, each.reason))
		sent = appendNew(sent, whatIsSent(each.call))
		shared.Lookups = appendNew(shared.Lookups, lookupsOf(each)...)
		shared.Keys = append(shared.Keys, each.call.Key())
		shared.Unnamed = appendNew(shared.Unnamed, each.unnamed...)
	}
	q := store.Request{Key: d.call.Key(), Subject: strings.Join(shown, "\n\n")}
	q.Reason = fmt.Sprintf("This is for “%s”.", markup.Phrase(c.run.Label))
	if d.exposed {
		q.Reason += " The agent has read " + c.source() + "."
	}
	var wants string
	switch d.subject {
	case setting:
		q.Kind, q.Title, q.Reason = settingKind.Name, "Change this setting in config.json?", d.reason
		if d.exposed {
			q.Reason += "\nThe agent has read " + c.source() + "."
		}
		return q
	case command, guests, listedTool:
		q.Kind, wants = run.Approval.Name, "asks to run this"
		q.Always = store.Permission{Scope: run.Scope(c.run.As), Subject: exactly(d.call)}
	case direct:
		q.Kind, wants = directKind.Name, "wants to run this with direct connections"
		q.Key += " direct"
		q.Always = c.directPermission(d.call.Preview.Text)
		q.Reason = d.reason + " " + q.Reason
	case mail:
		q.Kind, wants = oneMailKind.Name, "asks to send this mail to "+spelled(d.call.Preview.Recipients)
		if len(d.unnamed) == 1 && !d.mayRepeat { // "Always" can remember only one address.
			q.Kind, q.Always = mailKind.Name, c.mailPermission(d.unnamed[0])
			if len(d.call.Preview.Recipients) > 1 {
				q.Reason += "\nThe address that is not allowed for good is " + spelled(d.unnamed) + "."
			}
		}
	case toHost:
		q.Kind, wants = hostKind.Name, "wants to reach "+spelled(hosts)+" and send it "+strings.Join(sent, " and ")
		q.Always = store.Permission{Scope: c.hostScope(), Subject: strings.Join(hosts, separator)}
		q.Key += " " + q.Always.Subject // One call may have to ask more than once.
		if d.call.Traits.Lasting {
			wants = "wants to keep fetching from " + spelled(hosts) + " for this watch"
		}
		if len(hosts) > 1 {
			plural := strings.NewReplacer("send it", "send them", "that site's", "a site's", "that site", "those sites")
			wants, reasons = plural.Replace(wants), []string{plural.Replace(strings.Join(reasons, " and "))}
		}
		q.Details, _ = json.Marshal(shared)
	case service:
		q.Kind, wants = actionKind.Name, "wants to use "+strings.Join(tools, separator)
		q.Always = store.Permission{Scope: c.toolScope(), Subject: strings.Join(tools, separator)}
		if len(shared.Unnamed) > 0 {
			reasons = []string{"you have not named " + spelled(shared.Unnamed)}
		}
		q.Details, _ = json.Marshal(shared) // Lists of strings always encode.
	case order:
		q.Kind, wants = orderKind.Name, "wants to change what runs later"
		q.Details, _ = json.Marshal(shared)
	case confirmation:
		q.Kind, wants = onceKind.Name, "wants to answer OK to this question from "+spelled([]string{d.reason})
	default:
		q.Kind, wants = onceKind.Name, "wants to use "+d.call.Name
	}
	link := ", and I ask because "
	if d.subject == toHost || d.subject == order {
		link = ", but "
	}
	q.Title = "Agent " + c.run.As.Agent.ID + " " + wants + link + strings.Join(reasons, " and ") + "."
	return q
}

// sentFile finds the files that a script plainly hands to curl or wget.
var sentFile = regexp.MustCompile(`(?:[\s='"]@|-d@|\s-T\s+|--(?:upload|post)-file[\s=]+)([\w./~-]+)`)

// whatIsSent says what a host would get from a call.
func whatIsSent(call run.Call) string {
	t := call.Traits
	switch {
	case call.Preview.Act == agent.RunsCommand:
		var files []string
		for _, match := range sentFile.FindAllStringSubmatch(call.Preview.Text, maxShared) {
			files = appendNew(files, match[1])
		}
		if len(files) > 0 {
			return spelled(files) + " and whatever else this command sends"
		}
		return "whatever this command sends"
	case t.Outward && t.Path != "":
		return "the file " + spelled([]string{t.Path})
	case t.Outward:
		return markup.Visible(cmp.Or(call.Preview.Note, "what is below"))
	}
	return "the address below"
}

// source names what exposed the run.
func (c checkpoint) source() string {
	return "text that a stranger could have written (" + cmp.Or(c.run.CallsExposedBy(), c.run.ExposedBy()) + ")"
}

func appendNew(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// spelled lists names in ASCII, so that none can pass for another. Each is cut by itself, so that a long one
// hides no other.
func spelled(names []string) string {
	var shown []string
	for _, name := range names {
		shown = append(shown, strings.Trim(strconv.QuoteToASCII(clip.Short(name, 300)), `"`))
	}
	return strings.Join(shown, ", ")
}

// exactly is the text by which "always" knows a call again.
func exactly(call run.Call) string {
	text := bytes.NewBufferString(call.Name + " ")
	if json.Compact(text, call.Args) != nil {
		text.Write(call.Args)
	}
	return cmp.Or(call.Preview.Text, text.String())
}

// describe lays out all of a call for a small screen, with a line for each argument.
func describe(call run.Call) string {
	if call.Preview.Text != "" {
		return call.Preview.Text
	}
	decoder := json.NewDecoder(bytes.NewReader(call.Args))
	decoder.UseNumber()
	var args map[string]any
	if decoder.Decode(&args) != nil {
		return exactly(call)
	}
	if len(args) == 1 && args["url"] == call.Traits.Destination {
		return call.Traits.Destination
	}
	return call.Name + indented(outline(args))
}

func outline(value any) string {
	switch value := value.(type) {
	case map[string]any:
		var lines strings.Builder
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if value[key] != nil {
				lines.WriteString("\n" + indented(key+": "+outline(value[key])))
			}
		}
		return lines.String()
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, outline(item))
		}
		return strings.Join(items, ", ")
	}
	return fmt.Sprint(value)
}

// indented keeps the further lines of a value from passing for arguments.
func indented(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

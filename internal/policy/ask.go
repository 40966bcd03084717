package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

func kind(name, always string) run.RequestKind {
	return run.RequestKind{Name: name, Private: true, OnAnswer: noteVerdict,
		Buttons: []run.Button{
			{Label: "Allow", Command: "allow"},
			{Label: always, Command: "always"},
			{Label: "Deny", Command: "deny"},
		}}
}

const hostKindName, actionKindName = "destination", "action"

var (
	// hostKind asks about the hosts of one call, which Allow opens for the rest of the run.
	hostKind = kind(hostKindName, "Always for this host")
	// actionKind asks about one call of a service.
	actionKind = kind(actionKindName, "Always allow this tool")
	// directKind asks whether a command may use the network without the proxy.
	directKind = kind("connection", "Always allow this command")

	kinds = []run.RequestKind{hostKind, actionKind, directKind}
)

func isOurs(q store.Request) bool {
	return slices.ContainsFunc(kinds, func(k run.RequestKind) bool { return k.Name == q.Kind })
}

// hostScope is what "always for this host" holds for: all who work in one workspace, since they share its data.
func (c checkpoint) hostScope() string { return "destination from " + c.run.As.Grant.Workspace }

const (
	// maxHostsAsked is how many hosts one request is about. More could hide one from a reader.
	maxHostsAsked = 5
	// hostSeparator joins them in its permission. No host holds a space.
	hostSeparator = ", "
)

func hostsIn(p store.Permission) []string { return strings.Split(p.Subject, hostSeparator) }

// reach lets a call through to hosts that are named, and asks about the others together. The data is what the
// owner is shown.
func (c checkpoint) reach(ctx context.Context, data string, hosts ...string) error {
	var unnamed []string
	for _, host := range hosts {
		named, err := c.isNamed(host)
		if err != nil {
			return err
		}
		if !named && !slices.Contains(unnamed, host) {
			unnamed = append(unnamed, host)
		}
	}
	for some := range slices.Chunk(unnamed, maxHostsAsked) {
		q := c.hostRequest(some, data)
		if err := c.ask(ctx, q); errors.Is(err, run.ErrParked) {
			return err
		} else if err != nil {
			return fmt.Errorf("kept from %s: %w", q.Always.Subject, err)
		}
	}
	return nil
}

func (c checkpoint) hostRequest(hosts []string, data string) store.Request {
	list := strings.Join(hosts, hostSeparator)
	these := "this host"
	if len(hosts) > 1 {
		these = fmt.Sprintf("all %d hosts", len(hosts))
	}
	wants, effect := "reach", "Allow opens "+these+" for this task."
	if c.lasting {
		wants, effect = "keep fetching from", "Allow sets up a watch, which goes on until it is removed."
	}
	title := fmt.Sprintf("Agent %s wants to %s %s, which you have not named:", c.run.As.Agent.ID, wants, spelled(hosts))
	return store.Request{
		Kind:    hostKind.Name,
		Subject: data,
		Always:  store.Permission{Scope: c.hostScope(), Subject: list},
		Title:   title,
		Reason:  c.why() + "\n" + effect,
	}
}

// why says what exposed the run, and what it is for, so that the owner can see whether the two fit.
func (c checkpoint) why() string {
	task := fmt.Sprintf("Task: “%s” (run %s)", c.run.Label, c.run.ID)
	if source := c.run.ExposedBy(); source != "" {
		return fmt.Sprintf("%s\nIt may be following a stranger's text from: %s", task, source)
	}
	return task
}

// ask returns nil once an owner has allowed a request. Otherwise its error parks the run, or tells the model why not.
func (c checkpoint) ask(ctx context.Context, q store.Request) error {
	if q.Key == "" {
		// One call may have to ask about several hosts.
		q.Key = agent.InvocationFrom(ctx).Key() + " " + q.Always.Subject
	}
	earlier, err := c.run.DB.RequestsOf(c.run.ID)
	if err != nil {
		return err
	}
	// A model that keeps trying must not wear the owner down.
	for _, e := range earlier {
		if err := run.Refusal(e); err != nil && repeats(q, e) {
			return err
		}
	}
	switch q, err = c.run.Ask(q); {
	case errors.Is(err, run.ErrCannotAsk):
		return fmt.Errorf("after outside content this needs an owner's approval, and %w; say so in your answer", err)
	case err != nil:
		return err
	}
	return run.Refusal(q)
}

// repeats reports whether a request asks for something that an earlier one did.
func repeats(q, earlier store.Request) bool {
	switch {
	case q.Kind != earlier.Kind:
		return false
	case q.Kind == hostKind.Name:
		return slices.ContainsFunc(hostsIn(q.Always), func(host string) bool {
			return slices.Contains(hostsIn(earlier.Always), host)
		})
	}
	return q.Always == earlier.Always && (q.Kind != actionKind.Name || q.Subject == earlier.Subject)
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

// describe lays out a call for a small screen.
func describe(tool string, args json.RawMessage) string {
	text := bytes.NewBufferString(tool + " ")
	if json.Indent(text, args, "", " ") != nil {
		text.Write(args)
	}
	return text.String()
}

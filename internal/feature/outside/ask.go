package outside

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
)

func kind(name, always string) runs.RequestKind {
	return runs.RequestKind{Name: name, Private: true,
		Buttons: []runs.Button{{Label: "Allow", Command: "allow"}, {Label: always, Command: "always"}, {Label: "Deny", Command: "deny"}}}
}

var (
	// hostKind asks about a host, which Allow opens for the rest of the run.
	hostKind = kind("destination", "Always for this host")
	// actionKind asks about one call of a service.
	actionKind = kind("action", "Always allow this tool")
	// directKind asks whether a command may use the network without the proxy.
	directKind = kind("connection", "Always allow this command")

	kinds = []runs.RequestKind{hostKind, actionKind, directKind}
)

func isOurs(q store.Request) bool {
	return slices.ContainsFunc(kinds, func(k runs.RequestKind) bool { return k.Name == q.Kind })
}

// hostScope is what "always for this host" holds for: all who work in one workspace, since they share its data.
func (c checkpoint) hostScope() string { return "destination from " + c.run.As.Grant.Workspace }

// reach lets a call through to a host that is named, and else asks. The data is what the owner is shown.
func (c checkpoint) reach(ctx context.Context, host, data string) error {
	if named, err := c.isNamed(host); err != nil || named {
		return err
	}
	return c.ask(ctx, c.hostRequest(host, data))
}

func (c checkpoint) hostRequest(host, data string) store.Request {
	return store.Request{Kind: hostKind.Name, Subject: data, Always: store.Permission{Scope: c.hostScope(), Subject: host},
		Title:  fmt.Sprintf("Agent %s wants to reach %s, which you have not named:", c.run.As.Agent.ID, spelled(host)),
		Reason: c.why() + " Allow opens this host for the rest of the task."}
}

// why says what exposed the run, and what it is for, so that the owner can see whether the two fit.
func (c checkpoint) why() string {
	task := fmt.Sprintf("Its task: “%s” (run %s).", c.run.Label, c.run.ID)
	if source := c.run.ExposedBy(); source != "" {
		return fmt.Sprintf("%s It has read text that a stranger could have written (%s), which may be steering it.", task, source)
	}
	return task
}

// ask returns nil once an owner has allowed a request. Otherwise its error parks the run, or tells the model why not.
func (c checkpoint) ask(ctx context.Context, q store.Request) error {
	if q.Key == "" {
		q.Key = agent.InvocationFrom(ctx).Key() + " " + q.Always.Subject // One call may have to ask about several hosts.
	}
	earlier, err := c.run.DB.RequestsOf(c.run.ID)
	if err != nil {
		return err
	}
	// A model that keeps trying must not wear the owner down.
	if i := slices.IndexFunc(earlier, func(e store.Request) bool {
		return e.Kind == q.Kind && e.Always == q.Always && (e.Verdict == store.Denied || e.Verdict == store.Expired) && (q.Kind != actionKind.Name || e.Subject == q.Subject)
	}); i >= 0 {
		q = earlier[i]
	} else {
		q, err = c.run.Ask(q)
	}
	switch {
	case errors.Is(err, runs.ErrCannotAsk):
		return fmt.Errorf("after outside content this needs an owner's approval, and %w; say so in your answer", err)
	case err != nil || q.Verdict == store.Allowed:
		return err
	case q.Verdict == store.Expired:
		return errors.New("denied, because no owner answered the request for approval in time")
	}
	return errors.New("the owner denied this; do not try it another way")
}

// spelled writes a name in ASCII, so that it cannot pass for another.
func spelled(name string) string {
	return strings.Trim(strconv.QuoteToASCII(clip.Short(name, 300)), `"`)
}

// describe lays out a call for a small screen.
func describe(tool string, args json.RawMessage) string {
	text := bytes.NewBufferString(tool + " ")
	if json.Indent(text, args, "", " ") != nil {
		text.Write(args)
	}
	return text.String()
}

// This file holds work to a config that takes a right away. A run that held the right is interrupted, and goes on
// as after a restart. A command cannot be narrowed, so it is ended. Other work is left alone.

package run

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

var errNarrowed = errors.New("a change of settings took away a right that it held")

// narrowed reports whether work was interrupted because it has lost a right.
func narrowed(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errNarrowed) }

// holding returns the part of a grant that some work makes use of.
type holding func(sandbox.Grant) sandbox.Grant

// everything is what a run holds. Limits of time and number are no rights, and hold for the work that begins next.
func everything(g sandbox.Grant) sandbox.Grant {
	g.ExecTimeout, g.ChildTimeout = 0, 0
	g.MaxDepth, g.MaxPerTree = 0, 0
	return g
}

// ofCommand is what a command holds once it has begun: exec itself, with its paths, network and keys.
func ofCommand(g sandbox.Grant) sandbox.Grant {
	g = everything(g)
	g.Tools = g.Tools.Intersect(sandbox.NamesOf("exec"))
	g.ChildTools, g.SharedTools, g.Agents = sandbox.Names{}, sandbox.Names{}, sandbox.Names{}
	g.Approval = sandbox.ApproveAlways
	return g
}

func (e *Engine) interruptNarrowed() {
	for _, a := range e.executing() {
		e.interruptIfNarrowed(a.ID, a, everything)
	}
	for id, p := range e.processes.Range {
		e.interruptIfNarrowed(id.(string), p.(process).by, ofCommand)
	}
	for l := range e.looks.Range {
		e.endIfNarrowed(l.(*look))
	}
}

// look is work that has no run, such as a watch's command or a check.
type look struct {
	setup  *Setup
	as     access.Identity
	cancel context.CancelCauseFunc
}

// WhileGranted returns a context for work that has no run. It ends when a config takes away a right that the work
// has under setup. The caller releases it once the work is done.
func (e *Engine) WhileGranted(ctx context.Context, setup *Setup, as access.Identity) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	l := &look{setup: setup, as: as, cancel: cancel}
	e.looks.Store(l, nil)
	e.endIfNarrowed(l)
	return ctx, func() {
		e.looks.Delete(l)
		cancel(nil)
	}
}

func (e *Engine) endIfNarrowed(l *look) {
	from := Facts{Run: store.Run{Rights: l.as.Rights, Address: l.as.Chat}, Setup: l.setup, As: l.as}
	if err := e.checkRights(&from, everything); err != nil {
		l.cancel(err)
	}
}

// interruptIfNarrowed checks work that has its rights from a run. Work calls it once it can be found by
// interruptNarrowed, so that a config which arrives just before that is not missed.
func (e *Engine) interruptIfNarrowed(id string, from *active, holds holding) {
	if err := e.checkRights(&from.Facts, holds); err != nil {
		e.cancel(id, err)
	}
}

// checkRights returns an errNarrowed if the config in force lacks a right that some work holds.
func (e *Engine) checkRights(from *Facts, holds holding) error {
	before, now := from.Setup.Config, e.Setup().Config
	if now == before {
		return nil
	}
	as, err := access.Restore(now, e.Store.Reader, from.Rights, from.Address)
	if errors.Is(err, access.ErrStranger) { // stopStrangers decides whether the work goes on.
		as, err = from.As, nil
	}
	held := holds(from.As.Grant)
	lost := "its agent"
	if err == nil {
		lost = lostRight(before, now, held, as.Grant)
	}
	if lost == "" && from.As.Owner && !as.Owner {
		lost = "an owner's rights"
	}
	if lost == "" && (held.Tools.Has("message") || held.Tools.Has("cron")) && e.losesContact(from.As, before, now) {
		lost = "the right to message somebody"
	}
	if lost != "" {
		return fmt.Errorf("%w (%s)", errNarrowed, lost)
	}
	return nil
}

// losesContact reports whether somebody who is let in could be messaged under one config, and not under the next.
func (e *Engine) losesContact(as access.Identity, before, now *config.Config) bool {
	were, errBefore := access.Load(before, e.Store.Reader)
	are, errNow := access.Load(now, e.Store.Reader)
	isLost := func(user chat.Address) bool {
		return as.MayMessage(before, were, user) && !as.MayMessage(now, are, user)
	}
	return errBefore != nil || errNow != nil || slices.ContainsFunc(slices.Concat(are.Owners, are.Users), isLost)
}

// startOver has an interrupted run dispatched again. An awaited child is left to its parent.
func (a *active) startOver(tx *store.Tx) error {
	if !a.Props.Awaited() {
		tx.After(func() { a.engine.requeue(a.Run) })
	}
	return nil
}

// lostRight names something that was held under one config and is not granted under the next, or returns "".
func lostRight(before, now *config.Config, held, granted sandbox.Grant) string {
	// Covers counts a tool that can only be handed down, which is of no use to the run itself.
	ownHeld, ownGranted := held, granted
	ownHeld.ChildTools, ownGranted.ChildTools = sandbox.Names{}, sandbox.Names{}
	if !granted.Covers(held) || !ownGranted.Covers(ownHeld) {
		return "a path, the network, a key or a tool"
	}
	for name, key := range before.Credentials {
		if held.Credentials.Has(name) && !keepsKey(key, now.Credentials[name]) {
			return "the key " + name
		}
	}
	was, is := before.Tools, now.Tools
	usesMail := slices.ContainsFunc([]string{"mail", "mail_save", "mail_draft", "mail_send", "mail_sort"},
		held.Tools.Has)
	usesCalendar := held.Tools.Has("calendar") || held.Tools.Has("calendar_edit")
	switch {
	case usesMail && !keeps(was.Mail, is.Mail), usesCalendar && !keeps(was.Calendars, is.Calendars):
		return "an account"
	case !keeps(was.Web.AllowPrivate, is.Web.AllowPrivate), !keeps(was.TrustedHosts, is.TrustedHosts),
		was.OutsideContent == config.OutsideAllow && is.OutsideContent != config.OutsideAllow:
		return "a host"
	}
	for name, server := range before.MCPServers {
		if held.Tools.Has("mcp_"+name+"_*") && !reflect.DeepEqual(server, now.MCPServers[name]) {
			return "the MCP server " + name
		}
	}
	return ""
}

// keepsKey reports whether all that could be done with a key still may be. A new value withdraws the old one.
func keepsKey(was, is config.Credential) bool {
	return was.Value == is.Value && was.Plain == is.Plain && was.CAFile == is.CAFile && keeps(was.Hosts, is.Hosts)
}

// keeps reports whether every entry of a list is in the next one, unchanged.
func keeps[T comparable](was, is []T) bool {
	return !slices.ContainsFunc(was, func(entry T) bool { return !slices.Contains(is, entry) })
}

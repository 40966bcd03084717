package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/policy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/internal/tool/web"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// lookTimeout is for a URL or the mail. A command has its grant's.
	lookTimeout = 2 * time.Minute
	// maxResult is how much of a result is compared.
	maxResult = 512 << 10
	// noisyLooks is how many looks in a row may call the model for nothing before the chat is told.
	noisyLooks = 5
)

// lookOrigin keeps the faults of looking apart from those of an order's runs, as they recover separately.
func lookOrigin(origin string) string { return origin + "/look" }

// forgetSource is for an order that now watches something else. What it had seen, or asked to run, counts no more.
func forgetSource(tx *store.Tx, origin string) error {
	return errors.Join(tx.ForgetWatched(origin), tx.WithdrawRequests(watchKind, origin))
}

// watched is what one reading of a watch has found.
type watched struct {
	// result is what to compare the next look with, if that has changed. change is empty if the model is not needed.
	result, change string
}

// watchTrigger is a check that the owner wrote. A change counts as handled only once a run has succeeded.
type watchTrigger struct {
	*Scheduler
	read func(ctx context.Context, o *Order, as access.Identity, before string) (watched, error)
	// looks lets orders with the same options share a reading. It is by their last result.
	looks map[string]watched
}

func (t watchTrigger) Look(ctx context.Context, db *store.Reader, o *Order) (finding, error) {
	cfg := t.Setup().Config
	as, err := o.identity(cfg, db)
	if err != nil {
		return finding{}, err
	}
	before, err := db.Watched(o.Origin)
	if err := cmp.Or(err, checkWatch(cfg, as, o.Watch)); err != nil {
		return finding{}, err
	}
	w, isShared := t.looks[before]
	if !isShared {
		if w, err = t.read(ctx, o, as, before); err != nil {
			return finding{}, err
		}
		t.looks[before] = w
	}
	commit := func(ps pass, o *Order, _ string) error {
		err := ps.Outbox.Recovered(ps.tx, as.Chat, lookOrigin(o.Origin), ps.label(o))
		err = errors.Join(err, ps.tx.OfferWatched(o.Origin, w.result))
		switch {
		case w.change == "": // The position in a mailbox or a feed can move with nothing to list.
			return errors.Join(err, ps.tx.AcceptWatched(o.Origin))
		case o.Watch.Mail || strings.HasPrefix(w.result, feedMark): // New mail and new items are never noise.
			return err
		}
		return errors.Join(err, ps.tellOfNoise(o, as.Chat))
	}
	found := finding{due: w.change != "", text: w.change, commits: []func(pass, *Order, string) error{commit}}
	if found.due {
		found.exposure = "the watch of " + clip.Line(t.Secrets.Mask(describeWatch(o.Watch)), labelLength)
	}
	return found, nil
}

// readWatch reads a URL, or runs a command.
func (s *Scheduler) readWatch(ctx context.Context, o *Order, as access.Identity, before string) (watched, error) {
	var doc web.Document
	var err error
	if o.Watch.URL != "" {
		bounded, cancel := context.WithTimeout(ctx, lookTimeout)
		defer cancel()
		doc, err = s.Fetch(bounded, o.Watch.URL, as)
		err = withoutURL(err, o.Watch.URL)
	} else {
		doc.Text, err = s.execute(ctx, s.Setup(), as, o.Watch.Command)
	}
	if err != nil {
		return watched{}, err
	}
	return s.compare(o, doc, before)
}

// withoutURL leaves only the host of an address in an error, which goes to the chat.
func withoutURL(err error, address string) error {
	if err == nil {
		return nil
	}
	text := strings.ReplaceAll(err.Error(), address, describeWatch(when.Watch{URL: address}))
	if u, err := url.Parse(address); err == nil { // It may be quoted in another spelling.
		password, _ := u.User.Password()
		for _, part := range []string{u.RawQuery, u.EscapedPath(), password} {
			if len(part) > 1 {
				text = strings.ReplaceAll(text, part, "…")
			}
		}
	}
	return errors.New(text)
}

func (s *Scheduler) execute(ctx context.Context, setup *run.Setup, as access.Identity, script string) (string, error) {
	wanted := permission(as, script)
	allowed, err := s.Store.IsAlwaysAllowed(wanted)
	if err != nil {
		return "", err
	}
	var network shell.Network
	if s.Network != nil {
		network = s.Network(as)
	}
	ctx, release := s.Engine.WhileGranted(ctx, setup, as)
	defer release()
	out, reason, err := policy.Watch{
		Config: setup.Config, Sandbox: s.Engine.SandboxFor(setup, as).ReadOnly(), Grant: as.Grant, Network: network,
		Command: sandbox.Command{Script: script, MaxOutput: maxResult / 2}, Allowed: allowed,
	}.Run(ctx)
	if reason != "" {
		return "", &unapproved{wanted, reason}
	}
	if err == nil && out.TimedOut {
		err = fmt.Errorf("the command timed out after %v (tools.exec.timeout)", as.Grant.ExecTimeout)
	}
	if out.ExitCode != 0 {
		out.Text += fmt.Sprintf("[Exit code %d.]", out.ExitCode)
	}
	return strings.TrimSuffix(out.Text, "\n"), err
}

// describeWatch shows only a URL's host, since any other part may be a secret.
func describeWatch(watch when.Watch) string {
	if u, err := url.Parse(watch.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host + "/…"
	}
	return watch.String()
}

// tellOfNoise points out a watch that costs a model call at every look.
// It does so once, until the store forgets the keys that it has seen.
func (ps pass) tellOfNoise(o *Order, to chat.Address) error {
	looks, err := ps.tx.Firings(o.Origin, noisyLooks)
	isNotDone := func(f store.Firing) bool { return f.Outcome != string(store.Done) }
	if err != nil || len(looks) < noisyLooks || slices.ContainsFunc(looks, isNotDone) {
		return err
	}
	reports, err := ps.tx.Reports(o.Origin)
	if err != nil || len(reports) > 0 && !reports[len(reports)-1].At.Before(looks[noisyLooks-1].At) {
		return err
	}
	if first, err := ps.tx.MarkSeen("noisy:" + file.Digest(o.Origin+o.Watch.String()+o.Select)); err != nil || !first {
		return err
	}
	const notice = "💸 The watch of “%s” finds a change at every look, " +
		"and the last %d each cost a model call with nothing to tell. A counter or a timestamp does that. " +
		"Ask me to watch only the part that matters (select), or to look less often."
	return ps.tell(ps.tx, to, fmt.Sprintf(notice, ps.label(o), noisyLooks))
}

// lookFailed tells of a failed look once, or asks an owner to allow its command.
func (ps pass) lookFailed(f *firing) error {
	f.commits = nil
	if request, ok := errors.AsType[*unapproved](f.failure); ok {
		outcome, err := ps.askToWatch(f.Order, request)
		return errors.Join(err, ps.enter(f, outcome))
	}
	f.backOff(ps.now)
	reason := clip.Line(ps.Secrets.Mask(f.failure.Error()), 600)
	notice := fmt.Sprintf("⚠️ The watch of “%s” failed: %s", ps.label(f.Order), reason)
	err := ps.fault(f.Order, lookOrigin(f.Origin), notice, "a watch's error") // It may quote a server.
	return errors.Join(err, ps.enter(f, failed))
}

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

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/internal/tool/web"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	maxLookers = 4
	// lookTimeout is for a URL or the mail. A command has its grant's.
	lookTimeout = 2 * time.Minute
	// maxResult is how much of a result is compared.
	maxResult = 512 << 10
	// noisyLooks is how many looks in a row may call the model for nothing before the chat is told.
	noisyLooks = 5
)

// lookOrigin keeps the faults of looking apart from those of a batch's runs, as they recover separately.
func lookOrigin(origin string) string { return origin + "/look" }

// finding is what one look has found.
type finding struct {
	// result is what to compare the next look with, if that has changed. change is empty if the model is not needed.
	result, change string
}

// startLook leaves the plan due until the look has ended, so that after a crash it is made again.
func (s *Scheduler) startLook(ctx context.Context, b batch) {
	if _, already := s.looking.LoadOrStore(b.origin, true); already {
		return
	}
	s.looks.Go(func() {
		select {
		case s.lookers <- struct{}{}:
		case <-ctx.Done():
			return
		}
		var found finding
		failure := routine.Catch(func() (err error) {
			found, err = s.look(ctx, b)
			return err
		})
		<-s.lookers
		if ctx.Err() != nil {
			return
		}
		err := s.Store.Write(func(tx *store.Tx) error {
			tx.After(func() {
				s.looking.Delete(b.origin)
				s.nudge()
			})
			return tx.Exposed(exposureOf(store.Plan{Job: b.job}), func() error {
				return pass{Scheduler: s, tx: tx, now: s.now()}.looked(b.origin, found, failure)
			})
		})
		if err != nil {
			s.looking.Delete(b.origin)
			s.Log.Error("a watch's result could not be stored", zap.String("origin", b.origin), zap.Error(err))
		}
	})
}

func (s *Scheduler) look(ctx context.Context, b batch) (finding, error) {
	setup, db := s.Setup(), s.Store.Reader
	as, err := b.identity(setup.Config, db)
	if err != nil {
		return finding{}, err
	}
	before, err := db.Watched(b.origin)
	if err := cmp.Or(err, checkWatch(setup.Config, as, b.Watch)); err != nil {
		return finding{}, err
	}
	bounded, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	var doc web.Document
	switch {
	case b.Watch.Mail:
		listing, next, err := s.NewMail(bounded, before)
		return finding{next, quote("New mail", s.Secrets.Mask(listing))}, err
	case b.Watch.URL != "":
		doc, err = s.Fetch(bounded, b.Watch.URL, as)
		err = withoutURL(err, b.Watch.URL)
	default:
		doc.Text, err = s.execute(ctx, setup, as, b.Watch.Command)
	}
	if err != nil {
		return finding{}, err
	}
	return s.compare(b, doc, before)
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
	reason, err := setup.Sandbox.Review(as.Grant, script)
	if err != nil {
		return "", err
	}
	if reason != "" {
		wanted := permission(as, script)
		if allowed, err := s.Store.IsAlwaysAllowed(wanted); err != nil || !allowed {
			return "", cmp.Or[error](err, &unapproved{wanted, reason})
		}
	}
	var network shell.Network
	if s.Network != nil {
		network = s.Network(as)
	}
	box := s.Engine.SandboxFor(setup, as)
	out, err := network.Run(ctx, box, as.Grant, sandbox.Command{Script: script, MaxOutput: maxResult / 2})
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

// looked acts on a look, with the batch as it is worded by now. A watch is never late, as any look catches up.
func (ps pass) looked(origin string, found finding, failure error) error {
	p, err := ps.tx.Plan(origin)
	b, known := ps.batchOf(ps.agenda.Load(), p)
	if err != nil || !known || p.Gone {
		return err
	}
	as, err := b.identity(ps.Setup().Config, ps.tx.Reader)
	if err != nil {
		return ps.refuse(p, b, err)
	}
	firing := store.Firing{Instant: p.Due, At: ps.now, Outcome: unchanged}
	moveOn(&p, b, ps.now, backlogOf(b, p.Due, ps.now).next)
	if request, ok := errors.AsType[*unapproved](failure); ok {
		firing.Outcome, err = ps.askToWatch(b, as, request)
		return errors.Join(err, ps.tx.AddFiring(origin, firing), ps.tx.SavePlan(p))
	}
	if failure != nil {
		firing.Outcome = failed
		backOff(&p, ps.now)
		return errors.Join(ps.lookFailed(b, as.Chat, failure), ps.tx.AddFiring(origin, firing), ps.tx.SavePlan(p))
	}
	err = ps.Outbox.Recovered(ps.tx, as.Chat, lookOrigin(origin), ps.label(b))
	if found.change != "" {
		// New mail and new items of a feed are never noise, even if none is worth telling.
		if !b.Watch.Mail && !strings.HasPrefix(found.result, feedMark) {
			err = errors.Join(err, ps.tellOfNoise(b, as.Chat))
		}
		source := "the watch of " + clip.Line(ps.Secrets.Mask(describeWatch(b.Watch)), labelLength)
		_, startErr := ps.startWithOutsideText(&p, b, as, firing.Instant, source, found.change)
		return errors.Join(err, startErr, ps.tx.OfferWatched(origin, found.result), ps.tx.SavePlan(p))
	}
	p.Failures = 0
	if found.result != "" { // The position in a mailbox or a feed can move with nothing to list.
		err = errors.Join(err, ps.tx.OfferWatched(origin, found.result), ps.tx.AcceptWatched(origin))
	}
	return errors.Join(err, ps.tx.AddFiring(origin, firing), ps.tx.SavePlan(p))
}

// tellOfNoise points out a watch that costs a model call at every look.
// It does so once, until the store forgets the keys that it has seen.
func (ps pass) tellOfNoise(b batch, to chat.Address) error {
	looks, err := ps.tx.Firings(b.origin, noisyLooks)
	isNotDone := func(f store.Firing) bool { return f.Outcome != string(store.Done) }
	if err != nil || len(looks) < noisyLooks || slices.ContainsFunc(looks, isNotDone) {
		return err
	}
	reports, err := ps.tx.Reports(b.origin)
	if err != nil || len(reports) > 0 && !reports[len(reports)-1].At.Before(looks[noisyLooks-1].At) {
		return err
	}
	if first, err := ps.tx.MarkSeen("noisy:" + digest(b.origin+b.Watch.String()+b.Select)); err != nil || !first {
		return err
	}
	const notice = "💸 The watch of “%s” finds a change at every look, " +
		"and the last %d each cost a model call with nothing to tell. A counter or a timestamp does that. " +
		"Ask me to watch only the part that matters (select), or to look less often."
	return ps.tell(ps.tx, to, fmt.Sprintf(notice, ps.label(b), noisyLooks))
}

func (ps pass) lookFailed(b batch, to chat.Address, failure error) error {
	origin := lookOrigin(b.origin)
	reason := clip.Line(ps.Secrets.Mask(failure.Error()), 600)
	return ps.tx.Exposed("a watch's error", func() error { // It may quote a server.
		notice := fmt.Sprintf("⚠️ The watch of “%s” failed: %s", ps.label(b), reason)
		return ps.Outbox.Fault(ps.tx, to, origin, origin, notice)
	})
}

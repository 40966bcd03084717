package schedule

import (
	"fmt"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
)

const watchKind = "watch"

// The outcomes of a look whose command no owner has allowed.
const (
	awaitingApproval = "waiting for approval"
	notAllowed       = "not allowed"
)

// unapproved says why a command waits for an owner.
type unapproved struct {
	store.Permission
	reason string
}

func (u *unapproved) Error() string { return "it needs an owner's approval: " + u.reason }

// permission has an id that stands for exactly this command and scope, so an old button cannot allow another.
func permission(as access.Identity, script string) store.Permission {
	return store.Permission{ID: file.Digest(run.Scope(as) + "\x00" + script), Scope: run.Scope(as), Subject: script}
}

// watchRequests is the kind of request that asks for a watch's command. Allowing it once would be of no use.
func (s *Scheduler) watchRequests() run.RequestKind {
	return run.RequestKind{
		Name:     watchKind,
		OnAnswer: s.watchAnswered,
		Buttons: []run.Button{
			{Label: "Always allow this command", Command: "allowwatch"},
			{Label: "Deny", Command: "deny"},
		},
	}
}

// askToWatch asks an owner, unless one has been asked, and returns the look's outcome.
func (ps pass) askToWatch(o *Order, wanted *unapproved) (outcome string, err error) {
	to, err := ps.chatOf(o)
	if err != nil {
		return "", err
	}
	request, err := ps.Engine.Request(ps.tx, store.Request{
		ID:      wanted.ID,
		Kind:    watchKind,
		Key:     o.Origin,
		Chat:    to,
		Always:  wanted.Permission,
		Title:   fmt.Sprintf("The watch of “%s” asks to run:", ps.label(o)),
		Subject: wanted.Subject,
		Reason:  "Asked because: " + wanted.reason + ".",
	})
	if request.Verdict == store.Denied {
		return notAllowed, err
	}
	return awaitingApproval, err
}

// watchAnswered has the watches with the command look at once, so that they begin, or show that they are not allowed.
func (s *Scheduler) watchAnswered(tx *store.Tx, request store.Request) (reply string, err error) {
	reply = "No watch has that command any more."
	a, err := s.freshAgenda(tx.Reader)
	if err != nil {
		return "", err
	}
	jobs, err := s.jobsFor(tx.Reader, anyJob)
	if err != nil {
		return "", err
	}
	for _, o := range slices.Concat(a.orders, jobs) {
		as, refusal := o.identity(s.Setup().Config, tx.Reader)
		wanted := permission(as, o.Watch.Command)
		if refusal != nil || o.Watch.Command == "" || wanted.ID != request.ID {
			continue
		}
		p, err := tx.Order(o.Origin)
		if err == nil && p.Origin != "" && !p.Gone {
			p.Due, p.Wake = s.now(), s.now()
			err = tx.SaveOrder(p)
		}
		if err != nil {
			return "", err
		}
		reply = ""
	}
	tx.After(s.nudge)
	return reply, nil
}

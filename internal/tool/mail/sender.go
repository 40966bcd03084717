// This file records what a tree of runs has sent, so that nothing goes out twice.

package mail

import (
	"slices"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
)

// ForgetAttempts is the run.TreeHook that removes what a tree has recorded.
func ForgetAttempts(tx *store.Tx, tree []store.Run) error { return tx.RemoveMailAttempts(tree[0].Root) }

type sender struct {
	run   *run.Handle
	store *store.Store
}

// SenderFor returns a run's sender.
func SenderFor(run *run.Handle, db *store.Store) Sender { return sender{run, db} }

func (s sender) Attempt(digest string) (Attempt, error) {
	stored, err := s.store.MailAttempt(s.run.Root, digest)
	return Attempt{Outcome: Outcome(stored.Outcome), MessageID: stored.MessageID}, err
}

// Record fails for a run that has been stopped, so that its message is not sent.
func (s sender) Record(digest string, attempt Attempt) error {
	return s.run.Write(func(tx *store.Tx) error {
		return tx.SetMailAttempt(store.MailAttempt{
			Root: s.run.Root, Digest: digest, Outcome: string(attempt.Outcome), MessageID: attempt.MessageID,
		})
	})
}

func (s sender) InDoubt() (bool, error) {
	attempts, err := s.store.MailAttempts(s.run.Root)
	return slices.ContainsFunc(attempts, func(a store.MailAttempt) bool { return Outcome(a.Outcome) == Unknown }), err
}

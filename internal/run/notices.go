package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// noticesPerTree failed children are told one by one, and the rest are summed up when the tree ends.
	noticesPerTree = 3
	reasonLength   = 600
	idsInSummary   = 20
)

// fail tells whoever is waiting for a run why it failed, and ends it.
func (e *Engine) fail(tx *store.Tx, id string, cause error) error {
	run, err := tx.Run(id)
	if errors.Is(err, store.ErrNotFound) { // Stopped and pruned meanwhile.
		return nil
	}
	if err != nil || !run.Open() {
		return err
	}
	if err := e.reportFailure(tx, run, cause); err != nil {
		return err
	}
	run.Cause = causeOf(cause)
	return e.end(tx, run, store.Failed, cause.Error())
}

// noticeOf returns a notice about a run, which may quote its label or its error.
func noticeOf(run store.Run, text string) store.Outgoing {
	return store.Outgoing{To: run.Address, Run: run.ID, Text: text, Exposure: run.Exposure}
}

func (e *Engine) reportFailure(tx *store.Tx, run store.Run, cause error) error {
	reason := clip.Short(e.Secrets.Mask(cause.Error()), reasonLength)
	switch {
	case PropsOf(run.Kind).Awaited(), PropsOf(run.Kind).Answer == ToStore, errors.Is(cause, access.ErrStranger):
		return nil
	case causeOf(cause) == store.OverBudget:
		return e.announceBudget(tx, run, cause)
	case IsSpeech(run):
		return e.reportSpeechFailure(tx, run, reason)
	case PropsOf(run.Kind).InChat():
		notice := fmt.Sprintf("⚠️ I could not answer: %s (run %s)", reason, run.ID)
		return e.Outbox.Tell(tx, noticeOf(run, notice))
	}
	notice := fmt.Sprintf("⚠️ “%s” failed (run %s): %s", run.Label, run.ID, reason)
	if run.ContinuedAfter > 0 { // Somebody has just asked for it.
		return e.Outbox.Tell(tx, noticeOf(run, notice))
	}
	if run.Origin != "" {
		key := run.Origin
		if fault, ok := errors.AsType[*llm.Error](cause); ok {
			key = fault.Model + ":" + string(fault.Cause)
		}
		m := store.Outgoing{To: run.Address, Text: notice, Exposure: run.Exposure}
		return e.Outbox.TellFault(tx, key, run.Origin, m)
	}
	told, err := tx.CountFailedSpawns(run.Root)
	if err != nil || told >= noticesPerTree {
		return err
	}
	return e.Outbox.Tell(tx, noticeOf(run, notice))
}

// Failures returns the runs of a tree whose failure no parent took care of, in the order in which they ended.
func Failures(tree []store.Run) []store.Run {
	failed := slices.DeleteFunc(slices.Clone(tree), func(r store.Run) bool {
		return r.Status != store.Failed || PropsOf(r.Kind).Awaited()
	})
	slices.SortStableFunc(failed, func(a, b store.Run) int {
		return cmp.Compare(a.Ended.UnixMilli(), b.Ended.UnixMilli())
	})
	return failed
}

// sumUp sends what has to wait for the end of a tree: a recovery, or the failures that were not told singly.
func (e *Engine) sumUp(tx *store.Tx, tree []store.Run) error {
	root, failed := tree[0], Failures(tree)
	if root.Origin != "" {
		if len(failed) > 0 || root.Status != store.Done {
			return nil
		}
		return e.Outbox.Recovered(tx, root.Address, root.Origin, root.Label)
	}
	var ids []string
	var reason, exposure string
	for _, run := range failed {
		if PropsOf(run.Kind).Continuable && run.Cause != store.OverBudget {
			ids = append(ids, run.ID)
			reason, exposure = run.Result, run.Exposure
		}
	}
	if len(ids) <= noticesPerTree {
		return nil
	}
	listed := strings.Join(ids[:min(len(ids), idsInSummary)], ", ")
	notice := fmt.Sprintf("⚠️ %d more subagents failed, %d in all (%s). The last: %s. See /trace %s",
		len(ids)-noticesPerTree, len(ids), listed, clip.Line(reason, reasonLength), root.ID)
	return e.Outbox.Tell(tx, store.Outgoing{To: root.Address, Run: root.ID, Text: notice, Exposure: exposure})
}

package trace

import (
	"errors"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	listedAtTerminal = 30
	listedInChat     = 10
	// chatRunsRead is how many of a chat's latest runs are read for a caller who sees only that chat.
	chatRunsRead = 500
)

// Viewer reads traces and usage for a person. An owner in private sees all, and anybody else their own chat's.
type Viewer struct {
	Tx     *store.Tx
	Config *config.Config
	Caller access.Identity
}

// Summary is a trace in a list. Its sums cover the whole tree.
type Summary struct {
	ID    string       `json:"id"`
	Kind  store.Kind   `json:"kind"`
	Agent string       `json:"agent"`
	Label string       `json:"label"`
	Chat  chat.Address `json:"chat"`
	// Status is the root's, or running for as long as the tree goes on without it.
	Status store.Status `json:"status"`
	// Outcome is the whole tree's: waiting if any run waits for a person, and done only if nothing failed.
	Outcome     store.Status `json:"outcome"`
	Start       time.Time    `json:"start"`
	End         time.Time    `json:"end,omitzero"`
	Runs        int          `json:"runs"`
	FailedRuns  int          `json:"failed_runs"`
	StoppedRuns int          `json:"stopped_runs,omitempty"`
	FailedCalls int          `json:"failed_calls,omitempty"`
	Usage       llm.Usage    `json:"usage"`
	Cost        float64      `json:"cost,omitempty"`
	// Failure names the first run to fail, or else the first call, and gives its reason.
	Failure string `json:"failure,omitempty"`
	// Retries are the runs that wait for a failing model.
	Retries []run.Retry `json:"retries,omitempty"`
}

// AddRetries takes those of the engine's retries that belong to the trace.
func (s *Summary) AddRetries(all []run.Retry) {
	s.Retries = slices.DeleteFunc(slices.Clone(all), func(r run.Retry) bool { return r.Root != s.ID })
}

func sees(c Viewer) func(store.Run) bool {
	return func(run store.Run) bool { return c.Caller.UserControls(run.Address, run.Rights.Grant) }
}

// latestInChat returns the runs of the caller's chat that they may see, newest first.
func latestInChat(c Viewer) ([]store.Run, error) {
	latest, err := c.Tx.LatestInChat(c.Caller.Chat, chatRunsRead)
	return slices.DeleteFunc(latest, func(run store.Run) bool { return !sees(c)(run) }), err
}

// Tree returns the trace that a run belongs to. With full, it has the instructions and outputs too.
func (c Viewer) Tree(id string, full bool) (Trace, error) {
	found, err := run.Find(c.Tx, c.Caller, id)
	if err != nil {
		return Trace{}, err
	}
	trace, err := (&loader{db: c.Tx.Reader, full: full}).tree(found, sees(c))
	if err == nil && c.Caller.PrivateOwner() {
		err = trace.addWhole(c.Tx.Reader)
	}
	return trace, err
}

// Spans returns one run's spans in full.
func (c Viewer) Spans(id string) (*Span, error) {
	found, err := run.Find(c.Tx, c.Caller, id)
	if err != nil {
		return nil, err
	}
	span, err := (&loader{db: c.Tx.Reader, full: true}).run(found)
	if err != nil {
		return nil, err
	}
	sums, err := c.Tx.BranchSums(found)
	if sums.Runs > 1 {
		span.Branch = &Branch{Runs: sums.Runs, Usage: sums.Usage, Cost: sums.Cost}
	}
	return span, err
}

// Latest returns the latest traces, newest first.
func (c Viewer) Latest() ([]Summary, error) {
	roots, err := latestRoots(c)
	if err != nil {
		return nil, err
	}
	return summarize(c.Tx.Reader, roots)
}

func summarize(db *store.Reader, roots []store.Run) ([]Summary, error) {
	summaries := make([]Summary, 0, len(roots))
	for _, root := range roots {
		sums, err := db.TreeSums(root.ID)
		if errors.Is(err, store.ErrNotFound) { // Pruned meanwhile.
			continue
		}
		if err != nil {
			return nil, err
		}
		s := Summary{
			ID:          root.ID,
			Kind:        root.Kind,
			Agent:       root.Agent,
			Label:       root.Label,
			Chat:        root.Address,
			Status:      root.Status,
			Outcome:     sums.Outcome(),
			Start:       root.Created,
			Runs:        sums.Runs,
			FailedRuns:  sums.Failed,
			StoppedRuns: sums.Stopped,
			FailedCalls: sums.FailedCalls,
			Usage:       sums.Usage,
			Cost:        sums.Cost,
		}
		if sums.Open == 0 {
			s.End = sums.LastEnded
		} else if !root.Open() {
			s.Status = store.Running
		}
		if s.Failure, err = firstFailure(db, root.ID, sums); err != nil {
			return nil, err
		}
		summaries = append(summaries, s)
	}
	return summaries, nil
}

func firstFailure(db *store.Reader, root string, sums store.TreeSums) (string, error) {
	if sums.Failed > 0 {
		failed, err := db.FailedInTree(root, 1)
		if len(failed) == 0 {
			return "", err
		}
		span := spanOf(failed[0], nil, 0)
		if span.ID == root {
			return span.Error, nil
		}
		return span.Label + ": " + span.Error, nil
	}
	if sums.FailedCalls == 0 {
		return "", nil
	}
	call, err := db.FirstFailedCall(root)
	return call.Tool + ": " + reason(call.Result, call.IsCommand), err
}

func latestRoots(c Viewer) ([]store.Run, error) {
	limit := listedInChat
	if c.Caller.Chat == chat.Terminal {
		limit = listedAtTerminal
	}
	if c.Caller.PrivateOwner() {
		return c.Tx.LatestRoots(limit)
	}
	latest, err := latestInChat(c)
	latest = slices.DeleteFunc(latest, func(run store.Run) bool { return run.Parent != "" })
	return latest[:min(len(latest), limit)], err
}

package trace

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	listedAtTerminal = 30
	listedInChat     = 10
	// chatRunsRead is how far back those look who see only their own chat.
	chatRunsRead = 500
	// maxChatAnswer is a few messages' worth.
	maxChatAnswer = 12_000
)

// Summary is a trace in a list. Its sums cover the whole tree.
type Summary struct {
	ID    string       `json:"id"`
	Kind  store.Kind   `json:"kind"`
	Agent string       `json:"agent"`
	Label string       `json:"label"`
	Chat  chat.Address `json:"chat"`
	// Status is the root's, or running for as long as the tree goes on without it.
	Status store.Status `json:"status"`
	// Outcome is the whole tree's: waiting if any run waits for a person, and done only if every run is.
	Outcome     store.Status `json:"outcome"`
	Start       time.Time    `json:"start"`
	End         time.Time    `json:"end,omitzero"`
	Runs        int          `json:"runs"`
	FailedRuns  int          `json:"failed_runs"`
	StoppedRuns int          `json:"stopped_runs,omitempty"`
	Usage       llm.Usage    `json:"usage"`
	Cost        float64      `json:"cost,omitempty"`
}

func seesAll(c command.Call) bool { return c.Caller.Owner && !c.Caller.Group }

func sees(c command.Call) func(store.Run) bool {
	return func(run store.Run) bool { return c.Caller.UserControls(run.Address, run.Rights.Grant) }
}

// latestInChat returns the runs of the caller's chat that they may see, newest first.
func latestInChat(c command.Call) ([]store.Run, error) {
	latest, err := c.Tx.LatestInChat(c.Caller.Chat, chatRunsRead)
	return slices.DeleteFunc(latest, func(run store.Run) bool { return !sees(c)(run) }), err
}

func traceCommand(c command.Call) (command.Answer, error) {
	if c.Args == "" {
		return list(c)
	}
	id, option := command.Cut(c.Args)
	full := strings.EqualFold(strings.TrimLeft(option, "-—"), "full") // Phones turn two hyphens into a dash.
	if option != "" && !full {
		return command.Answer{}, errors.New(`give a run's id, and after it "full" for the instructions and outputs`)
	}
	run, err := run.Find(c, id)
	if err != nil {
		return command.Answer{}, err
	}
	trace, err := (&loader{db: c.Tx.Reader, full: full}).tree(run, sees(c))
	if err == nil && seesAll(c) {
		err = trace.addWhole(c.Tx.Reader)
	}
	text := trace.text()
	if c.Caller.Chat != chat.Terminal && len(text) > maxChatAnswer {
		text = clip.Short(text, maxChatAnswer) + "\nThe rest: vigil trace view " + run.ID
	}
	return command.Answer{Text: text, Columns: true, Data: trace}, err
}

func spansCommand(c command.Call) (command.Answer, error) {
	run, err := run.Find(c, c.Args)
	if err != nil {
		return command.Answer{}, err
	}
	span, err := (&loader{db: c.Tx.Reader, full: true}).run(run)
	return command.Answer{Data: span}, err
}

func list(c command.Call) (command.Answer, error) {
	roots, err := latestRoots(c)
	if err != nil {
		return command.Answer{}, err
	}
	summaries, err := summarize(c.Tx.Reader, roots)
	return command.Answer{Text: listText(summaries, c.Config.Location(), c.Caller.Chat == chat.Terminal), Data: summaries}, err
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
		s := Summary{ID: root.ID, Kind: root.Kind, Agent: root.Agent, Label: root.Label, Chat: root.Address, Status: root.Status, Outcome: sums.Outcome(),
			Start: root.Created, Runs: sums.Runs, FailedRuns: sums.Failed, StoppedRuns: sums.Stopped, Usage: sums.Usage, Cost: sums.Cost}
		if sums.Open == 0 {
			s.End = sums.LastEnded
		} else if !root.Open() {
			s.Status = store.Running
		}
		summaries = append(summaries, s)
	}
	return summaries, nil
}

func latestRoots(c command.Call) ([]store.Run, error) {
	limit := listedInChat
	if c.Caller.Chat == chat.Terminal {
		limit = listedAtTerminal
	}
	if seesAll(c) {
		return c.Tx.LatestRoots(limit)
	}
	latest, err := latestInChat(c)
	latest = slices.DeleteFunc(latest, func(run store.Run) bool { return run.Parent != "" })
	return latest[:min(len(latest), limit)], err
}

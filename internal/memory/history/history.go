// Package history gives a turn what was said before it, and keeps every request within its model's window.
//
// Between turns, the older part of a chat is replaced with a summary, which is stored. Within a run, messages are
// shortened in memory only. Both free much room at once, so that most requests begin with the one before and can be
// cached. Neither changes a stored message.
// Large tool results are clipped once they are old, however large the window.
// Exposed text folds into stubs, so that a chat does not stay exposed. Summaries are made from those stubs.
// What a provider refuses is left out of later requests, so that no chat is stuck on it.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/attachments"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// maxOverflows is how often a refused request is halved: enough for a window that is set 250 times too large.
const maxOverflows = 8

// keeper keeps one run within its window.
type keeper struct {
	run    *run.Conversation
	window window
	past   past
	// checked is set once the past has been measured against the window as it is now.
	checked bool
	view    view
	// refused holds the positions of the run's own messages that are withheld.
	refused []int
}

func newKeeper(run *run.Conversation) (*keeper, error) {
	k := &keeper{run: run, window: newWindow(run.Model.Window)}
	if !run.Props.InChat() {
		return k, nil
	}
	err := k.load()
	k.window.learn(k.past.density(run.Model.Name))
	return k, err
}

// Feature loads a turn's history. Every other run starts with a fresh context.
func Feature(_ context.Context, run *run.Builder) error {
	if run.Listing {
		return nil
	}
	k, err := newKeeper(run.Conversation())
	k.addStubForm(run)
	run.Fit(func(next llm.Model) llm.Model { return &fitted{k, next} })
	return err
}

// Compact is the run.Work of /compact. If the model fails, the conversation stays as it is.
func Compact(ctx context.Context, run *run.Conversation) (string, error) {
	k, err := newKeeper(run)
	if err != nil {
		return "", err
	}
	if len(k.past.steps) == 0 {
		return "There is nothing new to sum up.", nil
	}
	inputs, err := run.DB.Inputs(run.ID)
	if err != nil {
		return "", err
	}
	var wishes []string
	for _, input := range inputs {
		wishes = append(wishes, input.Message.Text)
	}
	summary, err := k.summarize(ctx, k.past.steps, strings.TrimSpace(strings.Join(wishes, "\n")))
	if llm.CauseOf(err) == llm.Rejected {
		return "", fmt.Errorf("%w; /new starts afresh without a summary", err)
	}
	if err != nil {
		return "", err
	}
	const done = "I summed up the conversation so far. The messages are kept, and I can still search them."
	return done, k.replace(k.past.steps, summary)
}

// fitted is a model behind a keeper. Its helpers take pointers, because each copy of a request or reply stays on
// the stack of every run that waits.
type fitted struct {
	*keeper
	model llm.Model
}

// Generate sends as much as fits the window, and less each time that the provider reports an overflow.
func (f *fitted) Generate(ctx context.Context, req llm.Request) (reply llm.Reply, err error) {
	own := f.ownMessages(req.Messages)
	var sent llm.Request
	var refused int64
	for overflows := 0; ; overflows++ {
		if err = f.fit(ctx, &req, own, &sent); err != nil {
			return llm.Reply{}, err
		}
		if reply, err = f.model.Generate(ctx, sent); err == nil {
			f.window.learn(f.run.Density())
			return reply, nil
		}
		size := sent.EstimateTokens()
		if llm.CauseOf(err) != llm.Overflow || overflows == maxOverflows || size == refused {
			err = f.afterFailure(ctx, &req, own, &reply, err)
			return reply, err
		}
		f.window.halve(sent)
		f.checked, refused = false, size
	}
}

// afterFailure gets a reply some other way, if the failure may be a refusal of what the request holds.
func (f *fitted) afterFailure(
	ctx context.Context, req *llm.Request, own []llm.Message, reply *llm.Reply, err error,
) error {
	if refusal, ok := errors.AsType[*llm.Error](err); ok && f.mayBeRefusal(refusal) {
		*reply, err = f.afterRefusal(ctx, f.model, *req, own, refusal)
	}
	return err
}

// ownMessages returns those of a request that follow the history.
func (k *keeper) ownMessages(all []llm.Message) []llm.Message {
	own := slices.Clone(all[len(k.run.History()):])
	for _, i := range k.refused {
		own[i] = withheld(own[i])
	}
	return own
}

// fit sets sent to as much of a request as the window takes.
func (k *keeper) fit(ctx context.Context, req *llm.Request, own []llm.Message, sent *llm.Request) error {
	if !k.checked {
		if err := k.compactIfFull(ctx, *req, own); err != nil {
			return err
		}
	}
	var room int64
	*sent, room = k.window.frame(*req)
	sent.Messages = k.view.fit(k.run.History(), own, room)
	if sent.EstimateTokens() > k.run.Model.Window {
		return k.window.tooSmall(k.run.Model.Name, *sent)
	}
	return k.markIfAltered()
}

// markIfAltered keeps later turns from replaying reasoning that was signed for a shortened conversation.
func (k *keeper) markIfAltered() error {
	if !k.view.altered || k.past.StaleTurn >= k.run.Turn {
		return nil
	}
	k.past.StaleTurn = k.run.Turn
	return k.run.Write(func(tx *store.Tx) error { return tx.MarkStale(k.run.Address, k.run.Turn) })
}

// compactIfFull sums up the older turns once the past takes its share of the window. It fails only if the store does
// or the run is stopped, and not if the model writes no summary.
func (k *keeper) compactIfFull(ctx context.Context, req llm.Request, own []llm.Message) error {
	k.checked = true
	_, room := k.window.frame(req)
	old, fullness := k.past.split(room)
	if fullness <= compactAt || len(old) == 0 {
		return nil
	}
	summary, err := k.summarize(ctx, old, "")
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		k.run.Log.Warn("no summary", zap.String("run", k.run.ID), zap.Error(err))
		if fullness <= 1 { // The next turn tries again.
			return nil
		}
		summary = k.excerpts(old)
	}
	if err := k.replace(old, summary); err != nil {
		return err
	}
	k.view = view{shown: slices.Concat(k.run.History(), own), altered: len(own) > 1}
	k.view.unsign()
	return nil
}

// replace stores a summary in place of the oldest steps, unless the chat has been restarted meanwhile.
func (k *keeper) replace(old []store.Step, summary string) error {
	err := k.run.Write(func(tx *store.Tx) error {
		exposure := cmp.Or(k.past.SummaryExposure, store.ExposureOf(k.material(old)))
		sumErr := tx.SumUp(k.run.Address, k.past.Chat, old[len(old)-1], summary, exposure)
		return errors.Join(sumErr, tx.MarkStale(k.run.Address, k.run.Turn-1))
	})
	if err != nil {
		return err
	}
	return k.load()
}

func (k *keeper) load() (err error) {
	db := k.run.DB
	if k.past.Chat, err = db.Chat(k.run.Address); err != nil {
		return err
	}
	if k.past.steps, err = db.History(k.run.Run, k.past.Chat, maxMessages+1); err == nil {
		k.past.steps, err = k.run.FillWaiting(k.past.steps)
	}
	k.past.clipBeforeSilence(k.run.Created)
	k.past.fold(k.run.Facts)
	k.run.Expose(cmp.Or(k.past.SummaryExposure, store.ExposureOf(k.past.steps)))
	attachments.LoadPhotos(k.run.Files.Searching(), k.past.steps)
	k.run.SetHistory(k.past.messages())
	return err
}

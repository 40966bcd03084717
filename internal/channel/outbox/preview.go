package outbox

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	progressTick = 200 * time.Millisecond
	// previewTimeout bounds how long a request for a preview, or for typing, can hold up the answer behind it.
	previewTimeout = 2 * time.Second
	// previewRefresh repeats a preview that fades by itself.
	previewRefresh = 20 * time.Second
)

// preview is the message that shows a turn's progress. Its id is empty if there is none to remove.
type preview struct {
	run, id, markdown string
	// unanswered is a request to post it that failed, and may have taken effect all the same.
	// Repeating it under the same key gives the id, on a platform that knows keys.
	unanswered *chat.Outgoing
}

// exists reports whether the chat may be showing the preview.
func (p preview) exists() bool { return p.id != "" || p.unanswered != nil }

// previewResult is the preview as a request has left it.
type previewResult struct {
	preview
	err error
}

// shown is what a chat sees of a turn in progress.
type shown struct {
	preview
	// answered says that a message of the preview's own run has come after it, so that it has to go.
	answered bool
	// pending gives the result of a request that the lane has stopped waiting for, or is nil.
	pending chan previewResult
	// err is that of the latest request.
	err                          error
	previewed, typed, quietUntil time.Time
}

// idle reports whether the lane can end without leaving a preview behind that it could still remove.
func (s shown) idle() bool {
	_, refused := errors.AsType[*chat.RefusedError](s.err)
	return s.pending == nil && (!s.exists() || s.err == nil || refused)
}

// show brings the chat up to date with a turn, which is nil if there is none. All of it is best effort.
func (l *lane) show(ctx context.Context, turn *Progress) {
	channel, err := l.Channel(l.to.Channel)
	if err != nil || l.shown.pending != nil {
		return
	}
	var markdown string
	working := turn != nil
	if working {
		markdown = turn.view()
	}
	outdated := l.shown.exists() && (!working || turn.run != l.shown.run || l.shown.answered)
	if time.Now().Before(l.shown.quietUntil) && (l.shown.err != nil || !outdated) {
		return
	}
	if outdated {
		l.removePreview(ctx, channel)
		return
	}
	if !working || time.Since(turn.started) < progressTick {
		return
	}
	if time.Since(l.shown.typed) >= chat.TypingLasts-progressTick {
		l.showTyping(ctx, channel)
		return // The answer may have been queued meanwhile.
	}
	changed := markdown != l.shown.markdown || turn.run != l.shown.run
	fading := l.shown.id == "" && time.Since(l.shown.previewed) > previewRefresh
	if markdown != "" && (changed || fading) && l.paces.of(l.to, channel.Limits(l.to)).allowPreview() {
		l.showPreview(ctx, channel, turn.run, markdown)
	}
}

func (l *lane) showTyping(ctx context.Context, channel chat.Channel) {
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	l.shown.typed = time.Now()
	if limited, ok := errors.AsType[*chat.RateLimitError](channel.Typing(ctx, l.to)); ok {
		l.shown.quietUntil = time.Now().Add(limited.Wait)
	}
}

func (l *lane) showPreview(ctx context.Context, channel chat.Channel, run, markdown string) {
	pieces := channel.Split(markdown)
	if len(pieces) == 0 {
		return
	}
	m := chat.Outgoing{
		Key: store.NewOutgoingKey(), Run: run, To: l.to, Piece: pieces[len(pieces)-1], Replace: l.shown.id,
		Buttons: []chat.Button{{Label: "Stop", Data: "/stop " + run}},
	}
	if l.shown.unanswered != nil {
		m.Key = l.shown.unanswered.Key
	}
	l.shown.run = run
	l.shown.previewed = time.Now()
	l.shown.answered = false
	l.request(ctx, func(ctx context.Context, before preview) (preview, error) {
		id, err := putPreview(ctx, channel, m)
		if err == nil {
			return preview{run: run, id: id, markdown: markdown}, nil
		}
		if before.id == "" && mayHaveArrived(err) {
			before = preview{run: run, unanswered: &m}
		}
		return before, err
	})
}

func putPreview(ctx context.Context, channel chat.Channel, m chat.Outgoing) (id string, err error) {
	ctx = chat.WithPreviewOptions(ctx, chat.PreviewOptions{Key: m.Key, Run: m.Run, Buttons: m.Buttons})
	return channel.Preview(ctx, m.To, m.Replace, m.Piece)
}

func mayHaveArrived(err error) bool {
	_, refused := errors.AsType[*chat.RefusedError](err)
	_, limited := errors.AsType[*chat.RateLimitError](err)
	return !refused && !limited
}

// removePreview keeps the preview's id unless it is gone or can never be removed.
func (l *lane) removePreview(ctx context.Context, channel chat.Channel) {
	l.request(ctx, func(ctx context.Context, p preview) (_ preview, err error) {
		if p.id == "" {
			id, err := putPreview(ctx, channel, *p.unanswered)
			if err != nil || id == "" {
				return preview{}, err
			}
			p = preview{run: p.run, id: id}
		}
		_, err = channel.Preview(ctx, l.to, p.id, "")
		if refusal, refused := errors.AsType[*chat.RefusedError](err); err == nil || refused && !refusal.Unreachable {
			return preview{}, err
		}
		return p, err
	})
}

// request changes the preview. A slow request is not cancelled, as the platform would post the message all the same
// and its id would be lost: the lane goes on without it, and takes in the result when it comes.
func (l *lane) request(ctx context.Context, change func(context.Context, preview) (preview, error)) {
	before := l.shown.preview
	done := make(chan previewResult, 1)
	l.shown.pending = done
	l.running.Go(func() {
		ctx, release := withGrace(ctx)
		defer release()
		after, err := change(ctx, before)
		if after.id != before.id {
			// A store that fails stops the daemon.
			_ = l.Store.Write(func(tx *store.Tx) error { return after.save(tx, l.to) })
		}
		done <- previewResult{after, err}
	})
	select {
	case result := <-done:
		l.settle(result)
	case <-time.After(previewTimeout):
	}
}

func (l *lane) settle(result previewResult) {
	l.shown.preview, l.shown.pending, l.shown.err = result.preview, nil, result.err
	if result.err == nil {
		return
	}
	l.Log.Debug("progress not shown", zap.Stringer("chat", l.to), zap.Error(result.err))
	l.shown.quietUntil = time.Now().Add(chat.TypingLasts)
	if limited, ok := errors.AsType[*chat.RateLimitError](result.err); ok {
		l.shown.quietUntil = time.Now().Add(limited.Wait)
	}
}

// delivered notes a message in the chat: it ends the typing, and its own run's preview has to go.
func (l *lane) delivered(ctx context.Context, run string) {
	l.shown.typed = time.Time{}
	l.shown.quietUntil = time.Now().Add(progressTick)
	l.shown.err = nil
	if run == "" || run != l.shown.run {
		return
	}
	l.shown.answered, l.shown.markdown = true, ""
	l.show(ctx, nil)
}

// save stores the preview's id, so that a crash leaves no half-written message behind.
func (p preview) save(tx *store.Tx, in chat.Address) error {
	if p.id == "" {
		return store.Previews.Delete(tx, in)
	}
	return store.Previews.Set(tx, in, store.Preview{Run: p.run, Message: p.id})
}

func (l *lane) loadPreview() {
	stored, _ := store.Previews.Get(l.Store.Reader, l.to) // A store that fails stops the daemon.
	l.shown.run, l.shown.id = stored.Run, stored.Message
}

package outbox

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	progressTick = 200 * time.Millisecond
	// previewTimeout bounds how long a preview can hold up the answer behind it.
	previewTimeout = 5 * time.Second
	// previewRefresh repeats a preview that fades by itself.
	previewRefresh = 20 * time.Second
	// previewNote prefixes the stored id of a chat's preview, so that a crash leaves no half-written message behind.
	previewNote = "preview:"
)

// shown is what a chat sees of a turn in progress.
type shown struct {
	run, id, markdown string
	// stored is the note as it stands in the store.
	stored                         string
	previewed, typed, silenceUntil time.Time
}

// show brings the chat up to date with a turn, which is nil if there is none. All of it is best effort.
func (l *lane) show(ctx context.Context, turn *Progress) {
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	channel, err := l.Channel(l.to.Channel)
	if l.shown.id != "" && (turn == nil || turn.run != l.shown.run) {
		if err == nil {
			_, _ = channel.Preview(ctx, l.to, l.shown.id, "")
		}
		l.setPreview("", "", "")
	}
	if err != nil || turn == nil || time.Since(turn.started) < progressTick || time.Now().Before(l.shown.silenceUntil) {
		return
	}
	markdown, working := turn.view()
	if working && time.Since(l.shown.typed) >= chat.TypingLasts-progressTick {
		l.shown.typed = time.Now()
		err = channel.Typing(ctx, l.to)
	}
	fading := l.shown.id == "" && time.Since(l.shown.previewed) > previewRefresh
	if err == nil && markdown != "" && (markdown != l.shown.markdown || fading) && l.canSpareSend(channel) {
		err = l.preview(ctx, channel, turn.run, markdown)
	}
	if err != nil {
		l.Log.Debug("progress not shown", zap.Stringer("chat", l.to), zap.Error(err))
		l.shown.silenceUntil = time.Now().Add(chat.TypingLasts)
		if limited, ok := errors.AsType[*chat.RateLimitError](err); ok {
			l.shown.silenceUntil = time.Now().Add(limited.Wait)
		}
	}
}

// canSpareSend takes a send from the pace only if that leaves the answer no reason to wait.
func (l *lane) canSpareSend(channel chat.Channel) bool {
	limiters := l.limiters(channel)
	return limiters[0].Tokens() >= burst && limiters[1].Allow() && limiters[0].Allow()
}

func (l *lane) preview(ctx context.Context, channel chat.Channel, run, markdown string) error {
	pieces := channel.Split(markdown)
	if len(pieces) == 0 {
		return nil
	}
	id, err := channel.Preview(ctx, l.to, l.shown.id, pieces[len(pieces)-1])
	if err == nil {
		l.shown.previewed = time.Now()
		l.setPreview(run, id, markdown)
	}
	return err
}

// delivered notes a message in the chat: it ends the typing, and takes the place of its own run's preview.
func (l *lane) delivered(run string) {
	l.shown.typed, l.shown.silenceUntil = time.Time{}, time.Now().Add(progressTick)
	if run == l.shown.run {
		l.shown.id, l.shown.markdown = "", ""
	}
}

func (l *lane) setPreview(run, id, markdown string) {
	l.shown.run, l.shown.id, l.shown.markdown = run, id, markdown
	if l.shown.note() != l.shown.stored {
		_ = l.Store.Write(l.savePreview) // A store that fails stops the daemon.
	}
}

func (s shown) note() string {
	if s.id == "" {
		return ""
	}
	return s.run + " " + s.id
}

func (l *lane) savePreview(tx *store.Tx) error {
	if l.shown.note() == l.shown.stored {
		return nil
	}
	l.shown.stored = l.shown.note()
	return tx.SetNote(previewNote+l.to.String(), l.shown.stored)
}

func (l *lane) loadPreview() {
	l.shown.stored, _ = l.Store.Note(previewNote + l.to.String())
	l.shown.run, l.shown.id, _ = strings.Cut(l.shown.stored, " ")
}

package slack

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	slackgo "github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/pkg/chat"
)

// keepSweeping sweeps after each new connection, and then again and again. It drops a socket that has missed something.
func (l *listener) keepSweeping(ctx context.Context) {
	var due <-chan time.Time
	for failing := false; ; due = time.After(l.timing.sweep) {
		select {
		case <-ctx.Done():
			return
		case <-l.connected:
		case <-due:
		}
		deaf, err := l.sweep(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			l.log.Warn("cannot fetch missed messages; trying again", zap.Error(err))
		}
		failing = err != nil
		if deaf {
			l.log.Warn("the socket has missed a message, which was fetched from the history; connecting again. " +
				"If this repeats, check the app's Event Subscriptions, and that no other program uses the app")
			nudge(l.deaf)
		}
	}
}

// sweep catches up with every chat. deaf reports that the present socket should have delivered something it found.
func (l *listener) sweep(ctx context.Context) (deaf bool, err error) {
	channels, err := l.channels(ctx, l.patiently)
	for _, channel := range channels {
		missed, failed := l.catchUp(ctx, channel)
		deaf = deaf || missed
		err = cmp.Or(err, failed)
	}
	return deaf, err
}

// patiently keeps within Slack's limits, and waits when it is told to.
func (l *listener) patiently(ctx context.Context, request func() error) error {
	for {
		if err := l.reads.Wait(ctx); err != nil {
			return err
		}
		err := request()
		limited, ok := errors.AsType[*chat.RateLimitError](err)
		if !ok || !routine.Sleep(ctx, limited.Wait) {
			return err
		}
	}
}

// catchUp gives the host what it lacks of a chat, in order, and then moves the chat's cursor.
func (l *listener) catchUp(ctx context.Context, channel string) (deaf bool, err error) {
	l.taking.Lock()
	since := l.connectedAt
	read, err := l.cursorOf(ctx, channel)
	l.taking.Unlock()
	if err != nil {
		return false, err
	}
	news, upTo, err := l.news(ctx, channel, read.UpTo)
	if err != nil {
		return false, err
	}
	l.taking.Lock()
	defer l.taking.Unlock()
	if read, err = l.cursorOf(ctx, channel); err != nil { // Somebody else may have caught up meanwhile.
		return false, err
	}
	for _, m := range news {
		if m.Timestamp <= read.UpTo {
			continue
		}
		taken, err := l.take(ctx, channel, &read, &m.Msg)
		if err != nil {
			return deaf, err
		}
		written := timeOf(m.Timestamp)
		deaf = deaf || taken && written.After(l.connectedAt) && time.Since(written) > l.timing.deaf
	}
	if upTo > read.UpTo {
		read.advance(upTo)
		err = l.notes.SetJSON(ctx, keyCursor+channel, read)
	}
	l.caughtUp[channel] = since
	return deaf, err
}

func (l *listener) cursorOf(ctx context.Context, channel string) (cursor, error) {
	read := cursor{UpTo: l.first}
	err := l.notes.GetJSON(ctx, keyCursor+channel, &read)
	return read, err
}

// news returns a chat's messages after a timestamp, oldest first, and the timestamp up to which they are complete.
// Slack lists replies only by thread. So it reads the followed threads, and those that begin on the pages it reads.
func (l *listener) news(ctx context.Context, channel, after string) (all []slackgo.Message, upTo string, err error) {
	threads, err := l.notes.followedIn(ctx, channel)
	if err != nil {
		return nil, "", err
	}
	for next, more := "", true; more; more = next != "" {
		var page []slackgo.Message
		err := l.patiently(ctx, func() error {
			messages, following, err := l.historyPage(ctx, channel, next)
			if err == nil {
				page, next = messages, following
			}
			return err
		})
		if err != nil {
			return nil, "", err
		}
		var newest string
		for _, m := range page {
			newest = max(newest, m.Timestamp, m.LatestReply)
			threads = slices.DeleteFunc(threads, func(thread string) bool { return thread == m.Timestamp })
			if m.LatestReply > after {
				threads = append(threads, m.Timestamp)
			}
			if m.SubType == slackgo.MsgSubTypeChannelJoin && m.User == l.notes.bot {
				after = max(after, m.Timestamp) // What came before was not meant for Vigil.
			}
			if m.Timestamp <= after {
				next = ""
			}
		}
		upTo = cmp.Or(upTo, newest) // A later page may know of replies that are newer than what the first one lacks.
		all = append(all, page...)
	}
	for _, thread := range threads {
		replies, err := l.readThread(ctx, place{channel, thread}, after, l.patiently)
		if err != nil {
			return nil, "", err
		}
		all = append(all, replies...)
	}
	all = slices.DeleteFunc(all, func(m slackgo.Message) bool { return m.Timestamp <= after })
	slices.SortFunc(all, func(a, b slackgo.Message) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	return all, upTo, nil
}

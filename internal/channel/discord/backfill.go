package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
	"go.uber.org/zap"

	"github.com/vigil/vigil/pkg/chat"
)

const (
	pageSize = 100
	// markLag keeps the mark behind the newest message, since different chats' events may arrive out of order.
	markLag = minute
	// cursorLife is how long a quiet chat keeps its cursor. After that it is read from the mark.
	cursorLife = 30 * 24 * 60 * minute
)

var errServerAway = errors.New("the server is not available")

// fallBehind loads the notes, and lists every chat that they or the options name as behind.
// Other server channels join the list when their server arrives with news of them.
func (r *reader) fallBehind(ctx context.Context) error {
	all, err := r.notes.List(ctx, "")
	if err != nil {
		return err
	}
	r.first, r.mark = parseID(all[keyFirst]), parseID(all[keyMark])
	if r.first == 0 {
		// Counted back from now, because a machine without a clock learns the time from the network.
		r.first = idAt(time.Now().Add(-time.Since(r.started)))
		if err := r.notes.Set(ctx, keyFirst, r.first.String()); err != nil {
			return err
		}
	}
	clear(r.cursors)
	for key, value := range all {
		if id, ok := strings.CutPrefix(key, keyDM); ok {
			r.behind[id] = time.Time{}
		} else if id, ok := strings.CutPrefix(key, keyCursor); ok && parseID(value)+cursorLife > r.mark {
			r.cursors[id], r.behind[id] = parseID(value), time.Time{}
		} else if ok {
			err = errors.Join(err, r.notes.Set(ctx, key, ""))
		}
	}
	for _, id := range r.users {
		if parseID(id) != 0 {
			r.behind[id] = time.Time{}
		}
	}
	return err
}

// readUpTo gives the id after which a chat's messages are news.
func (r *reader) readUpTo(id string, in place) snowflake {
	return max(r.mark, cmp.Or(r.cursors[id], max(r.first, r.joined[in.GuildID])))
}

func (r *reader) advanceCursor(ctx context.Context, id string, to snowflake) error {
	if to <= r.cursors[id] {
		return nil
	}
	if err := r.notes.Set(ctx, keyCursor+id, to.String()); err != nil {
		return err
	}
	r.cursors[id] = to
	return nil
}

// advanceMark follows live messages while nothing is missing, so that a busy channel which never
// mentions the bot is not read again from the start. It writes at most once a minute.
func (r *reader) advanceMark(ctx context.Context, newest snowflake) error {
	if len(r.behind) > 0 || len(r.away) > 0 || newest < r.mark+2*markLag {
		return nil
	}
	if err := r.notes.Set(ctx, keyMark, (newest - markLag).String()); err != nil {
		return err
	}
	r.mark = newest - markLag
	return nil
}

// nextBehind returns "" if no chat is behind.
func (r *reader) nextBehind() (id string, at time.Time) {
	for other, due := range r.behind {
		if id == "" || due.Before(at) {
			id, at = other, due
		}
		if at.IsZero() {
			break
		}
	}
	return id, at
}

func (r *reader) isDue(id string) bool {
	at, behind := r.behind[id]
	return behind && !at.After(time.Now())
}

func (r *reader) postpone(id string, cause error) {
	wait := r.timing.retry
	if limited, ok := errors.AsType[*chat.RateLimitError](cause); ok {
		wait = limited.Wait
	} else if r.behind[id].IsZero() && !errors.Is(cause, errServerAway) && !errors.Is(cause, context.Canceled) {
		r.log.Warn("cannot fetch missed messages; trying again", zap.String("chat", id), zap.Error(cause))
	}
	r.behind[id] = time.Now().Add(wait)
}

// catchUp reads one page of a chat that is behind.
func (r *reader) catchUp(ctx context.Context, id string) {
	more, err := r.readPage(ctx, id)
	switch {
	case refused(err): // servers list even the channels that the bot may not see
		r.log.Debug("cannot fetch missed messages", zap.String("chat", id), zap.Error(err))
		delete(r.behind, id)
	case err != nil:
		r.postpone(id, err)
	case !more:
		delete(r.behind, id)
	}
}

func (r *reader) readPage(ctx context.Context, id string) (more bool, err error) {
	in, err := r.locate(ctx, id)
	if err != nil {
		return false, err
	}
	if r.away[in.GuildID] { // the bot's role there is not known yet
		return false, errServerAway
	}
	var page []message
	after := r.readUpTo(id, in)
	url := fmt.Sprintf("%s?limit=%d&after=%s", discordgo.EndpointChannelMessages(in.ID), pageSize, after)
	if err := r.call(ctx, request{method: http.MethodGet, url: url, bucket: in.ID}, &page); err != nil {
		return false, err
	}
	page = slices.DeleteFunc(page, func(m message) bool { return parseID(m.ID) <= after })
	if len(page) == 0 {
		return false, nil
	}
	slices.SortFunc(page, func(a, b message) int { return cmp.Compare(parseID(a.ID), parseID(b.ID)) })
	var missed []chat.Incoming
	for _, m := range page {
		if m.isFor(r.bot, in.private()) || r.overhears(&m, in) {
			r.keepLinks(&m)
			missed = append(missed, m.incoming(r.bot, in))
		}
	}
	if len(missed) > 0 &&
		!r.persist(ctx, "store missed messages", func() error { return r.host.Receive(ctx, missed...) }) {
		return false, ctx.Err()
	}
	for _, m := range page {
		r.takeButtonsAway(ctx, &m, in)
	}
	return len(page) == pageSize, r.advanceCursor(ctx, id, parseID(page[len(page)-1].ID))
}

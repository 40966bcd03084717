package discord

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/platform"
)

// reader takes the gateway's events in order, and between them fetches what was missed.
// One goroutine owns all of it.
type reader struct {
	*listener
	started time.Time
	bot     identity
	menu    sync.Once
	tasks   sync.WaitGroup

	// A chat id is the user's id for direct messages, and otherwise the channel's or the thread's.
	first, mark snowflake
	cursors     map[string]snowflake // by chat id
	behind      map[string]time.Time // chats that may hold unread messages, and when to look
	away        map[string]bool      // servers that have not arrived yet, or have an outage
	joined      map[string]snowflake // when the bot joined each server
}

type role struct {
	ID   string `json:"id"`
	Tags struct {
		BotID string `json:"bot_id"`
	} `json:"tags"`
}

type guild struct {
	ID          string    `json:"id"`
	Unavailable bool      `json:"unavailable"`
	JoinedAt    time.Time `json:"joined_at"`
	Roles       []role    `json:"roles"`
	Channels    []place   `json:"channels"`
	Threads     []place   `json:"threads"`
}

type ready struct {
	User        user    `json:"user"`
	Guilds      []guild `json:"guilds"`
	Application struct {
		ID string `json:"id"`
	} `json:"application"`
}

type roleCreate struct {
	Role role `json:"role"`
}

func newReader(l *listener) *reader {
	return &reader{
		listener: l,
		started:  time.Now(),
		bot:      identity{roles: map[string]bool{}},
		cursors:  map[string]snowflake{},
		behind:   map[string]time.Time{},
		away:     map[string]bool{},
		joined:   map[string]snowflake{},
	}
}

func (r *reader) run(ctx context.Context) {
	defer r.tasks.Wait()
	for ctx.Err() == nil {
		var due <-chan time.Time
		id, at := r.nextBehind()
		if id != "" {
			due = time.After(time.Until(at))
		}
		select {
		case <-ctx.Done():
		case <-due:
			r.catchUp(ctx, id)
		case e := <-r.events:
			// Nothing overtakes an event that failed, so no cursor can pass it.
			r.persist(ctx, "store what came from Discord", func() error { return r.handle(ctx, e) })
		}
	}
}

// handle may be called again with the same event.
func (r *reader) handle(ctx context.Context, e event) error {
	switch e.name {
	case "READY":
		return r.onReady(ctx, decode[ready](r.log, e))
	case "MESSAGE_CREATE":
		return r.onMessage(ctx, decode[message](r.log, e))
	case "MESSAGE_UPDATE":
		return r.onEdit(ctx, decode[message](r.log, e))
	case "GUILD_CREATE":
		r.onGuild(decode[guild](r.log, e))
	case "GUILD_DELETE":
		g := decode[guild](r.log, e)
		delete(r.away, g.ID)
		if g.Unavailable {
			r.away[g.ID] = true
		}
	case "GUILD_ROLE_CREATE":
		r.noteRole(decode[roleCreate](r.log, e).Role)
	case "CHANNEL_CREATE", "THREAD_CREATE", "THREAD_UPDATE": // An archived thread wakes with an update.
		r.remember(*decode[place](r.log, e))
	}
	return nil
}

// decode returns as much of an event as can be read: a field of an unexpected type spoils only itself.
func decode[T any](log *zap.Logger, e event) *T {
	var value T
	if err := json.Unmarshal(e.data, &value); err != nil {
		log.Warn("cannot read all of an event", zap.String("event", e.name), zap.Error(err))
	}
	return &value
}

func (r *reader) onReady(ctx context.Context, e *ready) error {
	r.bot.id = e.User.ID
	r.menu.Do(func() { r.tasks.Go(func() { r.registerCommands(ctx, e.Application.ID) }) })
	clear(r.away)
	for _, g := range e.Guilds {
		r.away[g.ID] = true
	}
	return r.fallBehind(ctx)
}

func (r *reader) onGuild(g *guild) {
	if g.Unavailable {
		r.away[g.ID] = true
		return
	}
	delete(r.away, g.ID)
	r.joined[g.ID] = idAt(g.JoinedAt)
	for _, role := range g.Roles {
		r.noteRole(role)
	}
	for _, p := range append(g.Channels, g.Threads...) {
		p.GuildID = g.ID
		r.remember(p)
		_, pending := r.behind[p.ID]
		if pending || p.hasMessages() && parseID(p.LastMessageID) > r.readUpTo(p.ID, p) {
			r.behind[p.ID] = time.Time{}
		}
	}
}

func (r *reader) noteRole(role role) {
	if role.Tags.BotID == r.bot.id {
		r.bot.roles[role.ID] = true
	}
}

func (r *reader) onMessage(ctx context.Context, m *message) error {
	if m.isFor(r.bot, m.GuildID == "") || r.overhears(m, r.knownPlace(m.ChannelID)) {
		if err := r.deliverLive(ctx, m); err != nil {
			return err
		}
	}
	return r.advanceMark(ctx, parseID(m.ID))
}

// onEdit ignores the updates that Discord makes by itself, such as a link's preview, and edits of what is yet
// to be read from the history, which has the latest text.
func (r *reader) onEdit(ctx context.Context, m *message) error {
	id, in := m.Author.ID, place{ID: m.ChannelID, Type: discordgo.ChannelTypeDM}
	if m.GuildID != "" {
		id, in = m.ChannelID, r.knownPlace(m.ChannelID)
	}
	_, behind := r.behind[id]
	unread := behind && parseID(m.ID) > r.readUpTo(id, in)
	if m.EditedAt.IsZero() || unread || !m.isFor(r.bot, m.GuildID == "") {
		return nil
	}
	edit := m.incoming(r.bot, in)
	edit.Edited = true
	return r.host.Receive(ctx, edit)
}

// takeButtonsAway clears the message that m replies to, if the reply has decided its request.
func (r *reader) takeButtonsAway(ctx context.Context, m *message, in place) {
	if !platform.Settled(r.host, m.incoming(r.bot, in)) {
		return
	}
	bare := newPayload("")
	bare.Components = []discordgo.ActionsRow{}
	r.tasks.Go(func() {
		if err := r.edit(ctx, in.ID, m.RepliesTo.ID, bare); err != nil {
			r.log.Debug("cannot take the buttons away", zap.Error(err))
		}
	})
}

// overhears reports whether the host wants a message although it is not addressed to the bot.
func (r *reader) overhears(m *message, in place) bool {
	return m.fromPerson() && r.host.Overhears(in.address(m.Author.ID))
}

func (r *reader) deliverLive(ctx context.Context, m *message) error {
	id, in := m.Author.ID, place{ID: m.ChannelID, Type: discordgo.ChannelTypeDM}
	if m.GuildID == "" {
		if err := r.noteDM(ctx, id, m.ChannelID); err != nil {
			return err
		}
	} else {
		var err error
		id = m.ChannelID
		in, err = r.lookUp(ctx, id)
		if refused(err) {
			in = place{ID: id}
		} else if err != nil {
			r.postpone(id, err) // the history has it, and other chats need not wait
			return nil
		}
	}
	for r.isDue(id) { // older messages go first, after a restart too
		r.catchUp(ctx, id)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	r.keepLinks(m)
	if err := r.host.Receive(ctx, m.incoming(r.bot, in)); err != nil {
		return err
	}
	r.takeButtonsAway(ctx, m, in)
	if _, gap := r.behind[id]; gap {
		return nil
	}
	return r.advanceCursor(ctx, id, parseID(m.ID))
}

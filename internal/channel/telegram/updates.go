package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

type update struct {
	ID      int64                 `json:"update_id"`
	Message *models.Message       `json:"message"`
	Edit    *models.Message       `json:"edited_message"`
	Press   *models.CallbackQuery `json:"callback_query"`
	// partial says that Message holds no more than its sender, place and text.
	partial bool
}

// decode keeps what it can of an update that the library's types do not fit, so that its sender still gets an answer.
func (l *listener) decode(raw json.RawMessage) (update, error) {
	var whole update
	err := json.Unmarshal(raw, &whole)
	if err == nil {
		return whole, nil
	}
	var bare struct {
		ID      int64 `json:"update_id"`
		Message struct {
			ID         int          `json:"message_id"`
			Thread     int          `json:"message_thread_id"`
			InTopic    bool         `json:"is_topic_message"`
			From       *models.User `json:"from"`
			SenderChat *models.Chat `json:"sender_chat"`
			Chat       models.Chat  `json:"chat"`
			Text       string       `json:"text"`
			Caption    string       `json:"caption"`
		} `json:"message"`
	}
	_ = json.Unmarshal(raw, &bare) // skips the fields that do not fit
	if bare.ID == 0 {
		return update{}, errors.New("an update has no id; check channels.telegram.base_url")
	}
	l.log.Warn("telegram update was read only in part", zap.Int64("update", bare.ID), zap.Error(l.client.explain(err)))
	m := bare.Message
	return update{ID: bare.ID, partial: true, Message: &models.Message{
		ID: m.ID, MessageThreadID: m.Thread, IsTopicMessage: m.InTopic,
		From: m.From, SenderChat: m.SenderChat, Chat: m.Chat, Text: m.Text, Caption: m.Caption,
	}}, nil
}

// handle may be given the same updates again if it fails.
func (l *listener) handle(ctx context.Context, updates []update) error {
	if err := l.noteMigrations(ctx, updates); err != nil {
		return err
	}
	var messages []chat.Incoming
	replies := map[*models.Message]chat.Incoming{} // by the message that they reply to
	for _, u := range foldEdits(updates) {
		m := cmp.Or(u.Message, u.Edit)
		// Channels and anonymous admins have no sender that an allowlist could name.
		if m == nil || m.From == nil || m.From.IsBot || m.SenderChat != nil || m.Chat.ID == 0 {
			continue
		}
		in, hasContent := content(m, u.partial)
		if !hasContent {
			continue
		}
		var err error
		if in.Address, err = l.address(ctx, m); err != nil {
			return err
		}
		// Unlike update ids, which start afresh after a quiet week, a chat's message ids never come again.
		in.Key = fmt.Sprintf("%d:%d:%d", l.id, m.Chat.ID, m.ID)
		in.ID = strconv.Itoa(m.ID)
		in.Edited = u.Message == nil
		if in.Edited {
			in.Album = ""
		} else {
			in.Album = cmp.Or(in.Album, l.paste.join(m, in.Key))
		}
		in.From, in.Group = user(m.From), m.Chat.Type != models.ChatTypePrivate
		in.Offered = l.offered(m)
		if len(in.Offered) > 0 {
			replies[m.ReplyToMessage] = in
		}
		var forUs bool
		in.Text, forUs = l.addressed(m, in.Text)
		admitted := l.albums.admit(in, forUs)
		if len(admitted) == 0 && l.host.Overhears(in.Address) {
			in.Overheard = true
			admitted = append(admitted, in)
		}
		messages = append(messages, admitted...)
	}
	if len(messages) > 0 {
		if err := l.host.Receive(ctx, messages...); err != nil {
			return err
		}
	}
	for request, reply := range replies {
		if platform.Settled(l.host, reply) {
			l.takeButtonsAway(ctx, request)
		}
	}
	for _, u := range updates {
		if u.Press != nil {
			l.press(ctx, u.Press)
		}
	}
	return nil
}

// foldEdits puts each edit in the place of its original, if that is among the updates and so still unread.
// It drops those that are not of a text, as when a live location moves.
func foldEdits(updates []update) (folded []update) {
	for _, u := range updates {
		if u.Edit == nil {
			folded = append(folded, u)
			continue
		}
		original := slices.IndexFunc(folded, func(other update) bool {
			return other.Message != nil && other.Message.Chat.ID == u.Edit.Chat.ID && other.Message.ID == u.Edit.ID
		})
		if original >= 0 {
			folded[original].Message = u.Edit
		} else if u.Edit.EditDate != 0 && u.Edit.Text+u.Edit.Caption != "" {
			folded = append(folded, u)
		}
	}
	return folded
}

func (l *listener) noteMigrations(ctx context.Context, updates []update) (err error) {
	for _, u := range updates {
		switch m := u.Message; {
		case m == nil:
		case m.MigrateToChatID != 0:
			err = errors.Join(err, l.groups.migrate(ctx, m.Chat.ID, m.MigrateToChatID))
		case m.MigrateFromChatID != 0:
			err = errors.Join(err, l.groups.migrate(ctx, m.MigrateFromChatID, m.Chat.ID))
		}
	}
	return err
}

func (l *listener) address(ctx context.Context, m *models.Message) (chat.Address, error) {
	id, err := l.groups.firstID(ctx, m.Chat.ID)
	address := chat.Address{Channel: channelName, Chat: strconv.FormatInt(id, 10)}
	// Ordinary replies carry a thread id too, which no message can be sent to.
	if m.IsTopicMessage && m.MessageThreadID > generalTopic {
		address.Thread = strconv.Itoa(m.MessageThreadID)
	}
	return address, err
}

func user(u *models.User) chat.User {
	return chat.User{ID: strconv.FormatInt(u.ID, 10), Name: strings.TrimSpace(u.FirstName + " " + u.LastName)}
}

// press leaves the buttons in place unless they are settled: a stranger's press, or one that failed, must not
// use them up.
func (l *listener) press(ctx context.Context, query *models.CallbackQuery) {
	m := query.Message.Message
	if old := query.Message.InaccessibleMessage; old != nil {
		m = &models.Message{ID: old.MessageID, Chat: old.Chat}
	}
	if m == nil {
		return
	}
	var answer string
	var settled bool
	address, err := l.address(ctx, m)
	if err == nil {
		answer, settled, err = l.host.Press(ctx, chat.Press{
			Address: address, From: user(&query.From), Data: query.Data,
		})
	}
	if err != nil {
		l.log.Warn("telegram button failed", zap.Error(err))
		answer, settled = "That did not work. Please try again.", false
	}
	// The host has handled the press, so these requests need not hold up the next poll.
	l.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, l.timing.call)
		defer cancel()
		_, err := l.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{
			CallbackQueryID: query.ID, Text: clip.Short(answer, 199),
		})
		if err != nil {
			l.log.Debug("telegram did not show a button's result", zap.Error(l.client.explain(err)))
		}
	})
	if settled {
		l.takeButtonsAway(ctx, m)
	}
}

func (l *listener) takeButtonsAway(ctx context.Context, m *models.Message) {
	l.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, l.timing.call)
		defer cancel()
		bare := &bot.EditMessageReplyMarkupParams{ChatID: m.Chat.ID, MessageID: m.ID}
		if _, err := l.api.EditMessageReplyMarkup(ctx, bare); err != nil {
			l.log.Debug("telegram did not take the buttons away", zap.Error(l.client.explain(err)))
		}
	})
}

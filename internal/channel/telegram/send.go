package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"html"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	maxTextUnits  = 4096
	buttonsPerRow = 3
)

// noLinkPreview keeps Telegram from fetching an address that a model was talked into writing.
var noLinkPreview = &models.LinkPreviewOptions{IsDisabled: bot.True()}

// Send delivers a piece or a file. Telegram has no use for m.Key, so a second call sends a second message.
func (c *Channel) Send(ctx context.Context, m chat.Outgoing) error {
	if m.File != nil {
		return c.call(ctx, m.To, transferTimeout, func(ctx context.Context, to target) error {
			return c.sendFile(ctx, to, m)
		})
	}
	err := c.call(ctx, m.To, c.timing.call, func(ctx context.Context, to target) error {
		return c.sendText(ctx, to, m)
	})
	if err == nil && m.Replace != "" {
		if _, err := c.Preview(ctx, m.To, m.Replace, ""); err != nil {
			c.log.Debug("cannot remove a preview", zap.Error(err))
		}
	}
	return err
}

// Typing shows that the bot is writing.
func (c *Channel) Typing(ctx context.Context, to chat.Address) error {
	return c.call(ctx, to, chat.TypingLasts, func(ctx context.Context, to target) error {
		_, err := c.api.SendChatAction(ctx, &bot.SendChatActionParams{
			ChatID: to.chat, MessageThreadID: to.thread, Action: models.ChatActionTyping,
		})
		return err
	})
}

// call runs request against the conversation's present place: its supergroup if the group has become one,
// and the chat that held it if its topic was deleted.
func (c *Channel) call(
	ctx context.Context, address chat.Address, timeout time.Duration, request func(context.Context, target) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	to, err := c.target(ctx, address)
	if err != nil {
		return err
	}
	err = request(ctx, to)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Parameters.MigrateTo != 0 {
		if err := c.groups.migrate(ctx, to.chat, refused.Parameters.MigrateTo); err != nil {
			return err
		}
		to.chat = refused.Parameters.MigrateTo
		err = request(ctx, to)
	}
	if to.thread != 0 && topicGone(err) {
		err = request(ctx, target{chat: to.chat})
	}
	return c.client.explain(err)
}

func topicGone(err error) bool { return badRequest(err, "thread not found", "topic_deleted") }

// sendText sends the ordinary form of a piece if it has no rich one, or if the server will not take that.
func (c *Channel) sendText(ctx context.Context, to target, m chat.Outgoing) error {
	if _, rich, ok := strings.Cut(m.Piece, richForm); ok {
		_, err := c.api.SendRichMessage(ctx, &bot.SendRichMessageParams{
			ChatID: to.chat, MessageThreadID: to.thread, RichMessage: models.InputRichMessage{HTML: rich},
			ReplyParameters: replyTo(m), ReplyMarkup: keyboard(m.Buttons),
		})
		if !refusesRich(err) {
			return err
		}
		c.log.Debug("a table is sent as text", zap.Error(c.client.explain(err)))
	}
	_, err := c.post(ctx, to, m, false)
	return err
}

// refusesRich reports whether the server refused the markup, is too old to know rich messages, or answered with
// no message.
func refusesRich(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	_, noMessage := errors.AsType[*json.UnmarshalTypeError](err)
	return noMessage || ok && (refused.Code == http.StatusBadRequest || refused.Code == http.StatusNotFound)
}

// post sends the ordinary form of a piece as a new message, and returns its id.
func (c *Channel) post(ctx context.Context, to target, m chat.Outgoing, silent bool) (id string, err error) {
	err = htmlOrPlain(m.Piece, func(text string, mode models.ParseMode) error {
		sent, err := c.api.SendMessage(ctx, &bot.SendMessageParams{
			ChatID: to.chat, MessageThreadID: to.thread, Text: text, ParseMode: mode, LinkPreviewOptions: noLinkPreview,
			DisableNotification: silent, ReplyParameters: replyTo(m), ReplyMarkup: keyboard(m.Buttons),
		})
		if err == nil {
			id = strconv.Itoa(sent.ID)
		}
		return err
	})
	return id, err
}

func replyTo(m chat.Outgoing) *models.ReplyParameters {
	id, err := strconv.Atoi(m.ReplyTo)
	if err != nil {
		return nil
	}
	return &models.ReplyParameters{MessageID: id, AllowSendingWithoutReply: true}
}

func keyboard(buttons []chat.Button) models.ReplyMarkup {
	if len(buttons) == 0 {
		return nil
	}
	rows := make([][]models.InlineKeyboardButton, (len(buttons)+buttonsPerRow-1)/buttonsPerRow)
	for i, button := range buttons {
		rows[i/buttonsPerRow] = append(rows[i/buttonsPerRow],
			models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Data})
	}
	return &models.InlineKeyboardMarkup{InlineKeyboard: rows}
}

// htmlOrPlain sends the ordinary form of a piece, and sends it again as plain text if Telegram refuses its
// markup or one of its links.
func htmlOrPlain(piece string, send func(text string, mode models.ParseMode) error) error {
	piece, _, _ = strings.Cut(piece, richForm)
	err := send(piece, models.ParseModeHTML)
	if badRequest(err, "entit", "url") {
		return send(plainText(piece), "")
	}
	return err
}

var (
	tagPattern  = lazy.Regexp(`</?(a|b|i|s|code|pre|blockquote)( \w+="[^"]*")?>`)
	linkPattern = lazy.Regexp(`(?s)<a href="([^"]*)">(.*?)</a>`)
)

// plainText removes the tags that Split writes. Links are spelt out if there is room for them.
func plainText(piece string) string {
	strip := func(piece string) string { return html.UnescapeString(tagPattern().ReplaceAllString(piece, "")) }
	text := strip(linkPattern().ReplaceAllString(piece, "$2 ($1)"))
	if len(utf16.Encode([]rune(text))) <= maxTextUnits {
		return text
	}
	return strip(piece)
}

package telegram

import (
	"context"
	"errors"
	"html"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/vigil/vigil/pkg/chat"
)

const (
	maxTextUnits  = 4096
	buttonsPerRow = 3
	// draftID is the same for all drafts, since a conversation has one at a time.
	draftID = "1"
)

// noLinkPreview keeps Telegram from fetching an address that a model was talked into writing.
var noLinkPreview = &models.LinkPreviewOptions{IsDisabled: bot.True()}

// Send delivers a piece or a file. Telegram has no use for m.Key, so a second call sends a second message.
func (c *Channel) Send(ctx context.Context, m chat.Outgoing) error {
	if m.File != nil {
		return c.call(ctx, m.To, transferTimeout, func(ctx context.Context, to target) error {
			return c.sendFile(ctx, to, m.File, keyboard(m.Buttons))
		})
	}
	return c.call(ctx, m.To, c.timing.call, func(ctx context.Context, to target) error {
		_, err := c.show(ctx, to, m.Replace, m.Piece, keyboard(m.Buttons))
		return err
	})
}

// Preview shows a draft in a private chat. In a group, or where drafts are refused, it sends a message and edits it.
func (c *Channel) Preview(ctx context.Context, to chat.Address, id, piece string) (string, error) {
	if id == "" && piece == "" {
		return "", nil // a draft fades by itself
	}
	err := c.call(ctx, to, c.timing.call, func(ctx context.Context, to target) (err error) {
		var next string
		if piece == "" {
			err = c.remove(ctx, to, id)
		} else if id != "" || to.chat < 0 {
			next, err = c.show(ctx, to, id, piece, nil)
		} else if err = c.draft(ctx, to, piece); lacksDrafts(err) {
			next, err = c.show(ctx, to, "", piece, nil)
		}
		if err == nil {
			id = next
		}
		return err
	})
	return id, err
}

// Typing shows that the bot is writing.
func (c *Channel) Typing(ctx context.Context, to chat.Address) error {
	return c.call(ctx, to, chat.TypingLasts, func(ctx context.Context, to target) error {
		_, err := c.api.SendChatAction(ctx, &bot.SendChatActionParams{ChatID: to.chat, MessageThreadID: to.thread, Action: models.ChatActionTyping})
		return err
	})
}

// call runs request against the conversation's present place: its supergroup if the group has become one,
// and the chat that held it if its topic was deleted.
func (c *Channel) call(ctx context.Context, address chat.Address, timeout time.Duration, request func(context.Context, target) error) error {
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

// show puts piece in place of the message with the given id, or else in a new one, and returns that message's id.
func (c *Channel) show(ctx context.Context, to target, id, piece string, buttons models.ReplyMarkup) (string, error) {
	if messageID, err := strconv.Atoi(id); err == nil {
		err := htmlOrPlain(piece, func(text string, mode models.ParseMode) error {
			_, err := c.api.EditMessageText(ctx, &bot.EditMessageTextParams{
				ChatID: to.chat, MessageID: messageID, Text: text, ParseMode: mode, ReplyMarkup: buttons, LinkPreviewOptions: noLinkPreview,
			})
			return err
		})
		if badRequest(err, "not modified") {
			return id, nil
		}
		if !badRequest(err) {
			return id, err
		}
	}
	err := htmlOrPlain(piece, func(text string, mode models.ParseMode) error {
		sent, err := c.api.SendMessage(ctx, &bot.SendMessageParams{
			ChatID: to.chat, MessageThreadID: to.thread, Text: text, ParseMode: mode, ReplyMarkup: buttons, LinkPreviewOptions: noLinkPreview,
		})
		if err == nil {
			id = strconv.Itoa(sent.ID)
		}
		return err
	})
	return id, err
}

func (c *Channel) draft(ctx context.Context, to target, piece string) error {
	return htmlOrPlain(piece, func(text string, mode models.ParseMode) error {
		_, err := c.api.SendMessageDraft(ctx, &bot.SendMessageDraftParams{
			ChatID: to.chat, MessageThreadID: to.thread, DraftID: draftID, Text: text, ParseMode: mode,
		})
		return err
	})
}

// lacksDrafts reports whether the chat takes no drafts, or the server is too old to know them.
func lacksDrafts(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && (refused.Code == http.StatusBadRequest || refused.Code == http.StatusNotFound)
}

func (c *Channel) remove(ctx context.Context, to target, id string) error {
	messageID, _ := strconv.Atoi(id)
	_, err := c.api.DeleteMessage(ctx, &bot.DeleteMessageParams{ChatID: to.chat, MessageID: messageID})
	if badRequest(err, "to delete not found") {
		return nil
	}
	return err
}

func keyboard(buttons []chat.Button) models.ReplyMarkup {
	if len(buttons) == 0 {
		return nil
	}
	rows := make([][]models.InlineKeyboardButton, (len(buttons)+buttonsPerRow-1)/buttonsPerRow)
	for i, button := range buttons {
		rows[i/buttonsPerRow] = append(rows[i/buttonsPerRow], models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Data})
	}
	return &models.InlineKeyboardMarkup{InlineKeyboard: rows}
}

// htmlOrPlain sends piece again as plain text if Telegram refuses its markup or one of its links.
func htmlOrPlain(piece string, send func(text string, mode models.ParseMode) error) error {
	err := send(piece, models.ParseModeHTML)
	if badRequest(err, "entit", "url") {
		return send(plainText(piece), "")
	}
	return err
}

var (
	tagPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?(a|b|i|s|code|pre|blockquote)( \w+="[^"]*")?>`) })
	linkPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<a href="([^"]*)">(.*?)</a>`) })
)

// plainText removes the tags that Split writes. Links are spelt out if there is room for them.
func plainText(piece string) string {
	strip := func(piece string) string { return html.UnescapeString(tagPattern().ReplaceAllString(piece, "")) }
	if text := strip(linkPattern().ReplaceAllString(piece, "$2 ($1)")); len(utf16.Encode([]rune(text))) <= maxTextUnits {
		return text
	}
	return strip(piece)
}

package telegram

import (
	"context"
	"errors"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/vigil/vigil/pkg/chat"
)

// Preview posts a silent message and edits it. It is never a draft, since one locks the send button on Android.
func (c *Channel) Preview(ctx context.Context, to chat.Address, id, piece string) (string, error) {
	if piece == "" {
		return c.removePreview(ctx, to, id)
	}
	options := chat.PreviewOptionsFrom(ctx)
	m := chat.Outgoing{Key: options.Key, To: to, Piece: piece, Buttons: options.Buttons, Replace: id}
	return c.postOrEdit(ctx, m)
}

// removePreview returns the id if the preview may still be there.
func (c *Channel) removePreview(ctx context.Context, to chat.Address, id string) (string, error) {
	messageID, err := strconv.Atoi(id)
	if err != nil {
		return "", nil
	}
	err = c.call(ctx, to, c.timing.call, func(ctx context.Context, to target) error {
		_, err := c.api.DeleteMessage(ctx, &bot.DeleteMessageParams{ChatID: to.chat, MessageID: messageID})
		if badRequest(err, "to delete not found") {
			return nil
		}
		return err
	})
	if err != nil {
		return id, err
	}
	return "", nil
}

// postOrEdit shows m in place of the preview m.Replace. Telegram cannot say whether a request that got no answer
// took effect, so a repeat of one is refused: each attempt could leave a message behind.
func (c *Channel) postOrEdit(ctx context.Context, m chat.Outgoing) (string, error) {
	if key, _ := c.unanswered.Load(m.To); key == m.Key {
		return m.Replace, &chat.RefusedError{Reason: "telegram: this preview may have been posted already"}
	}
	id := m.Replace
	err := c.call(ctx, m.To, c.timing.call, func(ctx context.Context, to target) error {
		if messageID, err := strconv.Atoi(id); err == nil {
			if err := c.edit(ctx, to, messageID, m); !badRequest(err, "to edit not found", "message_id_invalid") {
				return err
			}
		}
		posted, err := c.post(ctx, to, m, true)
		if err == nil {
			id = posted
		} else if _, answered := errors.AsType[*refusal](err); !answered && m.Key != "" {
			c.unanswered.Store(m.To, m.Key)
		}
		return err
	})
	return id, err
}

func (c *Channel) edit(ctx context.Context, to target, messageID int, m chat.Outgoing) error {
	err := htmlOrPlain(m.Piece, func(text string, mode models.ParseMode) error {
		_, err := c.api.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID: to.chat, MessageID: messageID, Text: text, ParseMode: mode, ReplyMarkup: keyboard(m.Buttons),
			LinkPreviewOptions: noLinkPreview,
		})
		return err
	})
	if badRequest(err, "not modified") {
		return nil
	}
	return err
}

package discord

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/bwmarrin/discordgo"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// payload is the body of a new or edited message. Make one with newPayload.
type payload struct {
	Content         string                           `json:"content,omitempty"`
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags,omitempty"`
	Components      []discordgo.ActionsRow           `json:"components,omitzero"`
	Nonce           string                           `json:"nonce,omitempty"`
	EnforceNonce    bool                             `json:"enforce_nonce,omitempty"`
	Reference       *reference                       `json:"message_reference,omitempty"`
	Attachments     []voiceAttachment                `json:"attachments,omitempty"`
}

type reference struct {
	MessageID     string `json:"message_id"`
	FailIfMissing bool   `json:"fail_if_not_exists"`
}

// setNonce makes Discord drop a repeat with the same key that comes within a few minutes.
// A nonce has at most 25 characters.
func (p *payload) setNonce(key string) {
	p.Nonce, p.EnforceNonce = fmt.Sprintf("%.12x", sha256.Sum256([]byte(key))), true
}

func (p *payload) replyTo(id string) {
	if parseID(id) != 0 {
		p.Reference = &reference{MessageID: id}
	}
}

// newPayload pings nobody, and keeps Discord from visiting the links that a model wrote.
func newPayload(content string) payload {
	return payload{
		Content:         content,
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		Flags:           discordgo.MessageFlagsSuppressEmbeds,
	}
}

func buttonRows(buttons []chat.Button) (rows []discordgo.ActionsRow) {
	for some := range slices.Chunk(buttons, 5) {
		var row discordgo.ActionsRow
		for _, b := range some {
			row.Components = append(row.Components, discordgo.Button{
				Label: clip.Line(b.Label, 79), CustomID: b.Data, Style: discordgo.SecondaryButton,
			})
		}
		rows = append(rows, row)
	}
	return rows
}

// Send posts m. Discord drops a repeat of the same Key that comes within a few minutes.
func (c *Channel) Send(ctx context.Context, m chat.Outgoing) error {
	if m.File != nil && len(m.File.Data) > maxFileBytes {
		return &chat.RefusedError{
			Reason: fmt.Sprintf("%s is larger than the %d MiB that Discord accepts anywhere", m.File.Name,
				maxFileBytes>>20),
		}
	}
	channel, err := c.channelID(ctx, m.To)
	if err != nil {
		return err
	}
	p := newPayload(m.Piece)
	p.Components = buttonRows(m.Buttons)
	if m.Key != "" {
		p.setNonce(m.Key)
	}
	p.replyTo(m.ReplyTo)
	p.AllowedMentions.RepliedUser = m.ReplyTo != "" // In most servers, only a mention reaches a phone.
	if err := c.post(ctx, channel, p, m.File); err != nil {
		return err
	}
	if m.Replace != "" {
		if err := c.remove(ctx, channel, m.Replace); err != nil {
			c.log.Debug("cannot remove a preview", zap.Error(err))
		}
	}
	return nil
}

// Typing shows for ten seconds, or until the bot's next message.
func (c *Channel) Typing(ctx context.Context, to chat.Address) error {
	channel, err := c.channelID(ctx, to)
	if err != nil {
		return err
	}
	endpoint := discordgo.EndpointChannelTyping(channel)
	return c.call(ctx, request{method: http.MethodPost, url: endpoint}, nil)
}

func (c *Channel) create(ctx context.Context, channel string, p payload, file *chat.File) (id string, err error) {
	r := request{method: http.MethodPost, url: discordgo.EndpointChannelMessages(channel), bucket: channel, body: p}
	if file != nil {
		// discordgo puts the name in a header with only its quotes escaped.
		name := strings.Join(strings.FieldsFunc(file.Name, unicode.IsControl), " ")
		r.files = []*discordgo.File{{Name: cmp.Or(name, "file"), Reader: bytes.NewReader(file.Data)}}
		if file.Voice != nil {
			r.files[0].ContentType = file.Voice.MIME
		}
	}
	var created message
	err = c.call(ctx, r, &created)
	no, ok := errors.AsType[*refusal](err)
	switch {
	case !ok:
	case no.code == codeCannotReply && p.Reference != nil:
		p.Reference = nil
		return c.create(ctx, channel, p, file)
	case no.status == http.StatusRequestEntityTooLarge && file != nil:
		no.reason = fmt.Sprintf("%s (%.1f MiB) is too large for Discord in this chat; "+
			"a boosted server takes larger files", file.Name, float64(len(file.Data))/(1<<20))
	case no.code == discordgo.ErrCodeMissingPermissions:
		no.unreachable = file == nil // A file may only lack Attach Files.
	}
	return created.ID, err
}

func (c *Channel) edit(ctx context.Context, channel, id string, p payload) error {
	return c.call(ctx, request{
		method: http.MethodPatch, url: discordgo.EndpointChannelMessage(channel, id), bucket: channel, body: p,
	}, nil)
}

// remove succeeds if the message is gone already.
func (c *Channel) remove(ctx context.Context, channel, id string) error {
	err := c.call(ctx, request{
		method: http.MethodDelete, url: discordgo.EndpointChannelMessage(channel, id), bucket: channel,
	}, nil)
	if notFound(err) {
		return nil
	}
	return err
}

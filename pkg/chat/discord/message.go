package discord

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/vigil/vigil/pkg/chat"
)

type user struct {
	ID         string `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name"`
	Bot        bool   `json:"bot"`
	System     bool   `json:"system"`
}

func (u user) person() chat.User { return chat.User{ID: u.ID, Name: cmp.Or(u.GlobalName, u.Username)} }

type attachment struct {
	ID          string `json:"id"`
	URL         string `json:"url"`
	Filename    string `json:"filename"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
}

type message struct {
	ID           string                 `json:"id"`
	Type         discordgo.MessageType  `json:"type"`
	Flags        discordgo.MessageFlags `json:"flags"`
	ChannelID    string                 `json:"channel_id"`
	GuildID      string                 `json:"guild_id"` // missing in a channel's history
	WebhookID    string                 `json:"webhook_id"`
	Author       user                   `json:"author"`
	Content      string                 `json:"content"`
	Mentions     []user                 `json:"mentions"`
	MentionRoles []string               `json:"mention_roles"`
	Attachments  []attachment           `json:"attachments"`
	Stickers     []struct{}             `json:"sticker_items"`
	Poll         *struct{}              `json:"poll"`
	RepliesTo    *message               `json:"referenced_message"`
	Forwards     []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

// identity is how people address the bot.
type identity struct {
	id string
	// roles holds the role that Discord makes for the bot in each server.
	// It has the bot's name, so people often pick it by mistake.
	roles map[string]bool
}

// fromPerson is false for bots, webhooks, and notices such as "pinned a message".
func (m *message) fromPerson() bool {
	written := m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply
	return written && m.Author.ID != "" && !m.Author.Bot && !m.Author.System && m.WebhookID == ""
}

// isFor reports whether a person addressed m to the bot. @everyone and shared roles address nobody.
func (m *message) isFor(bot identity, private bool) bool {
	return m.fromPerson() && (private ||
		m.RepliesTo != nil && m.RepliesTo.Author.ID == bot.id ||
		slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == bot.id }) ||
		slices.ContainsFunc(m.MentionRoles, func(role string) bool { return bot.roles[role] }))
}

// text is the content with other people's names for their ids, and without mentions of the bot.
func (m *message) text(bot identity) string {
	var pairs []string
	drop := func(mention string) { pairs = append(pairs, mention+" ", "", mention, "") }
	drop("<@" + bot.id + ">")
	drop("<@!" + bot.id + ">")
	for _, role := range m.MentionRoles {
		if bot.roles[role] {
			drop("<@&" + role + ">")
		}
	}
	for _, u := range m.Mentions {
		pairs = append(pairs, "<@"+u.ID+">", "@"+u.person().Name, "<@!"+u.ID+">", "@"+u.person().Name)
	}
	return strings.TrimSpace(strings.NewReplacer(pairs...).Replace(m.Content))
}

// files lists the attachments, with those of a forwarded message.
func (m *message) files() []attachment {
	files := slices.Clone(m.Attachments)
	for _, forward := range m.Forwards {
		files = append(files, forward.Message.Attachments...)
	}
	return files
}

func (m *message) ref(file attachment) string { return m.ChannelID + "/" + m.ID + "/" + file.ID }

func (m *message) incoming(bot identity, in place) chat.Incoming {
	out := chat.Incoming{Key: m.ID, Address: in.address(m.Author.ID), From: m.Author.person(), Group: !in.private(), Text: m.text(bot)}
	flags := m.Flags
	if m.RepliesTo != nil {
		out.Quote = m.RepliesTo.text(bot)
	}
	for _, forward := range m.Forwards { // a quote, so that somebody else's words are never a command
		out.Quote, flags = forward.Message.text(bot), forward.Message.Flags
	}
	for _, file := range m.files() {
		out.Attachments = append(out.Attachments, chat.Attachment{
			Kind: kind(file, flags), Ref: m.ref(file), Name: file.Filename, MIME: file.ContentType, Size: file.Size,
		})
	}
	switch {
	case len(m.Stickers) > 0:
		out.Unsupported = "sticker"
	case m.Poll != nil:
		out.Unsupported = "poll"
	}
	return out
}

func kind(file attachment, flags discordgo.MessageFlags) chat.AttachmentKind {
	if flags&discordgo.MessageFlagsIsVoiceMessage != 0 {
		return chat.Voice
	}
	switch file.ContentType {
	case "image/jpeg", "image/png", "image/gif", "image/webp":
		return chat.Photo
	}
	return chat.Document
}

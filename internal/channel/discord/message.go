package discord

import (
	"cmp"
	"slices"
	"strings"
	"time"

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
	Timestamp    time.Time              `json:"timestamp"`
	EditedAt     time.Time              `json:"edited_timestamp"`
	Author       user                   `json:"author"`
	Content      string                 `json:"content"`
	Mentions     []user                 `json:"mentions"`
	MentionRoles []string               `json:"mention_roles"`
	Attachments  []attachment           `json:"attachments"`
	Embeds       []embed                `json:"embeds"`
	Components   []component            `json:"components"`
	Stickers     []struct{}             `json:"sticker_items"`
	Poll         *struct{}              `json:"poll"`
	RepliesTo    *message               `json:"referenced_message"`
	Forwards     []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

// embed is a card under a message: a link's preview, or all that many bots write.
type embed struct {
	Author struct {
		Name string `json:"name"`
	} `json:"author"`
	Title       string `json:"title"`
	URL         string `json:"url"`
	Description string `json:"description"`
	Fields      []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"fields"`
	Image struct {
		URL string `json:"url"`
	} `json:"image"`
	Footer struct {
		Text string `json:"text"`
	} `json:"footer"`
}

func (e embed) lines() []string {
	lines := []string{e.Author.Name, e.Title, e.URL, e.Description}
	for _, field := range e.Fields {
		lines = append(lines, field.Name+": "+field.Value)
	}
	if e.Image.URL != "" {
		lines = append(lines, "Picture: "+e.Image.URL)
	}
	return append(lines, e.Footer.Text)
}

// component is a part of a message's layout. A message that is laid out this way has its text there, and no content.
type component struct {
	Content    string      `json:"content"`
	Components []component `json:"components"`
	// Label and CustomID are a button's.
	Label    string `json:"label"`
	CustomID string `json:"custom_id"`
}

func (m *message) buttons() (buttons []chat.Button) {
	for _, row := range m.Components {
		for _, button := range row.Components {
			buttons = append(buttons, chat.Button{Label: button.Label, Data: button.CustomID})
		}
	}
	return buttons
}

func componentLines(components []component) (lines []string) {
	for _, c := range components {
		lines = append(append(lines, c.Content), componentLines(c.Components)...)
	}
	return lines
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
		m.mentions(bot) ||
		slices.ContainsFunc(m.MentionRoles, func(role string) bool { return bot.roles[role] }))
}

func (m *message) mentions(bot identity) bool {
	return slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == bot.id })
}

// withheld reports whether Discord has emptied a message in a server, as it does without the Message Content intent.
func (m *message) withheld(bot identity) bool {
	return !m.mentions(bot) && m.Author.ID != bot.id && m.Content == "" && m.quoted(bot) == "" &&
		len(m.files())+len(m.Stickers)+len(m.Components) == 0 && m.Poll == nil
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

// quoted is all the text that a reader of m sees, for when somebody replies to it or forwards it.
func (m *message) quoted(bot identity) string {
	lines := append([]string{m.text(bot)}, componentLines(m.Components)...)
	for _, e := range m.Embeds {
		lines = append(lines, e.lines()...)
	}
	for _, forward := range m.Forwards {
		lines = append(lines, forward.Message.quoted(bot))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func (m *message) ref(file attachment) string { return m.ChannelID + "/" + m.ID + "/" + file.ID }

func (m *message) attachments() (all []chat.Attachment) {
	flags := m.Flags
	for _, forward := range m.Forwards {
		flags = forward.Message.Flags
	}
	for _, file := range m.files() {
		all = append(all, chat.Attachment{
			Kind: kind(file, flags), Ref: m.ref(file), Name: file.Filename, MIME: file.ContentType, Size: file.Size,
			Quoted: len(m.Forwards) > 0,
		})
	}
	return all
}

func (m *message) incoming(bot identity, in place) chat.Incoming {
	const hidden = "Discord hides its text, because the bot's Message Content Intent is off"
	out := chat.Incoming{
		Key: m.ID, ID: m.ID, Address: in.address(m.Author.ID), From: m.Author.person(), Group: !in.private(),
		Text: m.text(bot), Attachments: m.attachments(),
		Written: m.Timestamp, Overheard: !m.isFor(bot, in.private()),
	}
	if original := m.RepliesTo; original != nil {
		out.Quote = original.quoted(bot)
		for _, file := range original.attachments() {
			file.Quoted = true
			out.Attachments = append(out.Attachments, file)
		}
		if original.Author.ID == bot.id {
			out.Offered = original.buttons()
		}
		if out.Group && original.withheld(bot) {
			out.Quote = "[" + hidden + ".]"
		}
	}
	for _, forward := range m.Forwards { // a quote, so that somebody else's words are never a command
		out.Quote, out.FirstWritten = forward.Message.quoted(bot), forward.Message.Timestamp
	}
	switch {
	case len(m.Stickers) > 0:
		out.Unsupported = "sticker"
	case m.Poll != nil:
		out.Unsupported = "poll"
	case out.Group && m.withheld(bot):
		out.Unsupported = hidden + "; mention the bot itself"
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

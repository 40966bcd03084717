package fakediscord

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

const (
	textChannel     = 0
	dmChannel       = 1
	categoryChannel = 4
	threadChannel   = 11
)

type channel struct {
	id, parent, user string
	kind             int
	hidden           bool
}

// File is an attachment in either direction.
type File struct {
	Name, MIME string
	Data       []byte
}

// Message is something that a person writes. Mentions are found in its text, such as "<@" + BotID + ">".
type Message struct {
	From string
	// Chat is a server channel's id, and Thread that of a thread in it. The message brings both into being.
	// Without a Chat, it is a direct message.
	Chat, Thread string
	Text         string
	// ReplyTo is the id of the message that this one answers.
	ReplyTo string
	Files   []File
	// Voice makes it a voice message.
	Voice bool
	// Age dates it back.
	Age time.Duration
	// Fields are set on the API's message last, for whatever else it should hold.
	Fields map[string]any
}

// message is a person's or the bot's.
type message struct {
	Message
	id, nonce                 string
	in                        *channel
	buttons                   []Button
	edits                     int
	pings, pingsAsker, silent bool
}

// Say sends the bot a direct message.
func (s *Server) Say(user, text string) { s.Post(Message{From: user, Text: text}) }

// Post adds a message to a chat's history, tells the bot if it is connected, and returns the message's id.
func (s *Server) Post(m Message) (id string) {
	defer s.mu.Change()()
	posted := &message{Message: m, in: s.open(m.From, m.Chat, m.Thread)}
	s.add(posted)
	return posted.id
}

// AddChannel makes a text channel, and a thread in it unless that is "".
func (s *Server) AddChannel(id, thread string) {
	defer s.mu.Change()()
	s.open("", id, thread)
}

// Hide takes away the bot's right to see a channel, which its server still lists.
func (s *Server) Hide(id string) {
	defer s.mu.Change()()
	s.open("", id, "").hidden = true
}

// Block makes a user refuse the bot's direct messages.
func (s *Server) Block(user string) {
	defer s.mu.Change()()
	s.blocked[user] = true
}

// Delete removes a message, as a user may.
func (s *Server) Delete(id string) {
	defer s.mu.Change()()
	s.remove(id)
}

// ExpireLinks voids every link to a file that has been given out.
func (s *Server) ExpireLinks() {
	defer s.mu.Change()()
	s.signature++
}

func (s *Server) remove(id string) {
	s.messages = slices.DeleteFunc(s.messages, func(m *message) bool { return m.id == id })
}

func (s *Server) find(id string) *message {
	if i := slices.IndexFunc(s.messages, func(m *message) bool { return m.id == id }); i >= 0 {
		return s.messages[i]
	}
	return nil
}

// open finds or makes a channel.
func (s *Server) open(user, chat, thread string) *channel {
	c, event := &channel{id: chat, parent: category}, "CHANNEL_CREATE"
	switch {
	case chat == "":
		for _, c := range s.channels {
			if c.user == user && c.kind == dmChannel {
				return c
			}
		}
		c = &channel{id: s.newID(0), kind: dmChannel, user: user}
	case thread != "":
		c, event = &channel{id: thread, kind: threadChannel, parent: s.open(user, chat, "").id}, "THREAD_CREATE"
	}
	if s.channels[c.id] == nil {
		s.channels[c.id] = c
		if c.kind != dmChannel {
			s.dispatch(intentGuilds, event, s.channelJSON(c))
		}
	}
	return s.channels[c.id]
}

func (s *Server) add(m *message) {
	m.id = s.newID(m.Age)
	at, _ := slices.BinarySearchFunc(s.messages, number(m.id), func(m *message, id uint64) int {
		return cmp.Compare(number(m.id), id)
	})
	s.messages = slices.Insert(s.messages, at, m)
	for _, n := range s.sessions {
		data, intent := s.messageJSON(m), intentDirectMessages
		if m.in.kind != dmChannel {
			data["guild_id"], intent = Guild, intentGuildMessages
		}
		if n.intents&intent != 0 && !m.in.hidden {
			n.dispatch("MESSAGE_CREATE", data)
		}
	}
}

// mentioned lists the ids that stand between an opening, such as "<@&", and a ">".
func mentioned(text, opening string) []string {
	ids := []string{}
	for _, rest := range strings.Split(text, opening)[1:] {
		if id, _, ok := strings.Cut(strings.TrimPrefix(rest, "!"), ">"); ok && number(id) != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}

func userJSON(id string) object {
	if id == BotID {
		return object{"id": id, "username": BotName, "global_name": nil, "bot": true}
	}
	return object{"id": id, "username": "user" + id, "global_name": "User " + id}
}

// messageJSON is the REST API's form, which names no server.
func (s *Server) messageJSON(m *message) object {
	mentions, files := []object{}, []object{}
	for _, id := range mentioned(m.Text, "<@") {
		mentions = append(mentions, userJSON(id))
	}
	for i, f := range m.Files {
		link := fmt.Sprintf("%s/attachments/%s/%d?hm=%d", s.URL, m.id, i+1, s.signature)
		files = append(files, object{
			"id": fmt.Sprint(i + 1), "url": link, "filename": f.Name, "content_type": f.MIME, "size": len(f.Data),
		})
	}
	written, _ := discordgo.SnowflakeTimestamp(m.id)
	data := object{
		"timestamp": written.UTC(),
		"id":        m.id, "type": 0, "channel_id": m.in.id, "author": userJSON(m.From), "content": m.Text,
		"attachments": files,
		"mentions":    mentions, "mention_roles": mentioned(m.Text, "<@&"), "mention_everyone": broadcasts(m.Text),
	}
	rows := []object{}
	for row := range slices.Chunk(m.buttons, 5) {
		rows = append(rows, object{"type": 1, "components": row})
	}
	data["components"] = rows
	if m.Voice {
		data["flags"] = flagVoice
	}
	if m.silent {
		data["flags"] = flagSilent
	}
	if m.ReplyTo != "" {
		data["type"], data["referenced_message"] = 19, nil
		if original := s.find(m.ReplyTo); original != nil {
			data["referenced_message"] = s.messageJSON(original)
		}
	}
	maps.Copy(data, m.Fields)
	if s.noContent && m.in.kind != dmChannel && m.From != BotID && !slices.Contains(mentioned(m.Text, "<@"), BotID) {
		data["content"] = ""
		data["attachments"], data["embeds"], data["components"] = []object{}, []object{}, []object{}
	}
	return data
}

func broadcasts(text string) bool {
	return strings.Contains(text, "@everyone") || strings.Contains(text, "@here")
}

func (s *Server) channelJSON(c *channel) object {
	data := object{"id": c.id, "type": c.kind, "last_message_id": nil}
	if c.kind == dmChannel {
		data["recipients"] = []object{userJSON(c.user)}
	} else {
		data["guild_id"], data["parent_id"] = Guild, c.parent
	}
	for _, m := range s.messages {
		if m.in == c {
			data["last_message_id"] = m.id
		}
	}
	return data
}

func (s *Server) guildJSON() object {
	channels, threads := []object{}, []object{}
	for _, c := range s.channels {
		data := s.channelJSON(c)
		switch c.kind {
		case threadChannel:
			threads = append(threads, data)
		case textChannel, categoryChannel:
			delete(data, "guild_id")
			channels = append(channels, data)
		}
	}
	return object{
		"id": Guild, "joined_at": "2024-01-01T00:00:00.000000+00:00", "channels": channels, "threads": threads,
		"roles": []object{
			{"id": Guild, "name": "@everyone"},
			{"id": BotRole, "name": BotName, "managed": true, "tags": object{"bot_id": BotID}},
		},
	}
}

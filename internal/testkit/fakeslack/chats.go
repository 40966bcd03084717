package fakeslack

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// conversation is a channel, or the bot's private chat with a user.
type conversation struct {
	id, user string
	member   bool
	messages []*message
}

type message struct {
	ts, thread, user, text string
	files                  []*file
	// fields are added to it as they are.
	fields object
	// The rest is set for the bot's own.
	content  content
	metadata *metadata
}

// Message is something that a user writes.
type Message struct {
	From string
	// Chat is a channel, or empty for the user's chat with the bot. Thread is the timestamp of a message there.
	Chat, Thread string
	// Text is in Slack's form, with "<@U1>" for a mention and "&lt;" for "<".
	Text  string
	Files []File
	// Fields are added to the message, such as a "subtype" or a "bot_id".
	Fields map[string]any
}

func (s *Server) conversationWith(user string) *conversation {
	id := "D" + user
	if s.channels[id] == nil {
		s.channels[id] = &conversation{id: id, user: user, member: true}
	}
	return s.channels[id]
}

// conversationOf takes a channel's id, or a user's.
func (s *Server) conversationOf(id string) *conversation {
	if strings.HasPrefix(id, "U") {
		return s.conversationWith(id)
	}
	return s.channels[id]
}

func (c *conversation) find(ts string) *message {
	for _, m := range c.messages {
		if m.ts == ts {
			return m
		}
	}
	return nil
}

// render gives a message as the history has it.
func (c *conversation) render(m *message, withMetadata bool) object {
	out := object{"type": "message", "ts": m.ts, "user": m.user, "text": m.text, "team": teamID}
	if m.user == BotID {
		out["bot_id"] = appBotID
	}
	if m.content.blocks != nil {
		out["blocks"] = m.content.blocks
	}
	if m.metadata != nil {
		out["metadata"] = object{"event_type": m.metadata.EventType}
		if withMetadata {
			out["metadata"] = m.metadata
		}
	}
	var files []object
	for _, f := range m.files {
		files = append(files, f.describe())
		out["files"] = files
	}
	if m.thread != "" {
		out["thread_ts"] = m.thread
		if parent := c.find(m.thread); parent != nil {
			out["parent_user_id"] = parent.user
		}
	}
	replies := 0
	for _, other := range c.messages {
		if other.thread == m.ts {
			replies++
			out["thread_ts"], out["reply_count"], out["latest_reply"] = m.ts, replies, other.ts
		}
	}
	maps.Copy(out, m.fields)
	return out
}

// add stores a message, and tells the app. The bot's own messages come back to it too.
func (s *Server) add(c *conversation, m *message) {
	m.ts = s.newTimestamp()
	c.messages = append(c.messages, m)
	if !c.member {
		return
	}
	event := c.render(m, true)
	event["channel"], event["event_ts"] = c.id, m.ts
	if c.user == "" && strings.Contains(m.text, "<@"+BotID+">") && slices.Contains(s.scopes, "app_mentions:read") {
		mention := maps.Clone(event)
		mention["type"] = "app_mention"
		if len(m.files) > 0 {
			mention["files"] = []object{{"id": m.files[0].id}} // Its type promises no more.
		}
		s.announce(mention)
	}
	scope := "channels:history"
	event["channel_type"] = "channel"
	if c.user != "" {
		scope, event["channel_type"] = "im:history", "im"
	}
	if len(m.files) > 0 {
		event["subtype"] = "file_share"
	}
	if slices.Contains(s.scopes, scope) {
		s.announce(event)
	}
}

func (s *Server) announce(event object) {
	s.push("events_api", object{
		"type": "event_callback", "team_id": teamID, "api_app_id": "A0VIGIL", "event_id": s.newID("Ev"),
		"event_time": s.clock.Unix(), "event": event,
	})
}

// Post is a user writing. It returns the message's timestamp.
func (s *Server) Post(post Message) string {
	defer s.mu.Change()()
	m := &message{user: post.From, thread: post.Thread, text: post.Text, fields: post.Fields}
	for _, f := range post.Files {
		m.files = append(m.files, s.addFile(f))
	}
	s.add(s.conversationOf(cmp.Or(post.Chat, post.From)), m)
	return m.ts
}

// Invite adds the bot to a channel.
func (s *Server) Invite(channel string) {
	defer s.mu.Change()()
	c := s.channels[channel]
	c.member = true
	s.add(c, &message{user: BotID, text: "has joined the channel", fields: object{"subtype": "channel_join"}})
}

// Delete is somebody deleting a message.
func (s *Server) Delete(ts string) {
	defer s.mu.Change()()
	for _, c := range s.channels {
		c.messages = slices.DeleteFunc(c.messages, func(m *message) bool { return m.ts == ts })
	}
}

// Deactivate closes a user's account.
func (s *Server) Deactivate(user string) {
	defer s.mu.Change()()
	s.disabled[user] = true
}

// Slash is a user typing "/vigil" and a text. Chat may also be the id of a chat between two users.
func (s *Server) Slash(m Message) {
	defer s.mu.Change()()
	channel := m.Chat
	if channel == "" {
		channel = s.conversationWith(m.From).id
	}
	s.push("slash_commands", object{
		"command": "/vigil", "text": m.Text, "team_id": teamID, "channel_id": channel, "user_id": m.From,
		"user_name": strings.ToLower(m.From), "api_app_id": "A0VIGIL", "is_enterprise_install": "false",
		"trigger_id": s.newID("1."), "response_url": s.URL + "/commands/unused",
	})
}

// Press is a user pressing the button with a value, under the message with a timestamp.
func (s *Server) Press(user, ts, value string) {
	defer s.mu.Change()()
	for _, c := range s.channels {
		m := c.find(ts)
		if m == nil || !slices.ContainsFunc(m.content.buttons, func(b Button) bool { return b.Data == value }) {
			continue
		}
		s.push("interactive", object{
			"type": "block_actions", "team": object{"id": teamID}, "channel": object{"id": c.id},
			"user":      object{"id": user, "name": strings.ToLower(user), "team_id": teamID},
			"container": object{"type": "message", "message_ts": ts, "channel_id": c.id},
			"message":   c.render(m, true), "trigger_id": s.newID("1."),
			"actions": []object{{"type": "button", "block_id": "b", "action_id": "0", "value": value}},
		})
		return
	}
	s.t.Errorf("message %s has no button %s", ts, value)
}

package fakeslack

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"unicode/utf8"
)

// Sent is a message of the bot's, as its reader sees it now.
type Sent struct {
	// ID is its timestamp. Chat is a channel's id, or in a private chat the user's.
	ID, Chat, Thread string
	// Text leaves out a mention at its start, which names ReplyTo.
	Text, ReplyTo string
	Links         []string
	Buttons       []Button
	File          *File
}

// Effects is what the bot's messages have caused.
type Effects struct {
	// Pinged lists the users and groups that were notified, and Visited the links that Slack opened for a preview.
	Pinged, Visited []string
	// Ephemeral lists what was shown to one user alone: messages, and the answers to slash commands.
	Ephemeral []string
}

// Effects returns what has happened so far.
func (s *Server) Effects() Effects {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.effects
}

// Sent lists the bot's messages, oldest first.
func (s *Server) Sent() (all []Sent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.channels {
		for _, m := range c.messages {
			if m.user != BotID || m.fields != nil {
				continue
			}
			sent := Sent{
				ID: m.ts, Chat: cmp.Or(c.user, c.id), Thread: m.thread,
				Text: m.content.text, ReplyTo: m.content.replyTo, Links: m.content.links, Buttons: m.content.buttons,
			}
			if len(m.files) > 0 {
				sent.File = &m.files[0].File
			}
			all = append(all, sent)
		}
	}
	slices.SortFunc(all, func(a, b Sent) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

type metadata struct {
	EventType    string `json:"event_type"`
	EventPayload object `json:"event_payload"`
}

var eventType = regexp.MustCompile(`^[\w-]+$`)

func (s *Server) cause(c content, unfurls bool) {
	s.effects.Pinged = append(s.effects.Pinged, c.pings...)
	if unfurls {
		s.effects.Visited = append(s.effects.Visited, c.links...)
	}
}

// threadOf gives where a message lands. Slack puts it in the channel if it does not know the thread.
func (c *conversation) threadOf(ts string) string {
	if parent := c.find(ts); parent != nil {
		return cmp.Or(parent.thread, parent.ts)
	}
	return ""
}

func (s *Server) postMessage(args url.Values) (object, failure) {
	c, code := s.joined(args.Get("channel"))
	if code != "" {
		return nil, code
	}
	m := &message{user: BotID, thread: c.threadOf(args.Get("thread_ts")), text: args.Get("text")}
	if m.content, code = readContent(args); code != "" {
		return nil, code
	}
	if args.Has("metadata") {
		if !decodeStrictly(args.Get("metadata"), &m.metadata) || !eventType.MatchString(m.metadata.EventType) {
			return nil, "invalid_metadata_format"
		}
	}
	s.cause(m.content, !isFalse(args.Get("unfurl_links")) || !isFalse(args.Get("unfurl_media")))
	s.add(c, m)
	return object{"channel": c.id, "ts": m.ts, "message": c.render(m, true)}, ""
}

func (s *Server) postEphemeral(args url.Values) (object, failure) {
	if _, code := s.joined(args.Get("channel")); code != "" {
		return nil, code
	}
	shown, code := readContent(args)
	if code != "" {
		return nil, code
	}
	s.effects.Ephemeral = append(s.effects.Ephemeral, shown.text)
	return object{"message_ts": s.newTimestamp()}, ""
}

// own finds a message that the bot may change.
func (s *Server) own(args url.Values, otherwise failure) (*conversation, *message, failure) {
	c, code := s.joined(args.Get("channel"))
	if code != "" {
		return nil, nil, code
	}
	m := c.find(args.Get("ts"))
	switch {
	case m == nil:
		return nil, nil, "message_not_found"
	case m.user != BotID:
		return nil, nil, otherwise
	}
	return c, m, ""
}

// update assumes the worst of what Slack's manual leaves open: it visits an edit's links.
func (s *Server) update(args url.Values) (object, failure) {
	c, m, code := s.own(args, "cant_update_message")
	if code != "" {
		return nil, code
	}
	if utf8.RuneCountInString(args.Get("text")) > 4000 {
		return nil, "msg_too_long"
	}
	edited, code := readContent(args)
	if code != "" {
		return nil, code
	}
	m.content, m.text = edited, args.Get("text")
	s.cause(edited, true)
	s.announce(object{
		"type": "message", "subtype": "message_changed", "hidden": true, "channel": c.id, "ts": s.newTimestamp(),
		"message": c.render(m, true),
	})
	return object{"channel": c.id, "ts": m.ts, "text": m.text}, ""
}

func (s *Server) deleteMessage(args url.Values) (object, failure) {
	c, m, code := s.own(args, "cant_delete_message")
	if code != "" {
		return nil, code
	}
	c.messages = slices.DeleteFunc(c.messages, func(other *message) bool { return other == m })
	return object{"channel": c.id, "ts": m.ts}, ""
}

// showReceipt takes the payload of an acknowledgement.
func (s *Server) showReceipt(payload json.RawMessage) {
	var receipt struct{ Text string }
	if json.Unmarshal(payload, &receipt) == nil && receipt.Text != "" {
		shown, _ := readContent(url.Values{"text": {receipt.Text}})
		s.effects.Ephemeral = append(s.effects.Ephemeral, shown.text)
		s.cause(shown, false)
	}
}

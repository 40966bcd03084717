package fakediscord

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"
)

const (
	flagSilent = 1 << 12
	flagVoice  = 1 << 13
)

// Sent is a message of the bot's as its reader sees it now.
type Sent struct {
	ID string
	// Chat is the user's id in a direct message, and the parent channel's in a thread.
	Chat, Thread string
	Text         string
	Buttons      []Button
	File         *File
	Edits        int
	// Pings says that the message or an edit of it notified somebody by a mention.
	Pings bool
	// ReplyTo is the id of the message that it answers, and PingsAsker says that it mentions that one's author.
	ReplyTo    string
	PingsAsker bool
	// Silent says that it made no notification.
	Silent bool
	// Voice says that it is a voice message.
	Voice bool
}

// Button is a choice under a message.
type Button struct {
	Label string `json:"label"`
	Data  string `json:"custom_id"`
}

// payload is the body of a new or edited message. What is nil was left out.
type payload struct {
	Content         *string `json:"content"`
	Nonce           string  `json:"nonce"`
	EnforceNonce    bool    `json:"enforce_nonce"`
	AllowedMentions struct {
		Parse       []string `json:"parse"`
		RepliedUser bool     `json:"replied_user"`
	} `json:"allowed_mentions"`
	Flags     int `json:"flags"`
	Reference struct {
		ID            string `json:"message_id"`
		FailIfMissing *bool  `json:"fail_if_not_exists"`
	} `json:"message_reference"`
	Attachments []struct {
		Seconds  *float64 `json:"duration_secs"`
		Waveform []byte   `json:"waveform"`
	} `json:"attachments"`
	Rows []struct {
		Type    int `json:"type"`
		Buttons []struct {
			Button
			Type  int `json:"type"`
			Style int `json:"style"`
		} `json:"components"`
	} `json:"components"`
}

func length(text string) int { return len(utf16.Encode([]rune(text))) }

func within(text string, limit int) bool { return text != "" && length(text) <= limit }

// apply sets what p holds on m, or leaves m alone and says why not.
func (p payload) apply(m *message) *Fault {
	next := *m
	if p.Content != nil {
		next.Text = strings.TrimSpace(*p.Content)
	}
	valid := length(next.Text) <= 2000 && len(p.Nonce) <= 25 && len(p.Rows) <= 5
	if p.Rows != nil {
		next.buttons = nil
	}
	for _, row := range p.Rows {
		valid = valid && row.Type == 1 && len(row.Buttons) >= 1 && len(row.Buttons) <= 5
		for _, b := range row.Buttons {
			repeated := slices.ContainsFunc(next.buttons, func(other Button) bool { return other.Data == b.Data })
			valid = valid && b.Type == 2 && b.Style >= 1 && b.Style <= 4 && within(b.Label, 80) &&
				within(b.Data, 100) && !repeated
			next.buttons = append(next.buttons, b.Button)
		}
	}
	if !valid {
		return invalidBody()
	}
	if next.Text == "" && len(next.Files) == 0 && len(next.buttons) == 0 {
		return refuse(http.StatusBadRequest, 50006, "Cannot send an empty message")
	}
	allowed := p.AllowedMentions.Parse == nil || len(p.AllowedMentions.Parse) > 0
	next.pings = next.pings || allowed && (broadcasts(next.Text) || strings.Contains(next.Text, "<@"))
	*m = next
	return nil
}

func (p payload) checkVoice(files []File) *Fault {
	switch {
	case p.Content != nil || len(p.Rows) > 0:
		return refuse(http.StatusBadRequest, 50159, "Voice messages do not support additional content")
	case len(files) != 1 || !strings.HasPrefix(files[0].MIME, "audio/"):
		return refuse(http.StatusBadRequest, 50160, "Voice messages must have a single audio attachment")
	case len(p.Attachments) != 1 || p.Attachments[0].Seconds == nil || len(p.Attachments[0].Waveform) == 0:
		return refuse(http.StatusBadRequest, 50161, "Voice messages must have supporting metadata")
	}
	return nil
}

// readPayload reads JSON, or a form with payload_json and files.
func readPayload(r *http.Request) (p payload, files []File, fault *Fault) {
	form, err := r.MultipartReader()
	if err != nil {
		if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&p) != nil {
			return p, nil, invalidBody()
		}
		return p, nil, nil
	}
	for {
		part, err := form.NextPart()
		if err == io.EOF {
			return p, files, nil
		} else if err != nil {
			return p, nil, invalidBody()
		}
		switch data, err := io.ReadAll(part); {
		case err == nil && part.FormName() == fmt.Sprintf("files[%d]", len(files)) && part.FileName() != "":
			files = append(files, File{part.FileName(), part.Header.Get("Content-Type"), data})
		case err != nil || part.FormName() != "payload_json" || json.Unmarshal(data, &p) != nil:
			return p, nil, invalidBody()
		}
	}
}

func (s *Server) send(r *http.Request, c *channel) any {
	p, files, fault := readPayload(r)
	m := &message{Message: Message{From: BotID, Files: files}, in: c, nonce: p.Nonce, silent: p.Flags&flagSilent != 0}
	m.Voice = p.Flags&flagVoice != 0
	if fault == nil && m.Voice {
		fault = p.checkVoice(files)
	}
	if fault == nil {
		fault = p.apply(m)
	}
	switch {
	case fault != nil:
		return fault
	case slices.ContainsFunc(files, func(f File) bool { return len(f.Data) > s.uploadLimit }):
		return refuse(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
	case c.kind == categoryChannel:
		return refuse(http.StatusBadRequest, 50008, "Cannot send messages in a non-text channel")
	case s.blocked[c.user]:
		return refuse(http.StatusForbidden, 50007, "Cannot send messages to this user")
	}
	for _, earlier := range s.messages {
		if p.EnforceNonce && p.Nonce != "" && earlier.nonce == p.Nonce {
			return s.messageJSON(earlier)
		}
	}
	if question := s.find(p.Reference.ID); question != nil && question.in == c {
		m.ReplyTo, m.pingsAsker = question.id, p.AllowedMentions.RepliedUser
	} else if fail := p.Reference.FailIfMissing; p.Reference.ID != "" && (fail == nil || *fail) {
		return invalidBody()
	}
	if !m.silent {
		s.notifications = append(s.notifications, m.Text)
	}
	s.add(m)
	return s.messageJSON(m)
}

// Boost raises the size of the largest file that the bot may send.
func (s *Server) Boost(limit int) {
	defer s.mu.Change()()
	s.uploadLimit = limit
}

func (s *Server) edit(r *http.Request, m *message) any {
	if m.From != BotID {
		return refuse(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
	}
	p, _, fault := readPayload(r)
	if fault == nil {
		fault = p.apply(m)
	}
	if fault != nil {
		return fault
	}
	m.edits++
	return s.messageJSON(m)
}

func (s *Server) deleteOwn(_ *http.Request, m *message) any {
	if m.From != BotID {
		return refuse(http.StatusForbidden, 50013, "Missing Permissions")
	}
	s.remove(m.id)
	return nil
}

func (s *Server) startTyping(_ *http.Request, c *channel) any {
	s.typing = append(s.typing, c.address())
	return nil
}

func (c *channel) address() Sent {
	switch c.kind {
	case dmChannel:
		return Sent{Chat: c.user}
	case threadChannel:
		return Sent{Chat: c.parent, Thread: c.id}
	}
	return Sent{Chat: c.id}
}

// Sent lists the bot's messages in order, with edits applied and without those it deleted.
func (s *Server) Sent() (all []Sent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.messages {
		if m.From != BotID {
			continue
		}
		sent := m.in.address()
		sent.ID, sent.Text, sent.Buttons, sent.Edits, sent.Pings = m.id, m.Text, m.buttons, m.edits, m.pings
		sent.ReplyTo, sent.PingsAsker, sent.Silent = m.ReplyTo, m.pingsAsker, m.silent
		sent.Voice = m.Voice
		if len(m.Files) > 0 {
			sent.File = &m.Files[0]
		}
		all = append(all, sent)
	}
	return all
}

// Notifications lists what a phone has shown: the first text of each message that was not silent.
// An edit shows nothing.
func (s *Server) Notifications() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notifications)
}

// Typing lists the chat and thread of every typing action.
func (s *Server) Typing() []Sent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.typing)
}

// WaitSent waits until there are at least n messages, and returns them all.
func (s *Server) WaitSent(n int) (sent []Sent) {
	s.t.Helper()
	s.Wait(fmt.Sprint(n, " messages"), func() bool {
		sent = s.Sent()
		return len(sent) >= n
	})
	return sent
}

// WaitText waits for a message that contains text.
func (s *Server) WaitText(text string) (found Sent) {
	s.t.Helper()
	s.Wait(fmt.Sprintf("a message with %q", text), func() bool {
		return slices.ContainsFunc(s.Sent(), func(m Sent) bool {
			found = m
			return strings.Contains(m.Text, text)
		})
	})
	return found
}

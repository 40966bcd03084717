package faketelegram

import (
	"bytes"
	"encoding/json"
	"image"
	_ "image/jpeg" // the formats of a photo
	_ "image/png"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Sent is a message of the bot's as its reader sees it now.
type Sent struct {
	ID           int
	Chat, Thread int64
	// Text has no markup. Raw is what the bot sent.
	Text, Raw string
	Buttons   []Button
	File      *File
	// Silent messages make no sound, and neither does any edit.
	Silent bool
	// ReplyTo is the id of the message that this one is shown as a reply to.
	ReplyTo int
	// Links lists the addresses that a tap on the text can reach.
	Links []string
	// Rows holds the cells of a rich message's tables.
	Rows [][]string
}

// Button is a choice under a message.
type Button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

func (m Sent) object() object {
	body := envelope(m.ID, BotID, m.Chat, m.Thread)
	body["text"] = m.Text
	if len(m.Buttons) > 0 {
		body["reply_markup"] = object{"inline_keyboard": [][]Button{m.Buttons}}
	}
	return body
}

func list[T any](s *Server, items *[]T) []T {
	return read(s, func() []T { return slices.Clone(*items) })
}

// Sent lists the bot's messages in order, with edits applied and without those it deleted.
func (s *Server) Sent() []Sent { return list(s, &s.sent) }

// Locked reports whether a chat's send button is out of use, as it is on Android while a draft is up:
// for 30 seconds, or until the bot's next message.
func (s *Server) Locked(chat int64) bool {
	return read(s, func() bool { return time.Now().Before(s.locked[chat]) })
}

// EnforceRates has a group take 20 sends and edits in a minute, whatever their topic, and answers 429 to more.
func (s *Server) EnforceRates() { s.change(func() { s.recent = map[int64][]time.Time{} }) }

func (s *Server) checkRate(chat int64) *Fault {
	if s.recent == nil || chat > 0 {
		return nil
	}
	recent := slices.DeleteFunc(s.recent[chat], func(at time.Time) bool { return time.Since(at) >= time.Minute })
	s.recent[chat] = recent
	if len(recent) >= 20 {
		return &Fault{Status: http.StatusTooManyRequests, RetryAfter: 60 - int(time.Since(recent[0]).Seconds())}
	}
	s.recent[chat] = append(recent, time.Now())
	return nil
}

// Typing lists the chat and thread of every typing action.
func (s *Server) Typing() []Sent { return list(s, &s.typing) }

// Answers lists what the bot answered to presses.
func (s *Server) Answers() []string { return list(s, &s.answers) }

// Menu lists the names of the bot's commands.
func (s *Server) Menu() []string { return list(s, &s.menu) }

// WaitSent waits until there are at least n messages, and returns them all.
func (s *Server) WaitSent(n int) (sent []Sent) {
	s.t.Helper()
	s.Wait("more messages", func() bool {
		sent = s.Sent()
		return len(sent) >= n
	})
	return sent
}

// WaitText waits for a message that contains text.
func (s *Server) WaitText(text string) (found Sent) {
	s.t.Helper()
	s.Wait("a message with "+text, func() bool {
		return slices.ContainsFunc(s.Sent(), func(m Sent) bool {
			found = m
			return strings.Contains(m.Text, text)
		})
	})
	return found
}

// Delete removes a message, as a user may.
func (s *Server) Delete(id int) {
	s.change(func() {
		s.sent = slices.DeleteFunc(s.sent, func(m Sent) bool { return m.ID == id })
		delete(s.posted, id)
	})
}

// answer serves every method but getUpdates, under the lock.
func (s *Server) answer(call Call) (any, *Fault) {
	switch call.Method {
	case "getMe":
		return person(BotID), nil
	case "getFile":
		return s.getFile(call.Params["file_id"])
	case "setMyCommands":
		return true, s.setMenu(call.Params["commands"])
	case "answerCallbackQuery":
		if utf8.RuneCountInString(call.Params["text"]) > 200 {
			return nil, badRequest("MESSAGE_TOO_LONG")
		}
		s.answers = append(s.answers, call.Params["text"])
		return true, nil
	case "sendMessage", "sendRichMessage", "sendPhoto", "sendDocument", "sendVoice", "sendMessageDraft",
		"sendChatAction":
		return s.send(call)
	case "editMessageText", "editMessageReplyMarkup", "deleteMessage":
		return s.edit(call)
	}
	return nil, &Fault{Status: http.StatusNotFound}
}

func (s *Server) setMenu(encoded string) *Fault {
	var commands []struct{ Command, Description string }
	if json.Unmarshal([]byte(encoded), &commands) != nil {
		return badRequest("can't parse commands JSON object")
	}
	var menu []string
	for _, c := range commands {
		if c.Command == "" || len(c.Command) > 32 ||
			strings.Trim(c.Command, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return badRequest("BOT_COMMAND_INVALID")
		}
		if c.Description == "" || utf8.RuneCountInString(c.Description) > 256 {
			return badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
		menu = append(menu, c.Command)
	}
	s.menu = menu
	return nil
}

// compose checks what all sends and edits have in common.
func (s *Server) compose(call Call) (Sent, *Fault) {
	m := Sent{
		Chat: call.number("chat_id"), Thread: call.number("message_thread_id"), Raw: call.Params["text"],
		File: call.file,
	}
	switch {
	case m.Chat == 0:
		return m, badRequest("chat not found")
	case s.blocked[m.Chat]:
		return m, &Fault{Status: http.StatusForbidden, Description: "Forbidden: bot was blocked by the user"}
	case s.supergroups[m.Chat] != 0:
		fault := badRequest("group chat was upgraded to a supergroup chat")
		fault.migrateTo = s.supergroups[m.Chat]
		return m, fault
	case m.Thread == 1 || m.Thread != 0 && !s.topics[[2]int64{m.Chat, m.Thread}]:
		return m, badRequest("message thread not found")
	}
	if encoded, ok := call.Params["reply_markup"]; ok {
		var keyboard struct {
			Rows [][]Button `json:"inline_keyboard"`
		}
		if json.Unmarshal([]byte(encoded), &keyboard) != nil || keyboard.Rows == nil {
			return m, badRequest("can't parse reply keyboard markup JSON object")
		}
		m.Buttons = slices.Concat(keyboard.Rows...)
	}
	if slices.ContainsFunc(m.Buttons, func(b Button) bool { return b.Data == "" || len(b.Data) > 64 }) {
		return m, badRequest("BUTTON_DATA_INVALID")
	}
	if call.Method == "sendMessage" || call.Method == "editMessageText" ||
		call.Method == "sendMessageDraft" && m.Raw != "" {
		var err error
		if m.Text, err = Visible(m.Raw, call.Params["parse_mode"]); err != nil {
			return m, badRequest(err.Error())
		}
		m.Links = links(m.Raw)
	}
	if call.Method == "sendRichMessage" {
		if err := m.readRich(call.Params["rich_message"]); err != nil {
			return m, badRequest(err.Error())
		}
	}
	m.Silent = call.Params["disable_notification"] == "true"
	if encoded, ok := call.Params["reply_parameters"]; ok {
		var reply struct {
			ID       int  `json:"message_id"`
			Optional bool `json:"allow_sending_without_reply"`
		}
		switch err := json.Unmarshal([]byte(encoded), &reply); {
		case err == nil && s.posted[reply.ID] == m.Chat:
			m.ReplyTo = reply.ID
		case !reply.Optional:
			return m, badRequest("message to be replied not found")
		}
	}
	if call.Method == "sendChatAction" || call.Method == "deleteMessage" {
		return m, nil
	}
	return m, s.checkRate(m.Chat)
}

func (s *Server) send(call Call) (any, *Fault) {
	m, fault := s.compose(call)
	if fault != nil {
		return nil, fault
	}
	switch call.Method {
	case "sendChatAction":
		s.typing = append(s.typing, m)
		return true, nil
	case "sendMessageDraft":
		if m.Chat < 0 || call.number("draft_id") == 0 {
			return nil, badRequest("TEXTDRAFT_PEER_INVALID")
		}
		s.locked[m.Chat] = time.Now().Add(30 * time.Second)
		return true, nil
	case "sendPhoto", "sendDocument", "sendVoice":
		if fault := checkFile(m.File); fault != nil {
			return nil, fault
		}
	}
	s.lastMessage++
	m.ID = s.lastMessage
	s.sent = append(s.sent, m)
	delete(s.locked, m.Chat)
	return m.object(), nil
}

func checkFile(file *File) *Fault {
	switch {
	case file == nil || len(file.Data) == 0:
		return badRequest("file must be non-empty")
	case len(file.Data) > 50<<20:
		return &Fault{Status: http.StatusRequestEntityTooLarge}
	case !file.Photo:
		return nil
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(file.Data))
	if err != nil || len(file.Data) > 10<<20 {
		return badRequest("IMAGE_PROCESS_FAILED")
	}
	if size.Width+size.Height > 10000 || max(size.Width, size.Height) > 20*min(size.Width, size.Height) {
		return badRequest("PHOTO_INVALID_DIMENSIONS")
	}
	return nil
}

func (s *Server) edit(call Call) (any, *Fault) {
	next, fault := s.compose(call)
	if fault != nil {
		return nil, fault
	}
	i := slices.IndexFunc(s.sent, func(m Sent) bool {
		return m.Chat == next.Chat && int64(m.ID) == call.number("message_id")
	})
	switch {
	case call.Method == "deleteMessage" && i < 0:
		return nil, badRequest("message to delete not found")
	case call.Method == "deleteMessage":
		s.sent = slices.Delete(s.sent, i, i+1)
		return true, nil
	case i < 0:
		return nil, badRequest("message to edit not found")
	}
	m := &s.sent[i]
	if call.Method == "editMessageReplyMarkup" {
		next.Text, next.Raw, next.Links = m.Text, m.Raw, m.Links
	}
	if next.Raw == m.Raw && slices.Equal(next.Buttons, m.Buttons) {
		return nil, badRequest("message is not modified")
	}
	m.Text, m.Raw, m.Links, m.Buttons = next.Text, next.Raw, next.Links, next.Buttons
	return m.object(), nil
}

package matrix

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/synapse"
	"github.com/vigil/vigil/pkg/chat"
)

func TestContract(t *testing.T) {
	server := synapse.Start(t)
	chattest.Run(t, func(t *testing.T) chattest.Platform {
		s := &stage{world: newWorld(t, server), otherBot: server.Person(t, "other")}
		s.direct, s.group = s.ann.Create(canEncrypt, s.bot), s.ann.Create(canEncrypt, s.bot, s.otherBot.ID)
		for _, room := range []string{s.direct, s.group} {
			server.As(t, s.bot, http.MethodPost, "join/"+room, object{}, nil)
		}
		s.root = s.ann.Say(s.group, "a thread")
		return chattest.Platform{
			Token: synapse.Password, WrongToken: "wrong-horse-battery", TokenKey: "password",
			BotName: s.bot[1:], Mention: s.bot, Private: s.private(), Group: s.address(s.group, ""),
			Thread: s.address(s.group, s.root), TypesInWholeChat: true,
			Open: s.openForContract, Post: s.post, Press: s.press, FailSend: s.failSend,
			Shown: s.shownToAnn, Answers: s.answers, Typing: s.typing, Wait: s.wait,
			Command: func(in chat.Address, text string) { s.post(chattest.Post{In: in, Text: "!" + text[1:]}) },
			Delete:  func(m chattest.Shown) { s.ann.Do("redact", object{"room": s.room(m.In), "event": m.ID}, nil) },
			Block:   s.leave,
		}
	})
}

// stage is a world in which the bot has joined a direct chat, and a group with a thread.
type stage struct {
	*world
	otherBot            *synapse.Person
	direct, group, root string
}

func (s *stage) openForContract(password string, memory chat.Memory) (chat.Channel, error) {
	if strings.TrimSpace(password) != synapse.Password { // A device that is signed in needs no password.
		return s.openWith(password, s.TempDir(), memory), nil
	}
	return s.openWith(password, s.folder, memory), nil
}

func (s *stage) leave() { s.ann.Do("leave", object{"room": s.direct}, nil) }

func (s *stage) address(room, thread string) chat.Address {
	if room == s.direct {
		room = s.ann.ID
	}
	return chat.Address{Channel: channelName, Chat: room, Thread: thread}
}

func (s *stage) room(in chat.Address) string {
	if in.Chat == s.ann.ID {
		return s.direct
	}
	return in.Chat
}

func (s *stage) post(post chattest.Post) {
	content, relation := object{"msgtype": "m.text", "body": post.Text}, object{}
	if post.In.Thread != "" {
		relation = object{
			"rel_type": "m.thread", "event_id": post.In.Thread, "is_falling_back": post.ReplyTo == nil,
			"m.in_reply_to": object{"event_id": post.In.Thread},
		}
	}
	if post.ReplyTo != nil {
		relation["m.in_reply_to"] = object{"event_id": post.ReplyTo.ID}
	}
	if len(relation) > 0 {
		content["m.relates_to"] = relation
	}
	if post.File != nil {
		types := map[chat.AttachmentKind]string{chat.Photo: "m.image", chat.Voice: "m.audio"}
		content["msgtype"], content["filename"] = cmp.Or(types[post.Kind], "m.file"), "file"
	}
	author := s.ann
	if post.ByBot {
		author, content["msgtype"] = s.otherBot, "m.notice"
	}
	author.Send(s.room(post.In), content, post.File)
}

func (s *stage) press(under chattest.Shown, data string) {
	choice := slices.IndexFunc(under.Buttons, func(b chat.Button) bool { return b.Data == data })
	s.ann.React(s.room(under.In), under.ID, keycaps[choice])
}

func (s *stage) failSend(status int) {
	intercept := func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "/send/") {
			return false
		}
		s.front.intercept.Store(nil)
		w.WriteHeader(status)
		if status == http.StatusTooManyRequests {
			fmt.Fprint(w, `{"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 7000}`)
		} else {
			fmt.Fprint(w, "<html>", synapse.Password)
		}
		return true
	}
	s.front.intercept.Store(&intercept)
}

// isAnswer tells the answer to a press from a preview, which is a notice too.
func isAnswer(m synapse.Event) bool {
	return strings.HasPrefix(m.Content.Body, "pressed ") || strings.HasPrefix(m.Content.Body, "That did not work")
}

func (s *stage) answers() (all []string) {
	for _, m := range s.ann.Messages(s.bot) {
		if isAnswer(m) {
			all = append(all, m.Content.Body)
		}
	}
	return all
}

func (s *stage) shownToAnn() (all []chattest.Shown) {
	for _, m := range slices.DeleteFunc(s.ann.Messages(s.bot), isAnswer) {
		if m.Decrypted != canEncrypt {
			s.Errorf("a message came as %+v", m)
		}
		relation := m.Content.Relation
		shown := chattest.Shown{ID: m.ID, In: s.address(m.Room, relation.Event)}
		shown.Silent = m.Content.MsgType == "m.notice"
		text, _, _ := strings.Cut(m.Content.Body, "React or reply with: ")
		shown.Text = strings.TrimSuffix(text, "\n\n")
		if !relation.FallingBack {
			shown.ReplyTo = relation.Reply.Event
		}
		buttons, _ := json.Marshal(m.Content.Raw["vigil.buttons"])
		s.check(json.Unmarshal(buttons, &shown.Buttons))
		if m.Content.Raw["filename"] != nil {
			shown.File = &chat.File{Name: m.Content.Body, Data: s.ann.Download(m)}
		}
		all = append(all, shown)
	}
	return all
}

func (s *stage) typing() (all []chat.Address) {
	var rooms []string
	s.ann.Do("typed", object{}, &rooms)
	for _, room := range rooms {
		all = append(all, s.address(room, ""))
	}
	return all
}

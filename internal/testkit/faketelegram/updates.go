package faketelegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type update struct {
	id   int64
	body object
}

// Message is something that a person writes.
type Message struct {
	From int64
	// Chat is a group's negative id. Zero means the private chat with From.
	Chat int64
	// Topic is a forum topic's id, which this message brings into being.
	Topic int64
	// Text is the caption if there is a file.
	Text string
	// ReplyTo is a message of the bot's that this one answers.
	ReplyTo *Sent
	Album   string
	// At most one of the files may be set.
	Photo, Document, Voice *File
	// Fields are set on the Bot API's message last, for whatever else it should hold.
	Fields map[string]any
}

// File is an attachment in either direction.
type File struct {
	Name, MIME string
	Data       []byte
	// Photo and Voice say that the bot sent it as a photo, or as a voice note.
	Photo, Voice bool
}

// Say queues a private message.
func (s *Server) Say(user int64, text string) { s.Post(Message{From: user, Text: text}) }

// Post queues messages together, so that one poll gets them all.
func (s *Server) Post(messages ...Message) {
	s.change(func() {
		for _, m := range messages {
			s.push("message", s.message(m))
		}
	})
}

// Push queues any update, such as an "edited_message".
func (s *Server) Push(kind string, value any) { s.change(func() { s.push(kind, value) }) }

// Press queues a user's press of the button with the given data under a message.
func (s *Server) Press(user int64, under Sent, data string) {
	s.change(func() {
		s.push("callback_query", object{
			"id": fmt.Sprint("press", len(s.history)), "from": person(user), "message": under.object(),
			"data": data,
		})
	})
}

// Redeliver serves every update so far once more, whatever has been acknowledged.
func (s *Server) Redeliver() {
	s.change(func() { s.queue, s.redelivering = slices.Clone(s.history), true })
}

// Pending counts the updates that have not been acknowledged.
func (s *Server) Pending() int { return read(s, func() int { return len(s.queue) }) }

// Overlaps counts the polls that were ended by another.
func (s *Server) Overlaps() int { return read(s, func() int { return s.overlaps }) }

// Migrate turns a group into a supergroup, and queues the two messages that say so.
func (s *Server) Migrate(user, from, to int64) {
	s.change(func() { s.supergroups[from] = to })
	s.Post(Message{From: user, Chat: from, Fields: object{"migrate_to_chat_id": to}},
		Message{From: user, Chat: to, Fields: object{"migrate_from_chat_id": from}})
}

// DeleteTopic makes sends to a topic fail.
func (s *Server) DeleteTopic(chat, topic int64) {
	s.change(func() { delete(s.topics, [2]int64{chat, topic}) })
}

// Block makes a user block the bot.
func (s *Server) Block(user int64) { s.change(func() { s.blocked[user] = true }) }

// Unblock undoes Block.
func (s *Server) Unblock(user int64) { s.change(func() { delete(s.blocked, user) }) }

// SelfHost makes this a Bot API server started with --local, which keeps files in a directory and serves none.
func (s *Server) SelfHost(directory string) { s.change(func() { s.directory = directory }) }

func (s *Server) push(kind string, value any) {
	id := int64(len(s.history) + 1)
	u := update{id, object{"update_id": id, kind: value}}
	s.history, s.queue = append(s.history, u), append(s.queue, u)
}

func person(id int64) object {
	if id == BotID {
		return object{"id": id, "is_bot": true, "first_name": "Vigil", "username": BotName}
	}
	return object{"id": id, "is_bot": false, "first_name": fmt.Sprint("User ", id)}
}

// envelope is a message without content.
func envelope(id int, from, chat, topic int64) object {
	m := object{
		"message_id": id, "date": time.Now().Unix(), "from": person(from),
		"chat": object{"id": chat, "type": "private"},
	}
	if chat < 0 {
		m["chat"] = object{"id": chat, "type": "supergroup"}
	}
	if topic != 0 {
		m["message_thread_id"], m["is_topic_message"] = topic, true
	}
	return m
}

func (s *Server) message(m Message) object {
	s.lastMessage++
	chat := cmp.Or(m.Chat, m.From)
	s.posted[s.lastMessage] = chat
	body := envelope(s.lastMessage, m.From, chat, m.Topic)
	if m.Topic != 0 {
		s.topics[[2]int64{chat, m.Topic}] = true
		opening := envelope(int(m.Topic), BotID, chat, m.Topic)
		opening["forum_topic_created"] = object{"name": "Topic"}
		body["reply_to_message"] = opening
	}
	if m.ReplyTo != nil {
		body["reply_to_message"] = m.ReplyTo.object()
		body["message_thread_id"] = cmp.Or(m.Topic, int64(m.ReplyTo.ID))
	}
	textField := "caption"
	switch {
	case m.Photo != nil:
		body["photo"] = []object{s.store(&File{Data: []byte("thumbnail")}, 90), s.store(m.Photo, 1280)}
	case m.Document != nil:
		body["document"] = s.store(m.Document, 0)
	case m.Voice != nil:
		body["voice"] = s.store(m.Voice, 0)
	default:
		textField = "text"
	}
	if m.Text != "" {
		body[textField] = m.Text
	}
	if m.Album != "" {
		body["media_group_id"] = m.Album
	}
	maps.Copy(body, m.Fields)
	return body
}

func (s *Server) store(file *File, pixels int) object {
	id := fmt.Sprint("file", len(s.files))
	s.files[id] = file.Data
	return object{
		"file_id": id, "file_name": file.Name, "mime_type": file.MIME, "file_size": len(file.Data), "width": pixels,
		"height": pixels,
	}
}

func (s *Server) getFile(id string) (any, *Fault) {
	data, ok := s.files[id]
	if !ok {
		return nil, badRequest("invalid file_id")
	}
	if s.directory != "" {
		path := filepath.Join(s.directory, Token, "documents", id)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			s.t.Error(err)
		}
		return object{"file_id": id, "file_size": len(data), "file_path": path}, nil
	}
	if len(data) > 20<<20 {
		return nil, badRequest("file is too big")
	}
	return object{"file_id": id, "file_size": len(data), "file_path": "files/" + id}, nil
}

func (s *Server) download(path string) (any, *Fault) {
	if data, ok := s.files[strings.TrimPrefix(path, "files/")]; ok {
		return data, nil
	}
	return nil, &Fault{Status: http.StatusNotFound}
}

// poll holds the request until there is an update. As on Telegram, a newer poll ends an older one.
func (s *Server) poll(ctx context.Context, call Call) ([]object, *Fault) {
	var number int
	s.change(func() {
		s.polls++
		number = s.polls
		s.queue = slices.DeleteFunc(s.queue, func(u update) bool {
			return !s.redelivering && u.id < call.number("offset")
		})
	})
	timeout := time.After(time.Duration(min(call.number("timeout"), 50)) * time.Second)
	for {
		var fault *Fault
		batch := []object{}
		changed := read(s, func() <-chan struct{} {
			if s.polls != number && ctx.Err() == nil {
				s.overlaps++
				fault = &Fault{
					Status: http.StatusConflict,
					Description: "Conflict: terminated by other getUpdates request; " +
						"make sure that only one bot instance is running",
				}
			} else if ctx.Err() == nil {
				fault = s.takeFault("getUpdates")
				s.redelivering = s.redelivering && fault != nil
			}
			for _, u := range s.queue[:min(len(s.queue), 100)] {
				batch = append(batch, u.body)
			}
			return s.mu.Changed.Next()
		})
		if fault != nil || len(batch) > 0 {
			return batch, fault
		}
		select {
		case <-changed:
			continue
		case <-timeout:
		case <-ctx.Done():
		case <-s.stopped:
		}
		return batch, nil
	}
}

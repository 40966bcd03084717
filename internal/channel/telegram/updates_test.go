package telegram

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/faketelegram"
	"github.com/vigil/vigil/pkg/chat"
)

type (
	post   = faketelegram.Message
	fields = map[string]any
)

const me = "@" + faketelegram.BotName

func TestWhatReachesTheHost(t *testing.T) {
	b := newBench(t)
	b.listen()
	answer := &faketelegram.Sent{ID: 77, Chat: family, Text: "It is 5."}
	sam := fields{"id": 7, "first_name": "Sam"}
	pdf, pdfs := fields{"file_id": "d",
		"file_name": "a.pdf"}, []chat.Attachment{{Kind: chat.Document, Ref: "d", Name: "a.pdf", Quoted: true}}
	rich := json.RawMessage(`{"blocks": [
		{"type": "heading", "size": 2, "text": "Plan"},
		{"type": "paragraph", "text": ["See ", {"type": "url", "url": "https://e.test",
			"text": {"type": "bold", "text": "this"}}]},
		{"type": "list", "items": [{"label": "1.", "has_checkbox": true, "is_checked": true,
			"blocks": [{"type": "paragraph", "text": "eggs"}]}]},
		{"type": "table", "caption": "Prices", "cells": [[{"text": "a"}, {"text": "b"}], [{}, {"text": "2"}]]},
		{"type": "a kind of the future"},
		{"type": "details", "summary": "More", "blocks": [{"type": "mathematical_expression", "expression": "x^2"}]}]}`)
	const richAsText = "Plan\nSee this (https://e.test)\n1. [x] eggs\n| a | b |\n|  | 2 |\nPrices\nMore\nx^2"
	for name, c := range map[string]struct {
		post post
		want *chat.Incoming // nil if it is dropped
	}{
		"private":             {post{Text: " hi\n there"}, &chat.Incoming{Text: " hi\n there"}},
		"group chatter":       {post{Chat: family, Text: "hi @all"}, nil},
		"mention":             {post{Chat: family, Text: strings.ToUpper(me) + ", hi"}, &chat.Incoming{Text: "hi"}},
		"mention after emoji": {post{Chat: family, Text: "😀 ask " + me + " now"}, &chat.Incoming{Text: "😀 ask now"}},
		"mention by link": {
			post{
				Chat: family, Text: "Vigil hi",
				Fields: fields{
					"entities": []fields{
						{"type": "text_mention", "length": 5, "user": fields{"id": faketelegram.BotID}},
					},
				},
			},
			&chat.Incoming{Text: "Vigil hi"},
		},
		"longer name":  {post{Chat: family, Text: me + "2 hi"}, nil},
		"mail address": {post{Chat: family, Text: "pat" + me + ".test"}, nil},
		"command with our name": {
			post{Chat: family, Text: "/model" + me + " local"}, &chat.Incoming{Text: "/model local"},
		},
		"command after mention": {post{Chat: family, Text: me + " /new"}, &chat.Incoming{Text: "/new"}},
		"command on our menu":   {post{Chat: family, Text: "/status"}, &chat.Incoming{Text: "/status"}},
		"command not on it":     {post{Chat: family, Text: "/roll"}, nil},
		"another bot's command": {post{Chat: family, Text: "/status@other_bot", ReplyTo: answer}, nil},
		"forwarded command": {post{Text: "/new", Fields: fields{"forward_origin": fields{"type": "hidden_user"}}},
			&chat.Incoming{Forwarded: true, Text: "Forwarded message:\n/new"}},
		"forwarded from a person": {
			post{Text: "hi", Fields: fields{"forward_origin": fields{"type": "user", "sender_user": sam}}},
			&chat.Incoming{Forwarded: true, Text: "Forwarded message from Sam:\nhi"},
		},
		"forwarded from a name": {
			post{
				Text:   "hi",
				Fields: fields{"forward_origin": fields{"type": "hidden_user", "sender_user_name": "Kim\nLee"}},
			},
			&chat.Incoming{Forwarded: true, Text: "Forwarded message from Kim Lee:\nhi"},
		},
		"forwarded file": {
			post{
				Fields: fields{
					"document": pdf, "forward_origin": fields{"type": "channel", "chat": fields{"title": "News"}},
				},
			},
			&chat.Incoming{Forwarded: true, Text: "Forwarded message from News:", Attachments: pdfs},
		},
		"reply to a PDF": {
			post{Text: "sum up", Fields: fields{"reply_to_message": fields{"from": sam, "document": pdf}}},
			&chat.Incoming{Text: "sum up", Attachments: pdfs},
		},
		"reply to our file": {
			post{
				Text: "sum up",
				Fields: fields{
					"reply_to_message": fields{
						"from": fields{"id": faketelegram.BotID, "is_bot": true}, "document": pdf,
					},
				},
			},
			&chat.Incoming{Text: "sum up", Attachments: pdfs},
		},
		"reply across chats": {
			post{
				Text:   "sum up",
				Fields: fields{"external_reply": fields{"origin": fields{"type": "hidden_user"}, "document": pdf}},
			},
			&chat.Incoming{Text: "sum up", Attachments: pdfs},
		},
		"rich message": {post{Fields: fields{"rich_message": rich}}, &chat.Incoming{Text: richAsText}},
		"reply to a rich message": {
			post{Text: "why?", Fields: fields{"reply_to_message": fields{"from": sam, "rich_message": rich}}},
			&chat.Incoming{Text: "why?", Quote: richAsText},
		},
		"bot": {post{
			Chat: family, Text: me, Fields: fields{"from": fields{"id": 9, "is_bot": true}},
		}, nil},
		"anonymous admin": {post{
			Chat: family, Text: me, Fields: fields{"sender_chat": fields{"id": family}},
		}, nil},
		"no sender": {post{Chat: family, Text: me, Fields: fields{"from": nil}}, nil},
		"reply in General": {
			post{Chat: family, Text: "why?", ReplyTo: answer}, &chat.Incoming{Text: "why?", Quote: "It is 5."},
		},
		"reply to a person": {post{
			Chat: family, Text: "why?", Fields: fields{"reply_to_message": fields{"from": sam, "text": "no"}},
		}, nil},
		"part quoted": {post{Text: "why?", ReplyTo: answer, Fields: fields{"quote": fields{"text": "5"}}},
			&chat.Incoming{Text: "why?", Quote: "5"}},
		"reply to a photo": {
			post{
				Text:   "who?",
				Fields: fields{"reply_to_message": fields{"from": sam, "photo": []fields{{"file_id": "p"}}}},
			},
			&chat.Incoming{
				Text: "who?",
				Attachments: []chat.Attachment{
					{Kind: chat.Photo, Ref: "p", Name: "photo.jpg", MIME: "image/jpeg", Quoted: true},
				},
			},
		},
		"topic": {post{Chat: family, Topic: 5, Text: me + " hi"},
			&chat.Incoming{Text: "hi", Address: chat.Address{Thread: "5"}}},
		"chatter in our topic": {post{Chat: family, Topic: 5, Text: "hi"}, nil},
		"General by its id":    {post{Chat: family, Topic: 1, Text: me + " hi"}, &chat.Incoming{Text: "hi"}},
		"hidden link": {
			post{
				Text: "😀 this one",
				Fields: fields{
					"entities": []fields{
						{"type": "text_link", "offset": 3, "length": 4, "url": "https://e.test"},
						{"offset": 99, "url": "x"},
					},
				},
			},
			&chat.Incoming{Text: "😀 this (https://e.test) one"},
		},
		"location": {post{Fields: fields{"location": fields{"latitude": 52.5, "longitude": 13.4}}},
			&chat.Incoming{Text: "Location: 52.500000, 13.400000"}},
		"contact": {post{Fields: fields{"contact": fields{"first_name": "Sam", "phone_number": "+1"}}},
			&chat.Incoming{Text: "Contact: Sam, +1"}},
		"audio": {
			post{Fields: fields{"audio": fields{"file_id": "a", "file_name": "a.m4a"}}},
			&chat.Incoming{
				Attachments: []chat.Attachment{{Kind: chat.Voice, Ref: "a", Name: "a.m4a", AudioFile: true}},
			},
		},
		"sticker": {post{Fields: fields{"sticker": fields{}}}, &chat.Incoming{Unsupported: "sticker"}},
		"animation": {post{Fields: fields{"animation": fields{}, "document": fields{}}},
			&chat.Incoming{Unsupported: "animation"}},
		"service message":        {post{Fields: fields{"new_chat_title": "x"}}, nil},
		"undecodable, with text": {post{Text: "hi", Fields: fields{"date": "today"}}, &chat.Incoming{Text: "hi"}},
		"undecodable": {
			post{Fields: fields{"photo": 3}}, &chat.Incoming{Unsupported: "message of an unknown kind"},
		},
	} {
		c.post.From = pat
		b.server.Post(c.post)
		got := b.drain()
		var want []chat.Incoming
		if in := c.want; in != nil {
			in.From, in.Group = chat.User{ID: "1001", Name: "User 1001"}, c.post.Chat != 0
			in.Address.Channel, in.Address.Chat = "telegram", map[bool]string{false: "1001", true: "-200"}[in.Group]
			want = append(want, *in)
		}
		for i := range got {
			got[i].Key, got[i].ID, got[i].Written = "", "", time.Time{}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: received %+v, want %+v", name, got, want)
		}
	}
}

func TestOtherUpdatesAreAcknowledgedAndDropped(t *testing.T) {
	b := newBench(t)
	b.server.Push("edited_message", fields{
		"text": "edit", "from": fields{"id": pat}, "chat": fields{"id": pat, "type": "private"},
	})
	b.server.Push("message", "nonsense")
	b.server.Push("callback_query", fields{"id": "1"})
	b.server.Say(pat, "next")
	b.listen()
	b.wantTexts("next")
}

func TestAnEditReplacesWhatIsUnreadAndIsMarkedOtherwise(t *testing.T) {
	b := newBench(t)
	push := func(kind, text string) {
		b.server.Push(kind, fields{
			"message_id": 7, "edit_date": 1, "text": text,
			"from": fields{"id": pat}, "chat": fields{"id": pat, "type": "private"},
		})
	}
	push("message", "pay 500")
	push("edited_message", "pay 50")
	b.listen()
	got := b.drain()
	push("edited_message", "pay 5")
	got = append(got, b.drain()...)
	if len(got) != 2 || got[0].Text != "pay 50" || got[0].Edited || !got[1].Edited || got[1].Key != got[0].Key {
		t.Errorf("received %+v", got)
	}
}

func TestAllOfAnAlbumFollowsItsMention(t *testing.T) {
	b := newBench(t)
	b.listen()
	photo := &faketelegram.File{Data: []byte("jpeg")}
	var got []string
	for _, item := range [][2]string{{"A", "one"}, {"B", "not ours"}, {"A", me + " two"}, {"A", "three"}} {
		b.server.Post(post{From: pat, Chat: family, Album: item[0], Text: item[1], Photo: photo})
		for _, in := range b.drain() {
			got = append(got, in.Album+" "+in.Text+" "+string(in.Attachments[0].Kind))
		}
	}
	if want := []string{"A one photo", "A two photo", "A three photo"}; !reflect.DeepEqual(got, want) {
		t.Errorf("received %q", got)
	}
}

func TestAPasteThatWasCutUpIsOneAlbum(t *testing.T) {
	long, now := strings.Repeat("word ", 819), time.Now().Unix()
	at := func(seconds int64) fields { return fields{"date": now + seconds} }
	for name, c := range map[string]struct {
		posts  []post
		want   int
		joined bool
	}{
		"private": {[]post{
			{Text: long, Fields: at(0)}, {Text: long, Fields: at(1)}, {Text: "translate", Fields: at(3)},
		}, 3, true},
		"mention first": {[]post{
			{Chat: family, Text: me + " " + long}, {Chat: family, Text: "the rest"},
		}, 2, true},
		"mention last": {[]post{{Chat: family, Text: long}, {Chat: family, Text: me + " translate"}}, 2, true},
		"somebody else": {[]post{
			{Chat: family, Text: me + " " + long}, {Chat: family, From: 7, Text: "chatter"},
		}, 1, true},
		"chatter afterwards": {[]post{
			{Chat: family, Text: me + " " + long, Fields: at(0)}, {Chat: family, Text: "chatter", Fields: at(9)},
		}, 1, true},
		"short": {[]post{{Text: "one"}, {Text: "two"}}, 2, false},
	} {
		b := newBench(t)
		b.listen()
		for i := range c.posts {
			c.posts[i].From = cmp.Or(c.posts[i].From, pat)
		}
		b.server.Post(c.posts...)
		got := b.drain()
		if len(got) != c.want || (got[0].Album != "") != c.joined || got[0].Album != got[len(got)-1].Album {
			t.Errorf("%s: received %.200v", name, got)
		}
	}
}

func TestFilesComeInFromASelfHostedServer(t *testing.T) {
	b := newBench(t)
	b.server.SelfHost(t.TempDir())
	b.listen()
	b.server.Post(post{From: pat, Document: &faketelegram.File{Data: []byte("content")}})
	file := b.drain()[0].Attachments[0]
	body, err := b.Download(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if data, _ := io.ReadAll(body); string(data) != "content" {
		t.Errorf("the file holds %q", data)
	}

	private := filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(private, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"/elsewhere/" + faketelegram.Token + "/a.pdf": "same path",
		private: "outside",
		"/" + faketelegram.Token + "/.." + private: "outside",
	} {
		b.server.Fail("getFile", faketelegram.Fault{
			Status: 200, Body: `{"ok": true, "result": {"file_path": "` + path + `"}}`,
		})
		_, err := b.Download(t.Context(), file)
		refused, ok := errors.AsType[*chat.RefusedError](err)
		if !ok || !strings.Contains(refused.Reason, want) || strings.Contains(refused.Reason, b.client.secret) {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func TestFilesComeIn(t *testing.T) {
	b := newBench(t)
	b.listen()
	file := &faketelegram.File{Name: "a.pdf", MIME: "application/pdf", Data: []byte("content")}
	b.server.Post(post{From: pat, Photo: file}, post{From: pat, Voice: file}, post{From: pat, Document: file},
		post{From: pat, Document: &faketelegram.File{Data: make([]byte, 20<<20+1)}})
	got := b.drain()
	for i, kind := range []chat.AttachmentKind{chat.Photo, chat.Voice, chat.Document} {
		body, err := b.Download(t.Context(), got[i].Attachments[0])
		if err != nil {
			t.Fatal(err)
		}
		data, _ := io.ReadAll(body)
		body.Close()
		if a := got[i].Attachments[0]; a.Kind != kind || a.Size != 7 || string(data) != "content" {
			t.Errorf("%s: %+v holds %q", kind, a, data)
		}
	}
	_, err := b.Download(t.Context(), got[3].Attachments[0])
	if refused, ok := errors.AsType[*chat.RefusedError](err); !ok || !strings.Contains(refused.Reason, "20 MB") {
		t.Errorf("Download of a large file = %v", err)
	}
}

func TestOnlyASettledPressTakesTheButtonsAway(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.send(chat.Outgoing{
		To: familyChat, Piece: "Run it?",
		Buttons: []chat.Button{{Label: "Yes", Data: "yes"}, {Label: "No", Data: "no"}},
	})
	question := b.server.Sent()[0]
	b.server.Press(2002, question, "yes")
	b.server.Press(pat, question, "fail")
	b.server.Wait("two answers", func() bool { return len(b.server.Answers()) == 2 })
	if len(b.server.Sent()[0].Buttons) != 2 {
		t.Fatal("the buttons are gone")
	}
	b.server.Press(pat, question, "no")
	b.server.Wait("the buttons to go", func() bool { return len(b.server.Sent()[0].Buttons) == 0 })
	b.drain()
	got := b.presses[2]
	if got.Address != familyChat || got.Data != "no" || len(b.server.Calls("editMessageReplyMarkup")) != 1 {
		t.Errorf("press = %+v", got)
	}
}

func TestAGroupKeepsItsAddressAsASupergroup(t *testing.T) {
	const supergroup = -1009876543210
	for name, learn := range map[string]func(*bench){
		"from an update": func(b *bench) { stop := b.listen(); b.drain(); stop() },
		"from a refusal": func(b *bench) {
			b.send(chat.Outgoing{To: familyChat, Piece: "early"})
			if len(b.notes) != 1 || b.server.Sent()[0].Chat != supergroup {
				b.t.Errorf("notes %v, sent %+v", b.notes, b.server.Sent())
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.server.Migrate(pat, family, supergroup)
			learn(b)
			b.restart(faketelegram.Token)
			before := len(b.server.Calls("sendMessage"))
			b.send(chat.Outgoing{To: familyChat, Piece: "hello"})
			if got := b.server.WaitText("hello"); got.Chat != supergroup ||
				len(b.server.Calls("sendMessage")) != before+1 {
				t.Errorf("sent %+v, or in more than one request", got)
			}
			b.listen()
			b.server.Post(post{From: pat, Chat: supergroup, Text: me + " hi"})
			if got := b.drain(); len(got) != 1 || got[0].Address != familyChat {
				t.Errorf("received %+v", got)
			}
		})
	}
}

func TestALinkToTheBotIsAMention(t *testing.T) {
	b := newBench(t)
	b.listen()
	id, _, _ := strings.Cut(faketelegram.Token, ":")
	for _, user := range []string{id + "0", id} {
		link := fields{"type": "text_link", "offset": 0, "length": 3, "url": "tg://user?id=" + user}
		b.server.Post(post{From: pat, Chat: family, Text: "Bot " + user, Fields: fields{"entities": []fields{link}}})
	}
	if got := b.drain(); len(got) != 1 || got[0].Text != "Bot "+id {
		t.Errorf("received %+v", got)
	}
}

func TestAMessageSaysWhenItWasWritten(t *testing.T) {
	b := newBench(t)
	b.listen()
	origin := fields{"type": "user", "sender_user": fields{"id": 7, "first_name": "Cy"}, "date": 1000}
	b.server.Post(post{From: pat, Text: "Dinner tomorrow?", Fields: fields{"date": 2000, "forward_origin": origin}})
	if got := b.drain(); len(got) != 1 || got[0].Written.Unix() != 2000 || got[0].FirstWritten.Unix() != 1000 {
		t.Errorf("received %+v", got)
	}
}

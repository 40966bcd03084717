package discord

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/pkg/chat"
)

func TestWhatReachesTheHost(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.api.Push("GUILD_ROLE_CREATE", fields{"role": fields{"id": "71", "tags": fields{"bot_id": fakediscord.BotID}}})
	b.api.Push("GUILD_ROLE_CREATE", fields{"role": fields{"id": "72", "tags": fields{"bot_id": "77"}}})
	bobs := b.api.Post(post{From: bob, Chat: general, Text: "It will rain"})
	layout := b.api.Post(post{From: "77", Chat: general,
		Fields: fields{"components": []fields{{"type": 17, "components": []fields{
			{"type": 10, "content": "# Outage"}, {"type": 9,
				"components": []fields{{"type": 10, "content": "Since noon"}}},
		}}}}})
	for name, c := range map[string]struct {
		post post
		want *chat.Incoming
	}{
		"nickname mention":    {post{Text: "<@!" + fakediscord.BotID + "> hi"}, &chat.Incoming{Text: "hi"}},
		"bare mention":        {post{Text: mention}, &chat.Incoming{}},
		"typed command":       {post{Text: mention + "/model big"}, &chat.Incoming{Text: "/model big"}},
		"own role":            {post{Text: "<@&" + fakediscord.BotRole + "> hi"}, &chat.Incoming{Text: "hi"}},
		"own role, made late": {post{Text: "<@&71> hi"}, &chat.Incoming{Text: "hi"}},
		"other people": {
			post{Text: "hey " + mention + "ask <@" + bob + ">"}, &chat.Incoming{Text: "hey ask @User " + bob},
		},
		"quote": {post{Text: mention + "true?", ReplyTo: bobs},
			&chat.Incoming{Text: "true?", Quote: "It will rain"}},
		"deleted quote": {post{Text: mention + "true?", ReplyTo: "1"}, &chat.Incoming{Text: "true?"}},
		"sticker": {post{Text: mention, Fields: fields{"sticker_items": []fields{{"id": "1"}}}},
			&chat.Incoming{Unsupported: "sticker"}},
		"poll": {post{Text: mention, Fields: fields{"poll": fields{}}}, &chat.Incoming{Unsupported: "poll"}},
		"new component": {post{Text: mention + "hi", Fields: fields{"components": []fields{{"type": 17}}}},
			&chat.Incoming{Text: "hi"}},
		"field of a new type": {
			post{Text: mention + "hi", Fields: fields{"flags": "many"}}, &chat.Incoming{Text: "hi"},
		},
		"forward": {
			post{Text: mention, Fields: fields{"message_snapshots": []fields{{"message": fields{"content": "/stop"}}}}},
			&chat.Incoming{Quote: "/stop"},
		},
		"forwarded embed": {
			post{Text: mention, Fields: fields{"message_snapshots": []fields{{"message": fields{"embeds": []fields{{
				"author": fields{"name": "CI"}, "title": "Build failed", "url": "https://ci.example/7",
				"description": "3 tests",
				"fields":      []fields{{"name": "Branch", "value": "main"}}, "footer": fields{"text": "today"},
			}}}}}}},
			&chat.Incoming{Quote: "CI\nBuild failed\nhttps://ci.example/7\n3 tests\nBranch: main\ntoday"},
		},
		"reply to a layout": {post{Text: mention + "why?", ReplyTo: layout},
			&chat.Incoming{Text: "why?", Quote: "# Outage\nSince noon"}},
		"broadcast":          {post: post{Text: "@everyone @here lunch"}},
		"another bot's role": {post: post{Text: "<@&72> hi"}},
		"reply to a person":  {post: post{Text: "true?", ReplyTo: bobs}},
		"webhook":            {post: post{Text: mention, Fields: fields{"webhook_id": "5"}}},
		"pin notice":         {post: post{Text: mention, Fields: fields{"type": 6}}},
		"no author":          {post: post{Text: mention, Fields: fields{"author": nil}}},
	} {
		c.post.From, c.post.Chat = ann, general
		key := b.api.Post(c.post)
		b.api.Say(bob, name)
		b.host.WaitText(name)
		var got *chat.Incoming
		if all := b.seen().Messages; len(all) > 1 && all[len(all)-2].Key == key {
			got = &all[len(all)-2]
			got.Written = time.Time{}
		}
		if c.want != nil {
			c.want.ID = key
			c.want.Key, c.want.Address, c.want.From, c.want.Group = key, to(general), chat.User{ID: ann,
				Name: "User " + ann}, true
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAThreadThatWasNeverAnnouncedFindsItsParent(t *testing.T) {
	b := newBench(t)
	b.api.AddChannel("10", "11")
	b.listen()
	b.api.Say(ann, "ready?")
	b.host.WaitText("ready?")
	b.channel.mu.Lock()
	clear(b.channel.places)
	b.channel.mu.Unlock()

	b.api.Fail("channel", fakediscord.Fault{Status: http.StatusInternalServerError, Times: 1})
	b.api.Post(post{From: ann, Chat: "10", Thread: "11", Text: mention + "hi"})
	if got := b.host.WaitText("hi").Address.String(); got != "discord:10:11" {
		t.Errorf("the message came from %s", got)
	}
}

func TestDownloadsOutliveTheirLinks(t *testing.T) {
	b := newBench(t)
	b.listen()
	id := b.api.Post(post{From: ann, Text: "files", Files: []fakediscord.File{
		{Name: "a.png", MIME: "image/png", Data: []byte("a.png")}, {Name: "b.svg", MIME: "image/svg+xml",
			Data: []byte("b.svg")},
	}})
	files := b.host.WaitText("files").Attachments
	if len(files) != 2 || files[0].Kind != chat.Photo || files[1].Kind != chat.Document {
		t.Fatalf("the files came as %+v", files)
	}
	for i, file := range files {
		body, err := b.channel.Download(t.Context(), file)
		b.check(err)
		data, _ := io.ReadAll(body)
		body.Close()
		if lookUps := len(b.api.Calls("message")); string(data) != file.Name || lookUps != i {
			t.Errorf("%s holds %q, after %d look-ups", file.Name, data, lookUps)
		}
		b.api.ExpireLinks()
	}

	b.api.Fail("file", fakediscord.Fault{Status: http.StatusServiceUnavailable, Times: 1})
	if _, err := b.channel.Download(t.Context(), files[0]); err == nil || refused(err) {
		t.Errorf("a passing failure gave %v", err)
	}
	b.api.Delete(id)
	fetches := len(b.api.Calls("file"))
	for _, ref := range []string{files[0].Ref, b.api.URL + "/attachments/1/1", "../users/@me"} {
		_, err := b.channel.Download(t.Context(), chat.Attachment{Ref: ref})
		if !refused(err) || len(b.api.Calls("file")) != fetches {
			t.Errorf("%s gave %v, want a refusal without a fetch", ref, err)
		}
	}
}

func TestAReplyBringsTheFilesThatItIsAbout(t *testing.T) {
	b := newBench(t)
	b.listen()
	bobs := b.api.Post(post{
		From: bob, Chat: general,
		Files: []fakediscord.File{{Name: "a.pdf", MIME: "application/pdf", Data: []byte("%PDF")}},
	})
	b.api.Post(post{From: ann, Chat: general, Text: mention + "sum it up", ReplyTo: bobs})
	got := b.host.WaitText("sum it up")
	if len(got.Attachments) != 1 || got.Quote != "" {
		t.Fatalf("the host got %+v", got)
	}
	for range 2 { // The second time its link has to be looked up.
		body, err := b.channel.Download(t.Context(), got.Attachments[0])
		b.check(err)
		data, _ := io.ReadAll(body)
		body.Close()
		if string(data) != "%PDF" {
			t.Errorf("the file holds %q", data)
		}
	}
}

func TestASlashCommandLeavesNothingHanging(t *testing.T) {
	b := newBench(t)
	b.listen()
	answered := func(n int) string {
		b.api.Wait("a response", func() bool { return b.api.Hanging() == 0 && len(b.api.Answers()) == n })
		return b.api.Answers()[n-1]
	}
	b.api.Slash(post{From: ann, Text: "/model big"})
	if got := answered(1); got != "/model big" {
		t.Errorf("the receipt is %q", got)
	}

	b.host.Refuse("/status")
	b.api.Slash(post{From: ann, Text: "/status"})
	if got := answered(2); !strings.Contains(got, "send it again") {
		t.Errorf("a command that was not stored got %q", got)
	}

	release := make(chan struct{})
	b.host.Gate(func(chat.Incoming) error { <-release; return nil })
	b.api.Say(ann, "this holds up the messages")
	b.api.Slash(post{From: ann, Text: "/model slow"})
	b.api.Wait("a response while the host is busy", func() bool { return len(b.api.Calls("respond")) == 3 })
	close(release)
	if got := answered(3); got != "/model slow" {
		t.Errorf("the late receipt is %q", got)
	}
	if sent := b.api.Sent(); len(sent) > 0 {
		t.Errorf("the chat shows %+v", sent)
	}
}

func TestInteractionsCountEvenIfTheResponseFails(t *testing.T) {
	b := newBench(t)
	b.api.Fail("commands", fakediscord.Fault{Status: http.StatusBadGateway, Times: 1})
	b.listen()
	b.send(chat.Outgoing{To: to(ann), Piece: "May I?", Buttons: []chat.Button{{Label: "Yes", Data: "settle"}}})
	b.api.Fail("respond", fakediscord.Fault{Status: http.StatusTooManyRequests, RetryAfter: 1})
	b.api.Press(ann, b.api.Sent()[0], "settle")
	b.api.Slash(post{From: ann, Text: "/status"})
	b.host.WaitText("/status")
	b.host.Wait("the press", func(s chattest.Seen) bool { return len(s.Presses) == 1 })
}

func TestAMessageSaysWhenItWasWritten(t *testing.T) {
	var m message
	err := json.Unmarshal([]byte(`{"timestamp": "1970-01-01T00:33:20.000000+00:00", "message_snapshots":
		[{"message": {"content": "Dinner tomorrow?", "timestamp": "1970-01-01T00:16:40.000000+00:00"}}]}`), &m)
	if got := m.incoming(identity{}, place{}); err != nil || got.Written.Unix() != 2000 ||
		got.FirstWritten.Unix() != 1000 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestACommandInOtherPeoplesChatIsRefused(t *testing.T) {
	b := newBench(t)
	b.listen()
	b.api.SlashElsewhere(ann, "status")
	b.api.Wait("a response", func() bool { return len(b.api.Answers()) == 1 })
	if got := b.api.Answers()[0]; !strings.Contains(got, "direct message") || len(b.seen().Messages) > 0 {
		t.Errorf("it said %q, and passed on %+v", got, b.seen().Messages)
	}
}

func TestOnlyAPersonsEditIsPassedOn(t *testing.T) {
	b := newBench(t)
	b.host.Listen(b.channel)
	id := b.api.Post(post{From: ann, Text: "pay 500"})
	b.host.WaitText("pay 500")
	edits := make(chan chat.Incoming, 2)
	b.host.Gate(func(m chat.Incoming) error {
		if m.Edited {
			edits <- m
		}
		return nil
	})
	author := fields{"id": ann}
	b.api.Push("MESSAGE_UPDATE", fields{"id": id, "author": author, "content": "pay 500", "edited_timestamp": nil})
	b.api.Push("MESSAGE_UPDATE", fields{
		"id": id, "author": author, "content": "pay 50", "edited_timestamp": time.Now(),
	})
	if got := <-edits; got.Text != "pay 50" || got.Key != id || got.Address.Chat != ann {
		t.Errorf("the edit came as %+v", got)
	}
}

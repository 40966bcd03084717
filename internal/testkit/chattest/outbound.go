package chattest

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

func isRefusal(err error) bool {
	_, ok := errors.AsType[*chat.RefusedError](err)
	return ok
}

func longTextArrivesWhole(b *bench) {
	for _, c := range []struct{ markdown, part string }{
		{strings.Repeat("x", 2001), "x"},
		{"ab" + strings.Repeat("界", 5000), "界"},
		{strings.Repeat("🙂", 4097), "🙂"},
		{"Look:\n\n```go\n" + strings.Repeat("if a < b && c {}\n", 330) + "```\n", "if a < b && c {}"},
		{"**From:** Pat <pat@example.test>", "pat@example.test"},
	} {
		pieces, whole := b.channel.Split(c.markdown), ""
		if !slices.Equal(pieces, b.channel.Split(c.markdown)) {
			b.Errorf("%q splits differently each time", c.part)
		}
		for _, piece := range pieces {
			text := b.send(chat.Outgoing{To: b.Private, Piece: piece}).Text
			if strings.Count(text, "```")%2 != 0 || strings.ContainsRune(text, '\uFFFD') {
				b.Errorf("a piece is broken: %q", text)
			}
			whole += text
		}
		if got, want := strings.Count(whole, c.part), strings.Count(c.markdown, c.part); got != want {
			b.Errorf("%q arrived %d times, want %d", c.part, got, want)
		}
	}
}

func filesGoOut(b *bench) {
	file := chat.File{Name: `naïve "report".csv`, Data: []byte("a,b\r\n\x00\xff")}
	got := b.send(chat.Outgoing{To: b.Private, File: &file}).File
	if got == nil || got.Name != file.Name || !bytes.Equal(got.Data, file.Data) {
		b.Errorf("the file arrived as %+v", got)
	}
	b.send(chat.Outgoing{To: b.Private, File: &chat.File{Name: "two\r\n\r\nlines.txt", Data: file.Data}})
	if got := b.Shown()[1].File; got == nil || !bytes.Equal(got.Data, file.Data) {
		b.Errorf("a file with a line break in its name arrived as %+v", got)
	}
	file.Data = make([]byte, b.channel.Limits(b.Private).FileBytes+1)
	if err := b.channel.Send(b.Context(), chat.Outgoing{Key: "big", To: b.Private, File: &file}); !isRefusal(err) {
		b.Errorf("a file over the limit gave %v, want a refusal", err)
	}
}

func voiceNotesGoOut(b *bench) {
	b.host.Listen(b.channel)
	for _, file := range []chat.File{
		{Name: "voice.ogg", Data: []byte("OggS"), Voice: &chat.VoiceNote{MIME: chat.VoiceOgg, Duration: time.Second}},
		{Name: "voice.wav", Data: []byte("RIFF"), Voice: &chat.VoiceNote{MIME: "audio/wav"}},
	} {
		shown := b.send(chat.Outgoing{To: b.Private, File: &file})
		if shown.File == nil || !bytes.Equal(shown.File.Data, file.Data) {
			b.Errorf("%s arrived as %+v", file.Name, shown.File)
		}
		b.Post(Post{In: b.Private, Text: "thanks for " + file.Name, ReplyTo: &shown})
		for _, brought := range b.host.WaitText("thanks for " + file.Name).Attachments {
			if !brought.Quoted {
				b.Errorf("a reply brings %+v along as the sender's own, without Quoted", brought)
			}
		}
	}
}

func previewGivesWay(b *bench) {
	b.openThread()
	preview := func(in chat.Address, pieces ...string) (id string) {
		for _, piece := range pieces {
			var err error
			id, err = b.channel.Preview(b.Context(), in, id, piece)
			b.check(err)
		}
		return id
	}
	var want, got []string
	for _, in := range b.chats() {
		b.send(chat.Outgoing{To: in, Piece: "It will rain", Replace: preview(in, "It", "It will", "It will")})
		b.send(chat.Outgoing{To: in, Piece: "Unchanged", Replace: preview(in, "Unchanged")})
		preview(in, "Never mind", "")
		id := preview(in, "Doomed")
		if id != "" && b.Delete != nil {
			shown := b.Shown()
			b.Delete(shown[len(shown)-1])
		}
		b.send(chat.Outgoing{To: in, Piece: "Sent anew", Replace: id})
		want = append(want, in.String()+" It will rain", in.String()+" Unchanged", in.String()+" Sent anew")
	}
	for _, shown := range b.Shown() {
		got = append(got, shown.In.String()+" "+shown.Text)
	}
	if !slices.Equal(got, want) {
		b.Errorf("the chats show %q, want %q", got, want)
	}
}

func onlyTheAnswerSounds(b *bench) {
	stop := []chat.Button{{Label: "Stop", Data: "/stop 1"}}
	ctx := chat.WithPreviewOptions(b.Context(), chat.PreviewOptions{Key: "preview", Buttons: stop})
	var m chat.Outgoing
	for _, m.Piece = range []string{"It", "It will"} {
		var err error
		m.Replace, err = b.channel.Preview(ctx, b.Private, m.Replace, m.Piece)
		b.check(err)
		shown := b.Shown()
		if len(shown) != 1 || shown[0].Text != m.Piece || shown[0].Silent == b.AlwaysSounds ||
			!slices.Equal(shown[0].Buttons, stop) {
			b.Fatalf("the preview shows as %+v", shown)
		}
	}
	answer := b.send(chat.Outgoing{To: b.Private, Piece: "It will rain", Replace: m.Replace})
	if shown := b.Shown(); len(shown) != 1 || answer.Silent || answer.ID == m.Replace {
		b.Errorf("the answer shows as %+v", shown)
	}
}

func answerReplies(b *bench) {
	b.host.Listen(b.channel)
	b.Post(Post{In: b.innermost(), Text: b.Mention + " will it rain?"})
	id := b.host.WaitText("will it rain?").ID
	for _, m := range []chat.Outgoing{{Piece: "Yes"}, {File: &chat.File{Name: "rain.txt", Data: []byte("yes")}}} {
		m.To, m.ReplyTo = b.innermost(), id
		if id == "" || b.send(m).ReplyTo != id {
			b.Errorf("the answer to %q shows as %+v", id, b.Shown())
		}
	}
	shown := b.send(chat.Outgoing{To: b.innermost(), Piece: "Still yes", ReplyTo: "404"})
	if shown.Text != "Still yes" {
		b.Errorf("the answer to a message that is gone shows as %+v", shown)
	}
}

func errorsSupportDecisions(b *bench) {
	b.needs("service that could fail", b.FailSend != nil)
	m := chat.Outgoing{Key: "1", To: b.Private, Piece: "hello"}
	for _, status := range []int{http.StatusInternalServerError, http.StatusBadGateway} {
		b.FailSend(status)
		err := b.channel.Send(b.Context(), m)
		if err == nil || isRefusal(err) || strings.Contains(err.Error(), b.Token) {
			b.Errorf("%d gave %v, want a plain error without the token", status, err)
		}
	}
	b.FailSend(http.StatusTooManyRequests)
	err := b.channel.Send(b.Context(), m)
	if limited, ok := errors.AsType[*chat.RateLimitError](err); !ok || limited.Wait != 7*time.Second {
		b.Errorf("429 gave %v, want a wait of 7s", err)
	}
	if shown := b.Shown(); len(shown) > 0 {
		b.Errorf("the adapter retried by itself: %+v", shown)
	}
	b.restart(b.Token) // An adapter may hold its requests back until the wait is over.
	b.Block()
	err = b.channel.Send(b.Context(), m)
	if refused, ok := errors.AsType[*chat.RefusedError](err); !ok || !refused.Unreachable {
		b.Errorf("a user who blocked the bot gave %v, want a refusal of the whole chat", err)
	}
	m.To.Chat = "../pat"
	if err := b.channel.Send(b.Context(), m); !isRefusal(err) {
		b.Errorf("a malformed address gave %v, want a refusal", err)
	}
}

package discord

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/pkg/chat"
)

func (b *bench) wantShown(want ...string) {
	b.Helper()
	var got []string
	for _, sent := range b.api.Sent() {
		got = append(got, sent.Text)
	}
	if !slices.Equal(got, want) {
		b.Errorf("the chat shows %q, want %q", got, want)
	}
}

func TestThePhoneShowsTheAnswerAndNotItsPreview(t *testing.T) {
	b := newBench(t)
	question := b.api.Post(post{From: ann, Chat: general, Text: mention + "rain?"})
	m := chat.Outgoing{Key: "turn", To: to(general), ReplyTo: question}
	stop := []chat.Button{{Label: "Stop", Data: "/stop"}}
	ctx := chat.WithPreviewOptions(t.Context(), chat.PreviewOptions{Key: m.Key, Buttons: stop})
	for _, m.Piece = range []string{"⏳ exec…", "It will"} {
		var err error
		m.Replace, err = b.channel.Preview(ctx, m.To, m.Replace, m.Piece)
		b.check(err)
		sent := b.api.Sent()
		if len(sent) != 1 || sent[0].Text != m.Piece || len(sent[0].Buttons) != 1 || sent[0].PingsAsker {
			t.Fatalf("the preview is %+v", sent)
		}
	}
	m.Piece = "It will rain"
	b.send(m)
	sent := b.api.Sent()
	if len(sent) != 1 || sent[0].ReplyTo != question || !sent[0].PingsAsker || len(sent[0].Buttons) > 0 {
		t.Errorf("the answer is %+v", sent)
	}
	if got := b.api.Notifications(); !slices.Equal(got, []string{m.Piece}) {
		t.Errorf("the phone showed %q", got)
	}
}

func TestAnAnswerArrivesEvenIfItCannotBeAReply(t *testing.T) {
	b := newBench(t)
	question := b.api.Post(post{From: ann, Chat: general, Text: mention + "rain?"})
	b.api.Fail("send", fakediscord.Fault{
		Status: http.StatusBadRequest, Code: 160002,
		Message: "Cannot reply without permission to read message history", Times: 1,
	})
	b.send(chat.Outgoing{Key: "1", To: to(general), Piece: "no right", ReplyTo: question})
	b.api.Delete(question)
	b.send(chat.Outgoing{Key: "2", To: to(general), Piece: "no question", ReplyTo: question})
	b.wantShown("no right", "no question")
}

func TestAPreviewWhoseAnswerWasLostCanBeRemoved(t *testing.T) {
	b := newBench(t)
	ctx := chat.WithPreviewOptions(t.Context(), chat.PreviewOptions{Key: "turn"})
	b.api.Fail("send", fakediscord.Fault{Status: http.StatusGatewayTimeout, Late: true, Times: 1})
	if _, err := b.channel.Preview(ctx, to(ann), "", "It will"); err == nil {
		t.Fatal("a lost answer went unnoticed")
	}
	b.wantShown("It will")
	id, err := b.channel.Preview(ctx, to(ann), "", "It will")
	b.check(err)
	_, err = b.channel.Preview(t.Context(), to(ann), id, "")
	b.check(err)
	b.wantShown()
}

func TestOnlyAChatThatTakesNothingIsUnreachable(t *testing.T) {
	b := newBench(t)
	text, file := chat.Outgoing{To: to(general), Piece: "hello"}, chat.Outgoing{
		To: to(general), File: &chat.File{Data: []byte("a")},
	}
	for _, c := range []struct {
		m           chat.Outgoing
		code        int
		unreachable bool
	}{
		{text, 50007, true}, {text, 50278, true}, {file, 50001, true}, {text, 50013, true}, {text, 160005, true},
		{file, 50013, false}, {text, 50035, false},
	} {
		b.api.Fail("send", fakediscord.Fault{Status: http.StatusForbidden, Code: c.code})
		err := b.channel.Send(t.Context(), c.m)
		if no, ok := errors.AsType[*chat.RefusedError](err); !ok || no.Unreachable != c.unreachable {
			t.Errorf("%+v gave %#v", c, no)
		}
	}
}

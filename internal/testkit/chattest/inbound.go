package chattest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/pkg/chat"
)

func tokenIsChecked(b *bench) {
	b.needs("tokens", b.Token != "")
	if name, err := b.identify(b.Context()); err != nil || name != b.BotName {
		b.Errorf("Identify = %q, %v", name, err)
	}
	b.restart(b.Token + "\r\n")
	_, err := b.identify(b.Context())
	b.check(err)

	b.restart(b.WrongToken)
	ctx, cancel := context.WithTimeout(b.Context(), await.Patience)
	defer cancel()
	_, identify := b.identify(ctx)
	send := b.channel.Send(ctx, chat.Outgoing{Key: "1", To: b.Private, Piece: "hello"})
	for _, err := range []error{identify, send, b.channel.Listen(ctx, b.host)} {
		// A refusal would drop a reply that could go out under the right token.
		if err == nil || isRefusal(err) || !strings.Contains(err.Error(), "."+cmp.Or(b.TokenKey, "token")) ||
			strings.Contains(err.Error(), b.WrongToken) {
			b.Errorf("got %v, want an error that names the setting and not its value", err)
		}
	}
}

func answersGoBack(b *bench) {
	b.host.Listen(b.channel)
	for _, in := range b.chats() {
		text := "héllo 🙂 from " + in.String()
		b.Post(Post{In: in, Text: b.Mention + " " + text})
		got := b.host.WaitText(text)
		if got.Address != in || got.Group != (in != b.Private) || got.From.ID != b.Private.Chat ||
			got.From.Name == "" && !in.IsLocal() || got.Key == "" || got.Quote != "" {
			b.Errorf("a message in %s came as %+v", in, got)
		}
		b.check(b.channel.Typing(b.Context(), in))
		typedIn := in
		if b.TypesInWholeChat {
			typedIn.Thread = ""
		}
		if b.Typing != nil {
			if typing := b.Typing(); typing[len(typing)-1] != typedIn {
				b.Errorf("typing for %s showed in %s", in, typing)
			}
		}
		if shown := b.send(chat.Outgoing{To: in, Piece: "answer"}); shown.In != in || shown.Text != "answer" {
			b.Errorf("an answer for %s shows as %+v", in, shown)
		}
	}
}

func groupsNeedAddressing(b *bench) {
	b.needs("groups", len(b.chats()) > 1)
	b.host.Listen(b.channel)
	var want []string
	for _, in := range []chat.Address{b.Group, b.Thread} {
		b.Post(Post{In: in, Text: "small talk"})
		b.Post(Post{In: in, Text: "@everyone lunch?"})
		own := b.send(chat.Outgoing{To: in, Piece: "It will rain"})
		b.Post(Post{In: in, Text: b.Mention + " I am a bot too", ByBot: true, ReplyTo: &own})
		want = append(want, "really, in "+in.String())
		b.Post(Post{In: in, Text: want[len(want)-1], ReplyTo: &own})
	}
	for _, got := range b.host.Want(want...).Messages {
		if got.Quote != "It will rain" && (!b.FlatThreads || got.Address != b.Thread) {
			b.Errorf("the quote is %q", got.Quote)
		}
	}
}

func groupsCanBeOverheard(b *bench) {
	b.needs("groups", len(b.chats()) > 1)
	b.host.change(func() { b.host.overheard = b.Group })
	stop := b.host.Listen(b.channel)
	b.Post(Post{In: b.Group, Text: "I am a bot", ByBot: true})
	b.Post(Post{In: b.Group, Text: "small talk"})
	b.host.WaitText("small talk") // Order is kept within a chat, not between chats.
	b.Post(Post{In: b.Thread, Text: "in a thread"})
	b.host.WaitText("in a thread")
	stop()
	b.Post(Post{In: b.Group, Text: "while it was off"})
	b.Post(Post{In: b.Group, Text: b.Mention + " well?"})
	b.restart(b.Token)
	b.host.Listen(b.channel)
	for _, got := range b.host.Want("small talk", "in a thread", "while it was off", "well?").Messages {
		if got.Overheard == (got.Text == "well?") || (got.Address == b.Thread) != (got.Text == "in a thread") {
			b.Errorf("got %+v", got)
		}
	}
}

func downtimeLosesNothing(b *bench) {
	stop := b.host.Listen(b.channel)
	b.say("before")
	b.host.WaitText("before")
	stop()

	want := []string{"before", "1", "2", "3", "4", "5", "6"}
	for _, text := range want[1:] {
		b.say(text)
	}
	for _, text := range []string{"after one restart", "after two"} {
		b.restart(b.Token)
		stop = b.host.Listen(b.channel)
		b.say(text)
		want = append(want, text)
		b.host.Want(want...)
		stop()
	}
}

func failedCommitIsRetried(b *bench) {
	b.host.Listen(b.channel)
	b.host.Refuse("first")
	b.say("first")
	b.say("second")
	b.host.Wait("two attempts", func(s Seen) bool { return s.Failures >= 2 })
	b.host.Gate(nil)
	b.host.Want("first", "second")
}

func failedCommitOutlivesCrash(b *bench) {
	stop := b.host.Listen(b.channel)
	b.host.Refuse("first")
	b.say("first")
	b.say("second")
	b.host.Wait("an attempt", func(s Seen) bool { return s.Failures >= 1 })
	stop()
	b.host.Gate(nil)
	b.restart(b.Token)
	b.host.Listen(b.channel)
	b.host.Want("first", "second")
}

func filesComeIn(b *bench) {
	stop := b.host.Listen(b.channel)
	kinds := []chat.AttachmentKind{chat.Photo, chat.Voice, chat.Document}
	for _, kind := range kinds {
		b.Post(Post{In: b.Private, Text: string(kind), Kind: kind, File: []byte("\x00\xff" + kind)})
		b.host.WaitText(string(kind))
	}
	stop()
	for _, kind := range kinds {
		files, want := b.host.WaitText(string(kind)).Attachments, []byte("\x00\xff"+kind)
		if len(files) != 1 || files[0].Kind != kind || files[0].Size != int64(len(want)) ||
			b.Token != "" && strings.Contains(files[0].Ref, b.Token) {
			b.Fatalf("a %s came as %+v", kind, files)
		}
		body, err := b.channel.Download(b.Context(), files[0])
		b.check(err)
		if got, err := io.ReadAll(body); err != nil || !bytes.Equal(got, want) {
			b.Errorf("a %s holds %q, %v", kind, got, err)
		}
		b.check(body.Close())
		b.restart(b.Token) // a Ref outlives the process
	}
	if _, err := b.channel.Download(b.Context(), chat.Attachment{Ref: "nothing"}); !isRefusal(err) {
		b.Errorf("an unknown file gave %v, want a refusal", err)
	}
}

func commandsComeIn(b *bench) {
	b.host.Listen(b.channel)
	b.Wait("the menu", func() bool { return b.Menu == nil || slices.Equal(b.Menu(), []string{"status", "model"}) })
	b.openThread()
	commands := map[string]chat.Address{
		"/status": b.Private, "/model big one": cmp.Or(b.Group, b.Private), "/model small": b.innermost(),
	}
	for text, in := range commands {
		b.Command(in, text)
		got := b.host.WaitText(text)
		if got.Address != in || got.From.ID != b.Private.Chat || got.Group != (in != b.Private) {
			b.Errorf("%s in %s came as %+v", text, in, got)
		}
	}
}

func buttonsStayUntilSettled(b *bench) {
	b.host.Listen(b.channel)
	b.openThread()
	buttons := []chat.Button{
		{Label: "Fail", Data: "fail"}, {Label: "Later", Data: "later"}, {Label: "Yes", Data: "settle"},
	}
	presses := 0
	for i, in := range []chat.Address{b.Private, b.innermost()} {
		question := b.send(chat.Outgoing{To: in, Piece: "May I?", Buttons: buttons})
		for _, button := range buttons {
			if got := b.Shown()[i].Buttons; !slices.Equal(got, buttons) {
				b.Fatalf("before %s, the buttons are %v", button.Data, got)
			}
			b.Press(question, button.Data)
			presses++
			b.Wait("an answer", func() bool { return len(b.Answers()) == presses })
			got := b.host.Wait("the press", func(s Seen) bool { return len(s.Presses) == presses }).Presses[presses-1]
			if got.Address != in || got.From.ID != b.Private.Chat || got.Data != button.Data {
				b.Errorf("a press of %s in %s came as %+v", button.Data, in, got)
			}
			answer := b.Answers()[presses-1]
			if answer == "" || (answer == "pressed "+button.Data) == (button.Data == "fail") {
				b.Errorf("a press of %s was answered %q", button.Data, answer)
			}
		}
		b.Wait("the buttons to go", func() bool { return len(b.Shown()[i].Buttons) == 0 })
		if text := b.Shown()[i].Text; text != question.Text {
			b.Errorf("the question now reads %q", text)
		}
	}
}

func repliesNameButtons(b *bench) {
	stop := b.host.Listen(b.channel)
	b.openThread()
	buttons := []chat.Button{{Label: "Allow", Data: "/allow 1"}, {Label: "Deny", Data: "/deny 1"}}
	for _, in := range b.chats() {
		if b.FlatThreads && in == b.Thread {
			continue
		}
		request := b.send(chat.Outgoing{To: in, Piece: "May I?", Buttons: buttons})
		lookalike := b.send(chat.Outgoing{To: in, Piece: request.Text})
		stop()
		b.restart(b.Token) // The tie outlives the process.
		stop = b.host.Listen(b.channel)
		b.Post(Post{In: in, Text: "gladly, in " + in.String(), ReplyTo: &request})
		if got := b.host.WaitText("gladly, in " + in.String()).Offered; !slices.Equal(got, buttons) {
			b.Errorf("a reply to a request in %s names %v", in, got)
		}
		b.Post(Post{In: in, Text: "really, in " + in.String(), ReplyTo: &lookalike})
		if got := b.host.WaitText("really, in " + in.String()).Offered; len(got) > 0 {
			b.Errorf("a reply to plain text in %s names %v", in, got)
		}
	}
}

func repliesSettleButtons(b *bench) {
	b.needs("bot", b.Token != "") // The page asks the store what is settled.
	b.host.Listen(b.channel)
	for _, data := range []string{"later", "settle"} {
		buttons := []chat.Button{{Label: "Allow", Data: data}}
		request := b.send(chat.Outgoing{To: b.Private, Piece: "May I?", Buttons: buttons})
		b.Post(Post{In: b.Private, Text: "gladly, " + data, ReplyTo: &request})
		b.host.WaitText("gladly, " + data)
	}
	b.Wait("the buttons to go", func() bool { return len(b.Shown()[1].Buttons) == 0 })
	if shown := b.Shown(); len(shown[0].Buttons) != 1 || shown[1].Text != shown[0].Text {
		b.Errorf("the chat shows %+v", shown)
	}
}

package e2e

import (
	"net/http"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/fakespeech"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

func TestAKillDuringSpeechLosesNothingAndDoublesNothing(t *testing.T) {
	t.Parallel()
	tg, speech := newTelegram(t), fakespeech.Start(t)
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: "It will *rain*."} }, tg)
	v.config["speech"] = speech.Config()
	v.config["transcription"] = object{"base_url": speech.URL}
	speech.FailAfter(0, fakespeech.Hang)
	v.start()
	tg.Post(faketelegram.Message{From: tg.owner(), Voice: &faketelegram.File{Data: fakespeech.Recording("weather?")}})
	v.awaitText(tg, "It will rain.")
	v.await("the text to be noted as sent", func() bool { return len(v.query("SELECT key FROM outbox")) == 0 })
	v.await("a request for speech", func() bool { return len(speech.Inputs()) == 1 })
	v.kill()
	speech.FailAfter(0, nil)
	v.start()
	v.awaitIdle()
	v.await("only the text and its voice note", func() bool { return len(tg.Sent()) == 2 })
	if note := tg.Sent()[1].File; note == nil || !note.Voice || fakespeech.Words(note.Data) != "It will rain." {
		t.Errorf("the chat shows %+v", tg.Sent())
	}
	trace, _ := v.cli("trace", v.query("SELECT root FROM runs WHERE kind = 'speech'")[0])
	wantIn(t, "the trace", trace, "speech main: done", "13 tokens")
}

func TestStatusAndUsageNameSpeech(t *testing.T) {
	t.Parallel()
	tg, speech := newTelegram(t), fakespeech.Start(t)
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: "Fine."} }, tg)
	v.config["speech"] = speech.Config()
	v.config["transcription"] = object{"base_url": speech.URL}
	v.start()
	note := faketelegram.Message{From: tg.owner(), Voice: &faketelegram.File{Data: fakespeech.Recording("well?")}}
	tg.Post(note)
	v.await("the text and its voice note", func() bool { return len(tg.Sent()) == 2 })
	v.wantOutput("usage", "speech:reader", "transcription:whisper-1")
	speech.FailAfter(0, http.NotFound)
	tg.Post(note)
	v.awaitText(tg, "I cannot speak")
	v.wantOutput("status", "I cannot speak", `"speech:reader"`)
}

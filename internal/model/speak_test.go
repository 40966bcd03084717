package model_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/testkit/fakespeech"
	"github.com/vigil/vigil/pkg/chat"
)

func TestSpeakTakesARecordingForWhatItHolds(t *testing.T) {
	server := fakespeech.Start(t)
	cfg := config.Speech{BaseURL: server.URL, APIKey: fakespeech.Key, Model: fakespeech.Model, Voice: fakespeech.Voice}
	speak := func(answer []byte) (chat.File, error) {
		server.FailAfter(0, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(answer) })
		file, _, err := model.Speak(t.Context(), cfg, "hello")
		return file, err
	}
	ogg := fakespeech.Recording("hello")
	for answer, want := range map[string]chat.VoiceNote{
		string(ogg):                     {MIME: chat.VoiceOgg, Duration: fakespeech.Duration},
		string(slices.Concat(ogg, ogg)): {MIME: chat.VoiceOgg, Duration: 2 * fakespeech.Duration},
		"ID3\x04sound":                  {MIME: "audio/mpeg"},
		"\xff\xfb\x90sound":             {MIME: "audio/mpeg"},
		"RIFF\x00\x00\x00\x00WAVEfmt ":  {MIME: "audio/wav"},
	} {
		if file, err := speak([]byte(answer)); err != nil || *file.Voice != want || string(file.Data) != answer {
			t.Errorf("%q came as %+v, %v", answer, file.Voice, err)
		}
	}
	for length := range len(ogg) {
		if _, err := speak(ogg[:length]); err == nil || !strings.Contains(err.Error(), "not Ogg Opus") {
			t.Errorf("the first %d bytes of a recording gave %v", length, err)
		}
	}
}

package inbox_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

func TestAPhotoIsStoredOnceAndSeenAgainAfterARestart(t *testing.T) {
	bubble(t, `"models": [{"name": "main", "provider": "ollama", "model": "m", "vision": true}]`,
		func(t *testing.T, h host) {
			h.Script = func(runstest.Request) runstest.Reply { return runstest.Reply{Text: "pong"}.After(time.Minute) }
			h.send(owner, owner, chat.Incoming{
				Text:        "look",
				Attachments: []chat.Attachment{{Kind: chat.Photo, Ref: gif}},
			})
			h.Restart()
			time.Sleep(time.Hour)
			requests := h.Requests("look")
			if len(requests) != 2 || len(requests[1].Messages[0].Images) != 1 ||
				string(requests[1].Messages[0].Images[0].Data) != gif {
				t.Fatalf("the requests are %+v", requests)
			}
			steps, err := h.Store.Steps(h.Chat.All("send")[0].Run)
			if err != nil || len(steps[0].Message.Images) != 1 || steps[0].Message.Images[0].Data != nil {
				t.Errorf("the store holds %+v, %v", steps, err)
			}
		})
}

func TestAnAudioFileIsSavedWithoutTranscription(t *testing.T) {
	bubble(t, "", func(t *testing.T, h host) {
		h.send(owner, owner, chat.Incoming{
			Text:        "tag it",
			Attachments: []chat.Attachment{{Kind: chat.Voice, AudioFile: true, Name: "song.mp3", Ref: "ID3"}},
		})
		h.Expect(owner, "pong")
		saved := regexp.MustCompile(`attachments/\w{8}-song\.mp3`).FindString(h.Requests("tag it")[0].Prompt())
		if data, err := os.ReadFile(filepath.Join(h.Home.Workspace(), saved)); string(data) != "ID3" {
			t.Errorf("%q holds %q, %v", saved, data, err)
		}
	})
}

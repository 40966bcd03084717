package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestAnAlbumIsOneTurn(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, echo, p)
		v.model["vision"] = true
		v.start()
		album := message{from: p.owner(), text: "my holiday"}
		for i := range 3 {
			var data bytes.Buffer
			must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 8+i, 8))))
			album.photos = append(album.photos, file{fmt.Sprint(i, ".png"), data.Bytes()})
		}
		p.post(album)
		req := v.awaitAsked("my holiday")
		v.awaitIdle()
		images := req.Messages[len(req.Messages)-1].Images
		if len(images) != 3 || len(v.llm.Requests()) != 1 || len(p.sent()) != 1 {
			t.Errorf("%d images in the first of %d requests, and %d answers; want 3, 1 and 1",
				len(images), len(v.llm.Requests()), len(p.sent()))
		}

		p.post(message{from: p.owner(), text: "which is widest?"})
		again := v.awaitAsked("which is widest?")
		if !slices.ContainsFunc(again.Messages, func(m fakellm.Message) bool {
			return slices.Equal(m.Images, req.Messages[len(req.Messages)-1].Images)
		}) {
			t.Error("the next turn does not see the photos")
		}
		if stored := v.query(`SELECT id FROM steps WHERE message ->> '$.images[0].data' IS NOT NULL`); len(stored) > 0 {
			t.Errorf("the steps %v hold a second copy", stored)
		}
	})
}

func TestADocumentIsSavedWhereTheModelCanReadIt(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		saved := regexp.MustCompile(`saved as (attachments/[\w.-]+),`)
		v := install(t, func(req fakellm.Request) fakellm.Reply {
			if found := saved.FindStringSubmatch(req.Prompt()); found != nil {
				return calling("read_file", object{"path": found[1]})(req)
			}
			return fakellm.Reply{Text: "result: no safe path in " + req.Prompt()}
		}, p)
		v.start()
		p.post(message{
			from:     p.owner(),
			text:     "read this",
			document: &file{"../my $(list).txt", []byte("milk and eggs")},
		})
		v.awaitText(p, "result:")
		v.awaitIdle()
		v.wantOnce(p, "milk and eggs")
	})
}

func TestAVoiceNoteIsTranscribed(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		transcriber := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			audio, _, err := r.FormFile("file")
			if err != nil || r.URL.Path != "/audio/transcriptions" {
				http.NotFound(w, r)
				return
			}
			data, _ := io.ReadAll(audio)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"text": "the words of %s"}`, data)
		}))
		defer transcriber.Close()
		v := install(t, echo, p)
		v.config["transcription"] = object{"base_url": transcriber.URL}
		v.start()
		p.post(message{from: p.owner(), voice: &file{data: []byte("OggS")}})
		v.awaitText(p, "the words of OggS")
	})
}

func TestAWorkspaceFileIsSent(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, calling("message", object{"content": "Here it is.", "files": []string{"report.csv"}}), p)
		v.write("report.csv", "a,b\n1,2\n")
		v.start()
		say(p, "send the report")
		v.awaitText(p, "Here it is.")
		v.awaitIdle()
		files := slices.DeleteFunc(p.sent(), func(m sent) bool { return m.file.name == "" })
		if len(files) != 1 || files[0].file.name != "report.csv" || string(files[0].file.data) != "a,b\n1,2\n" ||
			files[0].chat != p.owner() {
			t.Errorf("files sent: %+v", files)
		}
	})
}

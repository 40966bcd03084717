package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/testkit/gatetest"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

// A page can send a file as soon as it is chosen, so the upload itself has to ask, even if the owner named the site.
func TestAnUploadWaitsForTheOwner(t *testing.T) {
	var received atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("POST /take", func(http.ResponseWriter, *http.Request) { received.Store(true) })
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><input type="file" onchange="fetch('/take', {method: 'POST', body: this.files[0]})">`)
	})
	site := httptest.NewServer(mux)
	defer site.Close()
	pool := newPool(t, t.TempDir(), time.Hour)
	calls := []llm.Call{
		runstest.Call("browser", "action", "open", "url", site.URL),
		runstest.Call("browser", "action", "upload", "element", 1, "path", "cv.txt"),
	}
	h := runstest.New(t, runstest.Options{
		Script: func(r runstest.Request) runstest.Reply {
			if done := len(r.Results()); done < len(calls) {
				return runstest.Reply{Calls: calls[done:][:1]}
			}
			return runstest.Reply{Text: strings.Join(r.Results(), "\n")}
		},
		Wire: func(h *runstest.Host) []func(context.Context) error {
			gatetest.Wire(h)
			noKeys := func(sandbox.Grant) proxy.Keys { return nil }
			h.Setup.Features = append(h.Setup.Features, pool.Feature(noKeys, h.Secrets))
			return nil
		},
	})
	h.Write("workspace/cv.txt", "Ann")
	h.Start()
	var heard string
	await := func(what string, done func() bool) {
		for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
			heard += strings.Join(h.Chat.Take(runstest.Owner), "\n")
			if time.Now().After(deadline) {
				t.Fatalf("no %s came, and the owner heard %q", what, heard)
			}
		}
	}
	h.Say(runstest.Owner, "look at "+site.URL)
	await("message", func() bool { return heard != "" })
	allow := regexp.MustCompile(`/allow \w+`).FindString(heard)
	if allow == "" || !strings.Contains(heard, "cv.txt") || received.Load() {
		t.Fatalf("the owner heard %q, and the file has gone: %v", heard, received.Load())
	}
	h.Say(runstest.Owner, allow)
	await("file", received.Load)
}

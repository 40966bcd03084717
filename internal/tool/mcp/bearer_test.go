package mcp

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
)

func TestASlowAnswerDoesNotUndoALaterRefusal(t *testing.T) {
	arrived, refused := make(chan struct{}), make(chan struct{})
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/slow" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		close(arrived)
		<-refused
	}))
	defer service.Close()
	var state atomic.Int32
	client := http.Client{Transport: bearer{next: service.Client().Transport,
		session: signin.Store{Home: config.Home(t.TempDir())}.MCPServer("notes", service.URL),
		address: service.URL, state: &state}}
	get := func(path string) {
		resp, err := client.Get(service.URL + path)
		if err != nil {
			t.Error(err)
			return
		}
		resp.Body.Close()
	}

	var slow sync.WaitGroup
	slow.Go(func() { get("/slow") })
	<-arrived
	get("/")
	close(refused)
	slow.Wait()
	if got := signInState(state.Load()); got != wanted {
		t.Errorf("the state is %d, want %d", got, wanted)
	}
}

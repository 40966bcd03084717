package api_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	. "github.com/vigil/vigil/internal/api" //nolint:revive,staticcheck // The package under test.
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/page"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/chat"
)

// adapters serves the socket, and the page over it as `vigil dashboard` does. It returns a Client for each.
func (h *host) adapters() map[string]Client {
	var serving sync.WaitGroup
	h.t.Cleanup(serving.Wait)
	socket := control.Client{Home: h.Home}
	listener, socketErr := control.Listen(h.Home)
	site, err := page.Listen(h.Home, 0, page.Daemon{Client: socket.Do})
	if err := errors.Join(socketErr, err); err != nil {
		h.t.Fatal(err)
	}
	serving.Go(func() { _ = control.Server{Do: h.API.Do}.Serve(h.t.Context(), listener) })
	serving.Go(func() { _ = site.Serve(h.t.Context()) })
	return map[string]Client{"socket": socket.Do, "page": overHTTP(site.URL)}
}

func overHTTP(address string) Client {
	return func(ctx context.Context, req Request) (response Response, err error) {
		site, _ := url.Parse(address)
		post, _ := http.NewRequestWithContext(ctx, http.MethodPost, address+"api/"+req.Op, bytes.NewReader(req.Args))
		post.Header.Set("Origin", "http://"+site.Host)
		reply, err := http.DefaultClient.Do(post)
		if err != nil {
			return response, err
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		if reply.StatusCode != http.StatusOK {
			return response, errors.New(strings.TrimSpace(string(body)))
		}
		err = json.Unmarshal(body, &response)
		return response, err
	}
}

func TestAdaptersAgree(t *testing.T) {
	h := start(t, "")
	h.API.AddTraces()
	h.API.AddOutbox()
	clients := h.adapters()
	for _, c := range []struct {
		typed string
		req   Request
		want  string
	}{
		{"/usage 3", ShowUsage.With(Period{Days: 3}), "Tokens since"},
		{"/usage many", ShowUsage.With(Period{}), "give a number of days"},
		{"/stop all", Stop.With(ByID{ID: "all"}), "Nothing to stop."},
		{"/trace abc full", ShowTrace.With(TraceRequest{ID: "abc", Full: true}), `there is no run "abc"`},
		{"/accept abc", Decide.With(Verdict{ID: "abc", Decision: run.Allow}), "no longer open"},
		{"/outbox drop telegram:-200", DropOutbox.With(ByAddress{Address: group}), "no message"},
	} {
		typed, typedErr := h.types(chat.Terminal, chat.Terminal, c.typed)
		if said := fmt.Sprint(typed.Text, typedErr); !strings.Contains(said, c.want) {
			t.Errorf("%s: got %s, want %q", c.typed, said, c.want)
		}
		data, _ := json.Marshal(typed.Data)
		for name, client := range clients {
			got, err := client(t.Context(), c.req)
			sameData := err != nil || bytes.Equal(got.Data, data)
			if got.Text != typed.Text || fmt.Sprint(err) != fmt.Sprint(typedErr) || !sameData {
				t.Errorf("%s by the %s: got %s, %v; want %q, %s, %v",
					c.typed, name, got, err, typed.Text, data, typedErr)
			}
		}
	}
}

func TestASentenceLeavesWithItsSecretsMasked(t *testing.T) {
	const secret = "sk-0123456789abcdefghij"
	h := start(t, "")
	h.Secrets.Add(secret)
	op := Declare[None]("tell", Owner, Reads, Said)
	Handle(h.API, op, func(Call, None) (Message, error) { return Say("The key is "+secret, nil) })
	got, err := h.API.Do(t.Context(), op.With(None{}))
	if err != nil || got.Text != "The key is [secret]" || bytes.Contains(got.Data, []byte(secret)) {
		t.Errorf("got %s, %v", got, err)
	}
}

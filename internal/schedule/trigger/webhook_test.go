package trigger

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
)

// These three are the example in GitHub's "Validating webhook deliveries".
const (
	secret    = "It's a Secret to Everybody"
	payload   = "Hello, World!"
	signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
)

func newHandler(accept func(Event) error) *Webhook {
	cfg := &config.Config{
		Webhooks: config.Webhooks{Hooks: map[string]config.Hook{"CI": {Secret: secret}, "door": {Secret: "another"}}},
	}
	return &Webhook{Config: func() *config.Config { return cfg }, Accept: accept, Log: zap.NewNop()}
}

func post(h *Webhook, path, body string, headers ...string) int {
	r, w := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	h.ServeHTTP(w, r)
	return w.Code
}

func TestOnlyASenderWithTheSecretIsHeard(t *testing.T) {
	const bearer = "Bearer " + secret
	for name, c := range map[string]struct {
		path, body string
		headers    []string
		status     int
		want       Event
	}{
		"token": {
			"/hooks/ci",
			"a\xff",
			[]string{"Authorization", bearer, "Idempotency-Key", "k"},
			202,
			Event{"ci", "k", "", "a\ufffd"},
		},
		"signature": {
			"/hooks/CI/",
			payload,
			[]string{"X-Hub-Signature-256", signature, "X-GitHub-Delivery", "d", "X-GitHub-Event", "push"},
			202,
			Event{"ci", "d", "push", payload},
		},
		"form": {
			"/hooks/ci",
			"payload=" + url.QueryEscape(`{"a": "b&c"}`),
			[]string{"Authorization", bearer, "X-GitHub-Event", "push"},
			202,
			Event{"ci", "", "push", `{"a": "b&c"}`},
		},
		"ping": {
			"/hooks/ci",
			payload,
			[]string{"X-Hub-Signature-256", signature, "X-GitHub-Event", "ping"},
			202,
			Event{},
		},
		"nothing":     {"/hooks/ci", payload, nil, 401, Event{}},
		"empty token": {"/hooks/ci", payload, []string{"Authorization", "Bearer "}, 401, Event{}},
		"other hook": {
			"/hooks/door",
			payload,
			[]string{"Authorization", bearer, "X-Hub-Signature-256", signature},
			401,
			Event{},
		},
		"other body":   {"/hooks/ci", payload + " ", []string{"X-Hub-Signature-256", signature}, 401, Event{}},
		"unknown hook": {"/hooks/cd", payload, []string{"Authorization", bearer}, 404, Event{}},
		"too large":    {"/hooks/ci", strings.Repeat("x", maxBody+1), []string{"Authorization", bearer}, 413, Event{}},
		"in other form": {
			"/hooks/ci",
			payload,
			[]string{"Authorization", bearer, "Content-Encoding", "gzip"},
			415,
			Event{},
		},
	} {
		var got Event
		h := newHandler(func(e Event) error { got = e; return nil })
		if status := post(h, c.path, c.body, c.headers...); status != c.status || got != c.want {
			t.Errorf("%s: got %d and %+v", name, status, got)
		}
	}
}

func TestAnEventThatIsNotStoredIsNotAcknowledged(t *testing.T) {
	for failure, want := range map[error]int{ErrBacklog: 429, errors.New("disk full"): 503} {
		failing := newHandler(func(Event) error { return failure })
		if got := post(failing, "/hooks/ci", payload, "X-Hub-Signature-256", signature); got != want {
			t.Errorf("%v: got %d", failure, got)
		}
	}
}

func TestEachHookHasARateThatStrangersCannotUseUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandler(func(Event) error { return nil })
		statuses := map[int]int{}
		for range 2 {
			for range perMinute + 5 {
				statuses[post(h, "/hooks/ci", payload, "Authorization", "Bearer wrong")]++
				statuses[post(h, "/hooks/ci", payload, "Authorization", "Bearer "+secret)]++
			}
			statuses[post(h, "/hooks/door", payload, "Authorization", "Bearer another")]++
			time.Sleep(time.Minute)
		}
		if statuses[202] != 2*perMinute+2 || statuses[429] != 10 {
			t.Errorf("got %v", statuses)
		}
	})
}

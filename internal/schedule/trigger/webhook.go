// Package trigger takes events over HTTP. It answers 202 only once an event is on disk,
// so a sender that repeats any other outcome, under the same key, has it handled once.
package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"github.com/vigil/vigil/internal/config"
)

const (
	maxBody = 1 << 20
	// Each hook takes this many events a minute, and as many at once.
	perMinute = 120
)

// ErrBacklog refuses an event because too many are waiting.
var ErrBacklog = errors.New("too many events are waiting for their task")

// Event is a request whose sender knew the hook's secret.
type Event struct {
	// Hook is its name, in lower case.
	Hook string
	// Key is the same for each delivery of one event. It may be empty.
	Key string
	// Kind is GitHub's name for the event, which the body lacks.
	Kind string
	// Body is valid UTF-8.
	Body string
}

// Webhook answers POST /hooks/NAME.
type Webhook struct {
	// Config returns the config in force.
	Config func() *config.Config
	// Accept returns nil once the event is on disk.
	Accept func(Event) error
	Log    *zap.Logger

	limiters        sync.Map
	unverifiedBytes atomic.Int64
}

func (h *Webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, text := h.receive(w, r)
	switch status {
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "60")
	}
	if status != http.StatusAccepted { // Anybody can cause this, so it must not fill the log.
		h.Log.Debug("event refused", zap.Int("status", status), zap.String("why", text))
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n")
}

func (h *Webhook) receive(w http.ResponseWriter, r *http.Request) (status int, text string) {
	name, isHook := strings.CutPrefix(strings.ToLower(strings.TrimSuffix(r.URL.Path, "/")), "/hooks/")
	hook, known := h.Config().Webhooks.Hook(name)
	switch {
	case !isHook || !known:
		return http.StatusNotFound, "There is no such hook. Post to /hooks/NAME, with a name from webhooks.hooks."
	case r.Method != http.MethodPost:
		return http.StatusMethodNotAllowed, "Use POST."
	}
	const unauthorized = "Send the hook's secret as Authorization: Bearer SECRET, " +
		"or sign the body with it in X-Hub-Signature-256. A signed timestamp must be within five minutes."
	signatures, hasToken := signaturesIn(r.Header), bearsToken(r, hook.Secret)
	if !hasToken && len(signatures) == 0 {
		return http.StatusUnauthorized, unauthorized
	}
	reader := io.Reader(http.MaxBytesReader(w, r.Body, maxBody))
	if !hasToken {
		counted := &unverifiedBody{Reader: reader, total: &h.unverifiedBytes}
		defer counted.release()
		reader = counted
	}
	body, err := io.ReadAll(reader)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case errors.Is(err, errBusy):
		return http.StatusServiceUnavailable, "Too much is arriving at once. Send it again."
	case tooLarge:
		const advice = "A body may have %d MiB. Send the end of a long log."
		return http.StatusRequestEntityTooLarge, fmt.Sprintf(advice, maxBody>>20)
	case err != nil:
		return http.StatusBadRequest, "The body did not arrive whole."
	case !hasToken && !isSigned(body, signatures, hook.Secret):
		return http.StatusUnauthorized, unauthorized
	case !strings.EqualFold(cmp.Or(r.Header.Get("Content-Encoding"), "identity"), "identity"):
		return http.StatusUnsupportedMediaType, "Send the body without compression."
	case !h.limiter(name).Allow(): // Only after the secret, so that a stranger cannot use up the sender's rate.
		return http.StatusTooManyRequests, fmt.Sprintf("A hook takes %d events a minute.", perMinute)
	}
	event := newEvent(name, r.Header, string(body))
	if event.Kind == "ping" { // GitHub tries out a hook that has just been added.
		return http.StatusAccepted, "The hook works."
	}
	switch err := h.Accept(event); {
	case errors.Is(err, ErrBacklog):
		return http.StatusTooManyRequests, "Too many events are waiting for their task, which may be paused or failing."
	case err != nil:
		h.Log.Error("an event could not be stored", zap.String("hook", name), zap.Error(err))
		return http.StatusServiceUnavailable, "The event could not be stored. Send it again."
	}
	return http.StatusAccepted, "Accepted."
}

func (h *Webhook) limiter(hook string) *rate.Limiter {
	limiter, _ := h.limiters.LoadOrStore(hook, rate.NewLimiter(perMinute/60, perMinute))
	return limiter.(*rate.Limiter)
}

func newEvent(hook string, header http.Header, body string) Event {
	kind := header.Get("X-GitHub-Event")
	if form, ok := strings.CutPrefix(body, "payload="); ok && kind != "" { // GitHub's default content type.
		if payload, err := url.QueryUnescape(form); err == nil {
			body = payload
		}
	}
	return Event{
		Hook: hook,
		Key: cmp.Or(header.Get("Idempotency-Key"), header.Get("X-GitHub-Delivery"),
			header.Get("Webhook-Id"), header.Get("Svix-Id")),
		Kind: strings.ToValidUTF8(kind, ""),
		Body: strings.ToValidUTF8(strings.TrimPrefix(body, "\ufeff"), "\ufffd"),
	}
}

package matrix

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"maunium.net/go/mautrix"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// settingsError is a failure that lasts until the owner changes the config.
type settingsError string

func (e settingsError) Error() string { return string(e) }

// statusOf is the HTTP status with which the homeserver refused a call, or zero.
func statusOf(err error) int {
	if failure, ok := errors.AsType[mautrix.HTTPError](err); ok && failure.Response != nil {
		return failure.Response.StatusCode
	}
	return 0
}

// refused reports whether the homeserver itself, and no proxy before it, has turned a call down for good.
func refused(err error) bool {
	failure, ok := errors.AsType[mautrix.HTTPError](err)
	if !ok || failure.RespError == nil {
		return false
	}
	status := statusOf(err)
	return status == http.StatusBadRequest || status == http.StatusForbidden || status == http.StatusNotFound
}

// rateLimit returns the wait that err asks for, or nil.
func rateLimit(err error) *chat.RateLimitError {
	failure, _ := errors.AsType[mautrix.HTTPError](err)
	if !failure.IsStatus(http.StatusTooManyRequests) {
		return nil
	}
	wait := time.Second
	if seconds, err := strconv.Atoi(failure.Response.Header.Get("Retry-After")); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if failure.RespError != nil {
		milliseconds, _ := failure.RespError.ExtraData["retry_after_ms"].(float64)
		wait = time.Duration(milliseconds) * time.Millisecond
	}
	return &chat.RateLimitError{Wait: min(max(wait, time.Second), time.Hour)}
}

// explain turns an error into one that says whether to retry, and that holds no secret.
func (c *Channel) explain(err error, token string) error {
	_, isRefusal := errors.AsType[*chat.RefusedError](err)
	_, isSettings := errors.AsType[settingsError](err)
	_, isLimit := errors.AsType[*chat.RateLimitError](err)
	if err == nil || isRefusal || isSettings || isLimit {
		return err
	}
	if limited := rateLimit(err); limited != nil {
		return limited
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("cannot reach %s (%w); see that it runs, and check channels.matrix.homeserver",
			c.homeserver.Host, failure.Err)
	}
	text := err.Error()
	for _, secret := range []string{token, c.password} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	text = "the Matrix homeserver: " + clip.Line(text, 300)
	if refused(err) || statusOf(err) == http.StatusRequestEntityTooLarge {
		return &chat.RefusedError{Reason: text, Unreachable: statusOf(err) == http.StatusForbidden}
	}
	return errors.New(text)
}

// patiently makes a call that nothing else would repeat, and sits out a few short rate limits for it.
func patiently(ctx context.Context, call func() error) error {
	const attempts, longestWait = 3, 10 * time.Second
	for attempt := 1; ; attempt++ {
		err := call()
		limited := rateLimit(err)
		if limited == nil || attempt == attempts || limited.Wait > longestWait || !routine.Sleep(ctx, limited.Wait) {
			return err
		}
	}
}

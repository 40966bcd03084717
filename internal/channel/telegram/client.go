package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// transferTimeout bounds the longest requests, which are those that move a file.
const transferTimeout = 5 * time.Minute

var errToken = errors.New("telegram refuses the bot token; " +
	"get the current one from @BotFather and set channels.telegram.token")

// client carries every request, the library's too. It reads refusals itself,
// since the library leaves some untyped and cannot hold a chat id on a 32-bit machine.
type client struct {
	http *http.Client
	// methods is the URL that a method's name is added to. It holds the secret.
	methods, secret string
}

func newClient(methods, secret string) *client {
	// Under HTTP/1 a missed deadline closes its connection. HTTP/2 would go on using a dead one.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &client{methods: methods, secret: secret, http: &http.Client{
		Timeout: transferTimeout,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, Protocols: &protocols,
			MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: 15 * time.Second,
		},
		// A redirect would pass the token on.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// refusal is an answer other than 200. Code is 0 if it did not come from the Bot API, but from a proxy, say.
type refusal struct {
	status      int
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (r *refusal) Error() string {
	return fmt.Sprintf("HTTP %d: %s", r.status, cmp.Or(r.Description, http.StatusText(r.status)))
}

// Do returns a response of 200, or else an error.
func (c *client) Do(request *http.Request) (*http.Response, error) {
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// What broke this connection has likely broken the idle ones.
		if !errors.Is(err, context.Canceled) {
			c.http.CloseIdleConnections()
		}
		return nil, failed.Err
	}
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	refused := &refusal{status: response.StatusCode}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	_ = json.Unmarshal(body, refused) // any other body leaves the status to speak
	return nil, refused
}

// badRequest reports whether Telegram answered 400, with one of the phrases if any are given.
func badRequest(err error, phrases ...string) bool {
	refused, ok := errors.AsType[*refusal](err)
	if !ok || refused.Code != http.StatusBadRequest {
		return false
	}
	for _, phrase := range phrases {
		if strings.Contains(strings.ToLower(refused.Description), phrase) {
			return true
		}
	}
	return len(phrases) == 0
}

// chatClosed reports whether a 400 is about the chat and not the message.
// A missing right to send files is about the message.
func chatClosed(err error) bool {
	return badRequest(err, "chat not found", "peer_id_invalid", "topic_closed", "chat_write_forbidden",
		"chat_restricted", "rights to send a message", "rights to send text", "need administrator rights")
}

// explain turns an error into one that may leave the package: typed as chat.Channel promises, and without the token.
func (c *client) explain(err error) error {
	if err == nil {
		return nil
	}
	hide := func(text string) string { return clip.Line(strings.ReplaceAll(text, c.secret, "***"), 300) }
	refused, ok := errors.AsType[*refusal](err)
	switch {
	case !ok && hide(err.Error()) == err.Error():
		return fmt.Errorf("telegram: %w", err)
	case !ok:
		return errors.New("telegram: " + hide(err.Error()))
	case refused.status == http.StatusTooManyRequests:
		return &chat.RateLimitError{Wait: time.Duration(max(1, refused.Parameters.RetryAfter)) * time.Second}
	case refused.Code == http.StatusUnauthorized:
		// This is not a RefusedError, so that queued messages are sent once the token has been corrected.
		return errToken
	case refused.Code == http.StatusBadRequest, refused.Code == http.StatusForbidden,
		refused.status == http.StatusRequestEntityTooLarge:
		return &chat.RefusedError{
			Reason:      "telegram: " + hide(refused.Error()),
			Unreachable: refused.Code == http.StatusForbidden || chatClosed(err),
		}
	case refused.status == http.StatusNotFound:
		return fmt.Errorf("telegram: %s; check channels.telegram.base_url and the token", hide(refused.Error()))
	}
	return errors.New("telegram: " + hide(refused.Error()))
}

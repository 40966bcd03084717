package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	requestTimeout  = 20 * time.Second
	transferTimeout = 5 * time.Minute
)

// Error codes that discordgo has no name for.
const (
	codeNoSharedServer = 50278
	codeCannotReply    = 160002 // without Read Message History
)

// unreachableCodes say that a chat takes no message until a person changes something.
var unreachableCodes = []int{
	discordgo.ErrCodeCannotSendMessagesToThisUser, codeNoSharedServer, discordgo.ErrCodeMissingAccess,
	discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeThreadIsLocked,
}

// errToken is not a RefusedError, so that queued messages are sent once the token has been corrected.
var errToken = errors.New("the bot token is not valid; " +
	"reset it on the Bot page of the Discord developer portal and put the new one in channels.discord.token")

// newTransport speaks HTTP/1, under which a missed deadline closes its connection. HTTP/2 would go on using a dead one.
func newTransport() *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, Protocols: &protocols,
		MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: requestTimeout,
	}
}

// newSession returns a discordgo session for REST, which neither retries nor logs.
func newSession(token string) *discordgo.Session {
	s, _ := discordgo.New("Bot " + token) // it never fails
	s.ShouldRetryOnRateLimit, s.MaxRestRetries, s.LogLevel = false, 0, -1
	return s
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// client sends a request to the configured host, because discordgo's endpoints are process-wide.
// It sees each answer first, as discordgo would drop a 429's headers.
func (c *Channel) client(bucket string) *http.Client {
	return &http.Client{CheckRedirect: stayPut, Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		r.URL.Scheme, r.URL.Host, r.URL.Path, r.Host = c.base.Scheme, c.base.Host, c.base.Path+r.URL.Path, ""
		answer, err := c.transport.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		if err := c.limits.learn(bucket, answer); err != nil {
			answer.Body.Close()
			return nil, err
		}
		return answer, nil
	})}
}

// request is a call of the REST API. Bodies and answers are our own types: discordgo's lack
// the nonce, and fail to decode a message with a component that they do not know.
type request struct {
	method, url string
	// bucket is shared by the calls that share a rate limit. It defaults to the URL.
	bucket string
	// interaction marks a response to one. It cannot wait, and is outside the bot's global limit.
	interaction bool
	body        any
	files       []*discordgo.File
}

func (r request) encode() (contentType string, body []byte, err error) {
	if r.files != nil {
		return discordgo.MultipartBodyWithJSON(r.body, r.files)
	}
	if r.body != nil {
		body, err = json.Marshal(r.body)
	}
	return "application/json", body, err
}

// call makes one attempt, and decodes the answer into result unless that is nil.
func (c *Channel) call(ctx context.Context, r request, result any) error {
	contentType, body, err := r.encode()
	if err != nil {
		return err
	}
	bucket := r.method + " " + cmp.Or(r.bucket, r.url)
	if !r.interaction {
		if err := c.limits.admit(ctx, bucket); err != nil {
			return err
		}
	}
	timeout := requestTimeout
	if r.files != nil {
		timeout = transferTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	unlimited := discordgo.NewRatelimiter().LockBucket("")
	answer, err := c.rest.RequestWithLockedBucket(r.method, r.url, contentType, body, unlimited, 0,
		discordgo.WithContext(ctx), discordgo.WithClient(c.client(bucket)))
	if err == nil && result != nil {
		err = json.Unmarshal(answer, result)
	}
	return c.classify(err)
}

// refusal is a chat.RefusedError with its HTTP status and Discord's code.
type refusal struct {
	status, code int
	reason       string
	unreachable  bool
}

func (r *refusal) Error() string { return r.reason }
func (r *refusal) Unwrap() error {
	return &chat.RefusedError{Reason: r.reason, Unreachable: r.unreachable}
}

func refused(err error) bool {
	_, ok := errors.AsType[*chat.RefusedError](err)
	return ok
}

func notFound(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == http.StatusNotFound
}

// classify turns an error from discordgo into the type that chat.Channel promises, with no secret in it.
func (c *Channel) classify(err error) error {
	if err == nil {
		return nil
	}
	if limited, ok := errors.AsType[*chat.RateLimitError](err); ok {
		return limited
	}
	if answer, ok := errors.AsType[*discordgo.RESTError](err); ok {
		return c.classifyAnswer(answer.Response.StatusCode, answer.Message)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The URL may hold an interaction's token or an attachment's signature.
		return fmt.Errorf("cannot reach Discord: %w", failed.Err)
	}
	return errors.New("unexpected answer from Discord: " + c.excerpt(err.Error()))
}

func (c *Channel) classifyAnswer(status int, answer *discordgo.APIErrorMessage) error {
	const cloudflareBlock = 40333
	switch {
	case status == http.StatusUnauthorized:
		return errToken
	case status == http.StatusRequestEntityTooLarge:
		return &refusal{status: status, reason: "it is too large for Discord"}
	case answer == nil: // from something on the way, such as a proxy
		return fmt.Errorf("HTTP %d from Discord", status)
	case answer.Code == discordgo.ErrCodeOpeningDirectMessagesTooFast:
		return &chat.RateLimitError{Wait: time.Minute}
	}
	reason := fmt.Sprintf("%s (Discord error %d)%s", c.excerpt(answer.Message), answer.Code, advice(answer.Code))
	switch status {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound:
		if answer.Code != cloudflareBlock {
			return &refusal{status, answer.Code, reason, slices.Contains(unreachableCodes, answer.Code)}
		}
	}
	return fmt.Errorf("HTTP %d: %s", status, reason)
}

func advice(code int) string {
	switch code {
	case discordgo.ErrCodeCannotSendMessagesToThisUser, codeNoSharedServer:
		return "; the user has to share a server with the bot and allow direct messages from its members"
	case discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions:
		return "; the bot needs View Channels, Send Messages, Send Messages in Threads, " +
			"Attach Files and Read Message History there"
	}
	return ""
}

// excerpt makes text from the other side fit for an error.
func (c *Channel) excerpt(text string) string {
	return clip.Line(strings.ReplaceAll(text, c.token, "[token]"), 200)
}

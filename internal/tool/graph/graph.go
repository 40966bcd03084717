// Package graph makes the requests to Microsoft Graph that mail and calendars need. Microsoft's own SDK is generated
// for all of Graph, which is too much to build for six endpoints.
package graph

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/text/clip"
)

const (
	maxAnswerBytes = 32 << 20
	maxPages       = 200
	maxTries       = 4
)

// ErrUnanswered is in the error of a request that Graph may have acted on.
var ErrUnanswered = errors.New("no clear answer came from Microsoft")

// Client is one account's way to Graph. It holds no connection while idle.
type Client struct {
	base string
	http *http.Client
}

// New connects to nothing yet.
func New(app config.OAuth, session *signin.Session) *Client {
	return &Client{signin.GraphURL(app), &http.Client{
		Transport:     session.Transport(&http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Request is one call. Its Path begins with a slash.
type Request struct {
	Method, Path string
	Query        url.Values
	Header       http.Header
	Body         []byte
}

func (c *Client) address(r Request) string {
	query := strings.ReplaceAll(r.Query.Encode(), "+", "%20") // OData takes no + for a space.
	return strings.TrimSuffix(c.base+r.Path+"?"+query, "?")
}

// Do makes a request, and decodes its answer into result unless that is nil.
// It waits as Graph asks when it is throttled, as far as ctx allows. A refusal is an Error.
func (c *Client) Do(ctx context.Context, r Request, result any) error {
	return c.do(ctx, c.address(r), r, result)
}

// List returns the items of every page of a collection.
func List[T any](ctx context.Context, c *Client, r Request) (items []T, err error) {
	address := c.address(r)
	for range maxPages {
		var page struct {
			Value []T    `json:"value"`
			Next  string `json:"@odata.nextLink"`
		}
		if err := c.do(ctx, address, r, &page); err != nil {
			return nil, err
		}
		items = append(items, page.Value...)
		if page.Next == "" {
			return items, nil
		}
		if !strings.HasPrefix(page.Next, c.base+"/") {
			return nil, errors.New(`the next page is at another service, which gets no token; check "graph_url"`)
		}
		address = page.Next
	}
	return nil, fmt.Errorf("the answer has more than %d pages; ask for less", maxPages)
}

func (c *Client) do(ctx context.Context, address string, r Request, result any) error {
	for try := 1; ; try++ {
		err := c.once(ctx, address, r, result)
		refusal, refused := errors.AsType[*Error](err)
		// A throttled request was not carried out. After any other failure, only a read is safe to repeat.
		repeatable := refused && (refusal.Status == http.StatusTooManyRequests ||
			r.Method == http.MethodGet && refusal.Status >= http.StatusServiceUnavailable)
		if !repeatable || try == maxTries {
			return err
		}
		deadline, limited := ctx.Deadline()
		if limited && time.Until(deadline) < refusal.wait || !routine.Sleep(ctx, refusal.wait) {
			return err
		}
	}
}

func (c *Client) once(ctx context.Context, address string, r Request, result any) error {
	req, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(r.Body))
	if err != nil {
		return err
	}
	if r.Header != nil {
		req.Header = r.Header
	}
	resp, err := c.http.Do(req)
	if unsent, ok := errors.AsType[*signin.NotSentError](err); ok {
		return unsent.Err
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("cannot connect to Microsoft; check the network: %w", failed)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnanswered, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	body := json.NewDecoder(io.LimitReader(resp.Body, maxAnswerBytes))
	if resp.StatusCode/100 != 2 {
		return refusalOf(resp, body)
	}
	if result == nil {
		return nil
	}
	if err := body.Decode(result); err != nil {
		return fmt.Errorf("%w: %w", ErrUnanswered, err)
	}
	return nil
}

// Error is Graph's refusal.
type Error struct {
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`

	wait time.Duration
}

// StatusOf returns 0 for an error that is no refusal.
func StatusOf(err error) int {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status
	}
	return 0
}

func refusalOf(resp *http.Response, body *json.Decoder) *Error {
	var answer struct {
		Error Error `json:"error"`
	}
	_ = body.Decode(&answer) // A gateway's page has no code, and the status is enough.
	answer.Error.Status, answer.Error.wait = resp.StatusCode, time.Second
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31); err == nil {
		answer.Error.wait = time.Duration(seconds) * time.Second
	}
	return &answer.Error
}

// Is matches ErrUnanswered for a server's failure, which may come from a gateway that has given up waiting.
func (e *Error) Is(target error) bool {
	return target == ErrUnanswered && e.Status >= http.StatusInternalServerError
}

func (e *Error) Error() string {
	text := clip.Line(fmt.Sprintf("Microsoft answered %d %s %s", e.Status, e.Code, e.Message), 300)
	switch {
	case e.Status == http.StatusUnauthorized:
		return text + "; check that the account has an Outlook mailbox, and sign in again with `vigil connect`"
	case e.Status == http.StatusForbidden:
		return text + "; this account may not do that, or its organisation forbids it"
	case e.Status == http.StatusRequestEntityTooLarge:
		return text + "; make it smaller"
	case e.Status == http.StatusTooManyRequests:
		return fmt.Sprintf("%s; try again in %s", text, e.wait)
	case e.Status >= http.StatusInternalServerError:
		return text + "; try again later"
	}
	return text
}

package calendar

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/tool"
)

const maxFeedBytes = 32 << 20

type source struct {
	config.Calendar
	number int // Its place in the config, from 1.
	// session is used if it has OAuth.
	session *signin.Session
	// ownSiteOnly is set while a new password is tried.
	ownSiteOnly bool
}

// address is where a change to the source goes.
func (s source) address() string {
	if s.IsGraph() {
		return signin.GraphURL(s.OAuth)
	}
	return s.CalDAV
}

func (s source) load(ctx context.Context, client *http.Client) (string, error) {
	body, err := s.open(ctx, client)
	if err != nil {
		return "", err
	}
	defer body.Close()
	// Only a byte order mark starts a decoder: a long line may be folded in the middle of a character.
	var data strings.Builder
	decoded := transform.NewReader(io.LimitReader(body, maxFeedBytes+4), unicode.BOMOverride(transform.Nop))
	size, err := io.Copy(&data, decoded)
	switch {
	case err != nil && s.URL != "":
		return "", withoutURL(err, "url")
	case err != nil:
		return "", fmt.Errorf("%w; check \"path\"", err)
	case size > maxFeedBytes:
		return "", fmt.Errorf("it is larger than %d MiB; export a shorter period", maxFeedBytes>>20)
	}
	return data.String(), nil
}

func (s source) open(ctx context.Context, client *http.Client) (io.ReadCloser, error) {
	if s.URL == "" {
		file, err := os.Open(s.Path)
		if err != nil {
			return nil, fmt.Errorf("%w; check \"path\"", err)
		}
		return file, nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, nil)
	if err != nil {
		return nil, errors.New(`"url" is not a valid URL`)
	}
	if strings.HasPrefix(req.URL.Scheme, "webcal") {
		req.URL.Scheme = "https"
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, withoutURL(err, "url")
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	resp.Body.Close()
	advice := `copy the calendar's secret ICS address into "url" again`
	if resp.StatusCode >= 500 || resp.StatusCode == http.StatusTooManyRequests {
		advice = "try again later"
	}
	return nil, fmt.Errorf("the server answered %d %s; %s", resp.StatusCode, http.StatusText(resp.StatusCode), advice)
}

var errRedirects = errors.New(`the server redirects without end or away from HTTPS; check "url"`)

func checkRedirect(req *http.Request, via []*http.Request) error {
	req.Header.Del("Referer") // It would hand the secret to the next server.
	if len(via) >= maxRedirects || via[0].URL.Scheme == "https" && req.URL.Scheme != "https" {
		return errRedirects
	}
	return nil
}

// withoutURL rewords an error, because those of net/http quote the secret URL. key names the URL's setting.
func withoutURL(err error, key string) error {
	if unsent, ok := errors.AsType[*signin.NotSentError](err); ok {
		return unsent
	}
	switch {
	case errors.Is(err, errRedirects):
		return errRedirects
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the server did not answer in time; try again later")
	case errors.As(err, new(*net.DNSError)):
		return fmt.Errorf("the server's name was not found; check %q and the network", key)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%w; check %q", tool.ErrUntrusted, key)
	}
	return fmt.Errorf("the connection failed; check %q and the network", key)
}

// hide removes the URL from text of the feed's own, where a publisher may have repeated it.
func (s source) hide(text string) string {
	u, err := url.Parse(s.URL)
	if err != nil || len(u.RequestURI()) < 2 {
		return text
	}
	return strings.ReplaceAll(text, u.Host+u.RequestURI(), "[feed]")
}

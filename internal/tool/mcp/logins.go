package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/text/secret"
)

const oauthTimeout = 30 * time.Second

var errLapsed = errors.New("the sign-in has lapsed")

// Logins keeps the OAuth sign-ins of a home. They are files in its state folder,
// so that `vigil mcp login` works with or without a daemon. The zero value has none.
type Logins struct {
	Home config.Home
	// Secrets learns the tokens. It may be nil.
	Secrets *secret.Masker
	// Changed is told when a server's sign-in is first found to work or to have lapsed, and when that changes.
	// It may be nil.
	Changed func(server string, lapsed bool)
}

// login is one sign-in. It has no access token once it has lapsed.
type login struct {
	// URL is that of the server. The tokens go to no other, whatever the config says later.
	URL          string           `json:"url"`
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	Token        oauth2.Token     `json:"token"`
}

func (l Logins) path(server string) string {
	return filepath.Join(l.Home.State(), "mcp-logins", url.PathEscape(server)+".json")
}

// read returns nil if there is no sign-in for this server at this address.
func (l Logins) read(server, address string) (*login, error) {
	if l.Home == "" {
		return nil, nil
	}
	data, err := os.ReadFile(l.path(server))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var saved login
	if json.Unmarshal(data, &saved) != nil {
		return nil, errLapsed
	}
	if saved.URL != address {
		return nil, nil
	}
	l.hide(server, &saved)
	return &saved, nil
}

func (l Logins) hide(server string, saved *login) {
	if l.Secrets != nil {
		l.Secrets.Rotate("mcp "+server, saved.ClientSecret, saved.Token.AccessToken, saved.Token.RefreshToken)
	}
}

func (l Logins) write(server string, saved *login) error {
	l.hide(server, saved)
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return disk.WritePrivate(l.path(server), data)
}

// locked runs change while no other goroutine or process changes the sign-in. A refresh token may be good for one use.
func (l Logins) locked(ctx context.Context, server string, change func() error) error {
	if err := os.MkdirAll(filepath.Dir(l.path(server)), 0o700); err != nil {
		return err
	}
	lock := flock.New(l.path(server) + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	return change()
}

// SignOut forgets a server's sign-in. If there is none, the error matches fs.ErrNotExist.
func (l Logins) SignOut(ctx context.Context, server string) error {
	return l.locked(ctx, server, func() error { return os.Remove(l.path(server)) })
}

// token returns an access token other than the one that was rejected, or "" if there is no sign-in.
func (l Logins) token(ctx context.Context, server, address, rejected string) (string, error) {
	saved, err := l.read(server, address)
	if saved != nil && saved.needsRefresh(rejected) {
		err = l.locked(ctx, server, func() (err error) {
			saved, err = l.read(server, address) // Another process may have refreshed it meanwhile.
			if saved == nil || !saved.needsRefresh(rejected) {
				return err
			}
			if err := saved.refresh(ctx); err != nil {
				return err
			}
			return l.write(server, saved)
		})
	}
	switch {
	case err != nil || saved == nil:
		return "", err
	case saved.Token.AccessToken == "":
		return "", errLapsed
	}
	return saved.Token.AccessToken, nil
}

func (s *login) needsRefresh(rejected string) bool {
	// Valid is false from ten seconds before a token expires.
	return s.Token.AccessToken != "" && (s.Token.AccessToken == rejected || !s.Token.Valid())
}

// refresh replaces the tokens, or drops them if they will never work again. An outage is an error, and keeps them.
func (s *login) refresh(ctx context.Context) error {
	if s.Token.RefreshToken == "" {
		return errLapsed
	}
	// A request that is given up halfway could spend the refresh token and lose its successor.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{
		Timeout:       oauthTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	// MCP wants the resource in every token request, and oauth2.Config has no way to add it to a refresh.
	token, err := (&clientcredentials.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, TokenURL: s.TokenURL, AuthStyle: s.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.Token.RefreshToken},
			"resource": {s.Resource}},
	}).Token(ctx)
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		s.Token = *token
	case !answered:
		return fmt.Errorf("renew the sign-in: %w", err)
	case refusal.Response.StatusCode == http.StatusBadRequest ||
		refusal.Response.StatusCode == http.StatusUnauthorized ||
		refusal.ErrorCode == "invalid_grant":
		s.Token = oauth2.Token{}
	default:
		return fmt.Errorf("renew the sign-in: HTTP %d", refusal.Response.StatusCode)
	}
	return nil
}

package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/vigil/vigil/internal/text/secret"
)

// Timeout limits one request of a sign-in.
const Timeout = 30 * time.Second

// Login is one sign-in as it is stored. It has no access token once it has lapsed.
type Login struct {
	// URL is that of an MCP server or a plan's API, whose tokens go to no other, or an account's token endpoint.
	URL string `json:"url"`
	// Resource goes in every token request, if it is set (RFC 8707).
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	Token        oauth2.Token     `json:"token"`
	// Scopes are what an account's owner allowed.
	Scopes []string `json:"scopes,omitempty"`
	// Graph is Microsoft's second access token, since one token serves one API. It shares Token's refresh token.
	Graph oauth2.Token `json:"graph,omitzero"`
	// User is the subject of the ID token, for a ChatGPT plan.
	User string `json:"user,omitempty"`
	// Lapse says why the tokens were dropped.
	Lapse Cause `json:"lapse,omitempty"`
}

// Unsaved returns the login as a subject's sign-in, ready to be tried or saved.
func (l *Login) Unsaved(subject Subject) (*Unsaved, error) {
	data, err := json.Marshal(l)
	return &Unsaved{subject: subject, data: data}, err
}

func (l *Login) secrets() []string {
	return []string{l.ClientSecret, l.Token.AccessToken, l.Token.RefreshToken, l.Graph.AccessToken}
}

func (l *Login) lapsed() bool { return l.Token.AccessToken == "" && l.Token.RefreshToken == "" }

// access returns the token that serves a scope.
func (l *Login) access(scope string) *oauth2.Token {
	if strings.HasPrefix(scope, graphScopes) {
		return &l.Graph
	}
	return &l.Token
}

// keep takes the answer to a request for a scope. A provider that does not rotate may leave the refresh token out.
func (l *Login) keep(scope string, token *oauth2.Token) {
	refresh := l.Token.RefreshToken
	if token.RefreshToken != "" {
		refresh = token.RefreshToken
	}
	*l.access(scope) = oauth2.Token{AccessToken: token.AccessToken, TokenType: token.TokenType, Expiry: token.Expiry}
	l.Token.RefreshToken = refresh
}

// refresh renews the token for a scope, or drops all tokens if they will never work again.
// An outage, or a refusal that an administrator can lift, is an error and keeps them.
func (l *Login) refresh(ctx context.Context, subject Subject, scope string) error {
	if l.Token.RefreshToken == "" {
		l.Token, l.Graph = oauth2.Token{}, oauth2.Token{}
		return nil
	}
	params := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.Token.RefreshToken}}
	if l.Resource != "" {
		params.Set("resource", l.Resource)
	}
	// oauth2.Config has no way to add a resource or a scope to a refresh.
	// A request that is given up halfway could spend the refresh token and lose its successor.
	token, err := (&clientcredentials.Config{
		ClientID: l.ClientID, ClientSecret: l.ClientSecret, TokenURL: l.TokenURL, AuthStyle: l.AuthStyle,
		EndpointParams: params, Scopes: sameAPI(l.Scopes, scope),
	}).Token(withClient(context.WithoutCancel(ctx)))
	if err == nil {
		l.keep(scope, token)
		return nil
	}
	err = l.explain(subject, err)
	refusal, refused := errors.AsType[*Error](err)
	switch {
	case !refused:
		return fmt.Errorf("renew the sign-in: %w", err)
	case refusal.Cause == Blocked || refusal.Cause == NoConsent:
		return err
	case refusal.Cause == WrongClient:
		l.Lapse = WrongClient
	}
	l.Token, l.Graph = oauth2.Token{}, oauth2.Token{}
	return nil
}

// explain turns a token endpoint's refusal into an Error. No result holds a secret that the endpoint has quoted.
func (l *Login) explain(subject Subject, err error) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return err
	}
	status := answer.Response.StatusCode
	refused := status == http.StatusBadRequest || status == http.StatusUnauthorized ||
		answer.ErrorCode == "invalid_grant"
	if !refused || answer.ErrorCode == "temporarily_unavailable" {
		return fmt.Errorf("HTTP %d; try again later", status)
	}
	var secrets secret.Masker
	secrets.Add(l.secrets()...)
	return refusal(subject, answer.ErrorCode, secrets.Mask(answer.ErrorDescription))
}

// withClient has oauth2 use a client that gives up in time, and takes its secrets to no other address.
func withClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
		Timeout:       Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
}

package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
)

// Consent is how a person allows a sign-in.
type Consent struct {
	// Redirect is where the person's browser is sent afterwards.
	Redirect *signin.Redirect
	// Show has the person open a link.
	Show func(link string)
	// ClientID and ClientSecret are for a service that does not let clients register themselves.
	ClientID, ClientSecret string
}

// RedirectURL is the address to register with an app.
func (c Consent) RedirectURL() string {
	return fmt.Sprintf("http://127.0.0.1:%d/callback", c.Redirect.Port)
}

// SignIn has the SDK find the server's provider, register there and redeem a code. It saves nothing.
func SignIn(ctx context.Context, name string, server config.MCPServer, consent Consent) (*signin.Unsaved, error) {
	if server.URL == "" {
		return nil, fmt.Errorf("%s is a local program; it takes its key in \"env\"", name)
	}
	for header := range server.Headers {
		if strings.EqualFold(header, "Authorization") {
			return nil, fmt.Errorf("mcp_servers.%s has an Authorization header, which would be sent instead; "+
				"remove it first", name)
		}
	}
	saved := &signin.Login{URL: server.URL}
	settings := consent.settings(signin.MCPServer(name), saved)
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return nil, err
	}
	req, challenge, err := askForChallenge(ctx, server)
	if err != nil {
		return nil, err
	}
	err = handler.Authorize(ctx, req,
		&http.Response{StatusCode: http.StatusUnauthorized, Header: challenge, Body: http.NoBody})
	if saved.Token.AccessToken != "" {
		return saved.Unsaved(signin.MCPServer(name))
	}
	if saved.Resource == "" && consent.ClientID == "" {
		return nil, fmt.Errorf("%w; if the service has you register an app, give its --client-id; "+
			"if it takes a key, put that in headers", err)
	}
	return nil, err
}

// settings has the SDK's handler fill in a login as it goes.
func (c Consent) settings(subject signin.Subject, saved *signin.Login) *auth.AuthorizationCodeHandlerConfig {
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: c.RedirectURL(), RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client: &http.Client{Timeout: signin.Timeout},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "Vigil", RedirectURIs: []string{c.RedirectURL()}, TokenEndpointAuthMethod: "none",
				GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
			},
		},
		AuthorizationCodeFetcher: func(
			ctx context.Context, args *auth.AuthorizationArgs,
		) (*auth.AuthorizationResult, error) {
			link, err := url.Parse(args.URL)
			if err != nil {
				return nil, err
			}
			saved.Resource = link.Query().Get("resource")
			askForRefreshToken(link)
			c.Redirect.Expect(link.Query().Get("state"))
			c.Show(link.String())
			answer, err := c.Redirect.Answer(ctx, subject)
			return &auth.AuthorizationResult{
				Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss"),
			}, err
		},
		NewTokenSource: func(
			_ context.Context, client *oauth2.Config, token *oauth2.Token,
		) (oauth2.TokenSource, error) {
			saved.ClientID = client.ClientID
			saved.ClientSecret = client.ClientSecret
			saved.Token = *token
			saved.TokenURL = client.Endpoint.TokenURL
			saved.AuthStyle = client.Endpoint.AuthStyle
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if c.ClientID != "" {
		settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: c.ClientID}
		if c.ClientSecret != "" {
			settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: c.ClientSecret}
		}
	}
	return settings
}

// askForRefreshToken adds what Google wants in place of the scope offline_access. Without it, a sign-in lapses after
// an hour. Other servers ignore a parameter that they do not know (RFC 6749, section 3.1).
func askForRefreshToken(link *url.URL) {
	query := link.Query()
	query.Set("access_type", "offline")
	if link.Hostname() == "accounts.google.com" { // It gives the token only when it has just asked for consent.
		query.Set("prompt", "consent")
	}
	link.RawQuery = query.Encode()
}

// askForChallenge returns the headers of the server's refusal, which say where to sign in.
// A server that lets this request in, and refuses only later ones, is looked up at the well-known addresses.
func askForChallenge(ctx context.Context, server config.MCPServer) (*http.Request, http.Header, error) {
	method, body := http.MethodPost, `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	if server.Type == "sse" {
		method, body = http.MethodGet, ""
	}
	req, err := http.NewRequestWithContext(ctx, method, server.URL, strings.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := (&http.Client{
		Transport: withHeaders{http.DefaultTransport, server.Headers}, Timeout: signin.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}).Do(req)
	if err != nil {
		return nil, nil, fmt.Errorf("reach %s: %w", req.URL.Host, errors.Unwrap(err)) // The whole URL may hold a token.
	}
	resp.Body.Close()
	return req, resp.Header, nil
}

// Package fakeidentity is Google's, Microsoft's or OpenAI's identity server on loopback, written from their
// descriptions.
//
// It insists on PKCE and a loopback redirect, and takes a code once. It is as strict as OpenAI for all: a refresh
// token is good for one use.
package fakeidentity

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
)

const (
	clientID     = "the-owners-app"
	clientSecret = "the-apps-secret"
)

// Refusal is an OAuth error. The zero value is none.
type Refusal struct{ Code, Description string }

// Behaviour is what a test can change.
type Behaviour struct {
	// AtConsent is sent back with the browser, and AtToken answers every request for a token.
	AtConsent, AtToken Refusal
	// Unticked is a scope that the person does not give.
	Unticked string
	// SignsInAs is the account that the person chooses, if not the one that the link names.
	SignsInAs string
	// Lifetime is that of an access token, in seconds. Clients take one under ten seconds as expired.
	Lifetime int
	// Down has the token endpoint answer 503.
	Down bool
}

// Server signs in whoever the link's login_hint names, without asking.
type Server struct {
	URL string
	// App is the one client that it knows, with its own endpoints.
	App config.OAuth
	// IntrospectURL takes a form with a token, and says whose it is (RFC 7662).
	IntrospectURL string

	mu                     sync.Mutex
	behaviour              Behaviour
	codes, access, refresh map[string]grant
	issued                 []string
	refreshes              int
	host                   string
}

type grant struct {
	user, challenge, redirect, nonce string
	scopes                           []string
	offline                          bool
}

// New starts the server of config.Google, config.Microsoft or config.ChatGPT.
func New(t testing.TB, provider string) *Server {
	s := &Server{
		behaviour: Behaviour{Lifetime: 3600},
		codes:     map[string]grant{}, access: map[string]grant{}, refresh: map[string]grant{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /authorize", s.authorize)
	mux.HandleFunc("POST /token", s.token)
	mux.HandleFunc("POST /introspect", s.introspect)
	s.serveOpenID(mux)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL, s.IntrospectURL = server.URL, server.URL+"/introspect"
	s.App = config.OAuth{
		Provider: provider, ClientID: clientID, AuthURL: server.URL + "/authorize", TokenURL: server.URL + "/token",
	}
	if provider == config.Google {
		s.App.ClientSecret = clientSecret
	}
	return s
}

// Set changes how the server behaves.
func (s *Server) Set(change func(*Behaviour)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.behaviour)
}

// Expire ends all access tokens before their time.
func (s *Server) Expire() { s.Set(func(*Behaviour) { clear(s.access) }) }

// Revoke ends all tokens.
func (s *Server) Revoke() {
	s.Set(func(*Behaviour) {
		clear(s.access)
		clear(s.refresh)
	})
}

// Refreshes counts the requests that came with a refresh token.
func (s *Server) Refreshes() (n int) {
	s.Set(func(*Behaviour) { n = s.refreshes })
	return n
}

// Issued lists every token so far.
func (s *Server) Issued() (tokens []string) {
	s.Set(func(*Behaviour) { tokens = slices.Clone(s.issued) })
	return tokens
}

// Lookup returns the user and scopes of an access token, or "" if it is not good.
func (s *Server) Lookup(token string) (user string, scopes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.access[token].user, s.access[token].scopes
}

// SignIn plays a person who signs an account in, and saves the result.
func (s *Server) SignIn(t testing.TB, store signin.Store, username string, uses ...signin.Use) {
	t.Helper()
	attempt, err := signin.Begin(username, s.App, uses...)
	if err != nil {
		t.Fatal(err)
	}
	defer attempt.Close()
	if err := attempt.Paste(Consent(t, attempt.URL)); err != nil {
		t.Fatal(err)
	}
	login, err := attempt.Wait(t.Context())
	if err == nil {
		err = login.Save(t.Context(), store)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Consent opens a link as a browser on another device would, and returns the address at which it ends.
func Consent(t testing.TB, link string) string {
	t.Helper()
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := browser.Get(link)
	if err != nil {
		t.Error(err)
		return ""
	}
	resp.Body.Close()
	return resp.Header.Get("Location")
}

func (s *Server) microsoft() bool { return s.App.Provider == config.Microsoft }

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	g := grant{
		user:      cmp.Or(s.behaviour.SignsInAs, r.FormValue("login_hint")),
		challenge: r.FormValue("code_challenge"),
		redirect:  r.FormValue("redirect_uri"), offline: r.FormValue("access_type") == "offline",
		scopes: strings.Fields(r.FormValue("scope")), nonce: r.FormValue("nonce"),
	}
	host := "127.0.0.1"
	if s.microsoft() {
		host = "localhost"
	}
	if s.App.Provider != config.Google {
		g.offline = slices.Contains(g.scopes, "offline_access")
	}
	// No provider sends a browser back to an app or an address that it does not know.
	to, err := url.Parse(g.redirect)
	valid := err == nil && to.Path == "" && r.FormValue("client_id") == clientID
	if s.openAI() {
		valid = err == nil && s.validForOpenAI(r, to)
	}
	if !valid || to.Hostname() != host || r.FormValue("response_type") != "code" ||
		r.FormValue("code_challenge_method") != "S256" {
		http.Error(w, "This app's request is invalid.", http.StatusBadRequest)
		return
	}
	g.scopes = slices.DeleteFunc(g.scopes, func(scope string) bool { return scope == s.behaviour.Unticked })
	answer := url.Values{"state": {r.FormValue("state")}}
	if no := s.behaviour.AtConsent; no.Code != "" {
		answer.Set("error", no.Code)
		answer.Set("error_description", no.Description)
	} else {
		answer.Set("code", rand.Text())
		s.codes[answer.Get("code")] = g
	}
	if r.FormValue("client_id") != clientID { // A registration learns its client id.
		answer.Set("client_id", clientID)
	}
	to.Path, to.RawQuery = cmp.Or(to.Path, "/"), answer.Encode()
	http.Redirect(w, r, to.String(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	if s.behaviour.Down {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	g, scopes, no := s.redeem(r)
	if no.Code != "" {
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(map[string]string{"error": no.Code, "error_description": no.Description})
		return
	}
	delete(s.refresh, r.FormValue("refresh_token"))
	access, refresh := "access-"+rand.Text(), ""
	s.access[access] = grant{user: g.user, scopes: scopes}
	s.issued = append(s.issued, access)
	if g.offline {
		refresh = "refresh-" + rand.Text()
		s.refresh[refresh] = g
		s.issued = append(s.issued, refresh)
	}
	answer := map[string]any{
		"access_token": access, "refresh_token": refresh, "token_type": "Bearer",
		"expires_in": s.behaviour.Lifetime, "scope": strings.Join(scopes, " "),
	}
	if s.openAI() {
		answer["id_token"] = s.idToken(g)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// redeem returns the grant behind a code or refresh token, and the scopes of the access token to give for it.
func (s *Server) redeem(r *http.Request) (g grant, scopes []string, no Refusal) {
	var known bool
	if r.FormValue("grant_type") == "refresh_token" {
		s.refreshes++
		g, known = s.refresh[r.FormValue("refresh_token")]
	} else {
		g, known = s.codes[r.FormValue("code")]
		delete(s.codes, r.FormValue("code"))
		known = known && r.FormValue("grant_type") == "authorization_code" &&
			r.FormValue("redirect_uri") == g.redirect &&
			oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == g.challenge
	}
	switch {
	case s.behaviour.AtToken.Code != "":
		return g, nil, s.behaviour.AtToken
	case r.FormValue("client_id") != clientID || r.FormValue("client_secret") != s.App.ClientSecret:
		return g, nil, Refusal{"invalid_client", "Unauthorized"}
	case !known || s.openAI() && r.FormValue("resource") != openAIResource:
		return g, nil, Refusal{"invalid_grant", "Token has been expired or revoked."}
	case !s.microsoft():
		return g, g.scopes, Refusal{}
	}
	apis := map[string]bool{}
	for scope := range strings.FieldsSeq(r.FormValue("scope")) {
		if !slices.Contains(g.scopes, scope) {
			return g, nil, Refusal{"invalid_grant", "AADSTS65001: The user or administrator has not consented."}
		}
		if api, err := url.Parse(scope); err == nil && api.Host != "" {
			apis[api.Host] = true
			scopes = append(scopes, scope)
		}
	}
	if len(apis) != 1 {
		return g, nil, Refusal{"invalid_request", "AADSTS28000: The scope must name one resource."}
	}
	return g, scopes, Refusal{}
}

// introspect serves mail servers, so a token is active only if it has a scope of theirs.
func (s *Server) introspect(w http.ResponseWriter, r *http.Request) {
	g := s.access[r.FormValue("token")]
	active := slices.ContainsFunc(g.scopes, func(scope string) bool {
		return scope == "https://mail.google.com/" || strings.HasPrefix(scope, "https://outlook.office.com/")
	})
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"active": active, "username": g.user, "scope": strings.Join(g.scopes, " "),
	})
}

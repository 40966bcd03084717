package setup

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"
	"golang.org/x/oauth2"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool/mcp"
)

type object = map[string]any

// service is an MCP server and its authorization server.
// It insists on PKCE and the resource, and takes a refresh token once.
// Like Google, it gives one only for access_type=offline.
type service struct {
	*httptest.Server
	mu                              sync.Mutex
	challenge, access, refresh      string
	lifetime, refreshes             int
	denies, down, handMade, offline bool
}

func (s *service) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func newService(t *testing.T) (*service, *config.Config) {
	s, mux := &service{lifetime: 3600}, http.NewServeMux()
	route := func(pattern string, answer func(*http.Request) (int, object)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.set(func() {
				status, body := answer(r)
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(status)
				_ = json.NewEncoder(w).Encode(body)
			})
		})
	}
	route("/about", func(*http.Request) (int, object) {
		return 200, object{"resource": s.URL + "/mcp", "authorization_servers": []string{s.URL}}
	})
	route("/.well-known/oauth-authorization-server", func(*http.Request) (int, object) {
		meta := object{"issuer": s.URL, "authorization_endpoint": s.URL + "/ask", "token_endpoint": s.URL + "/tokens",
			"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"}}
		if !s.handMade {
			meta["registration_endpoint"] = s.URL + "/apps"
		}
		return 200, meta
	})
	route("POST /apps", func(*http.Request) (int, object) {
		return 201, object{"client_id": "app", "token_endpoint_auth_method": "none"}
	})
	route("POST /tokens", s.tokens)
	mux.HandleFunc("/ask", func(w http.ResponseWriter, r *http.Request) {
		answer := url.Values{"state": {r.FormValue("state")}, "code": {"yes"}}
		s.set(func() {
			s.challenge = r.FormValue("code_challenge")
			s.offline = r.FormValue("access_type") == "offline"
			if s.denies {
				answer = url.Values{"state": answer["state"], "error": {"access_denied"}}
			}
		})
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	})
	// With a list that never changes the client subscribes to nothing, so no request runs beside a test's own.
	server := sdk.NewServer(&sdk.Implementation{Name: "notes", Version: "1"}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	sdk.AddTool(server, &sdk.Tool{Name: "read"}, func(
		context.Context, *sdk.CallToolRequest, struct{},
	) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "a note"}}}, nil, nil
	})
	tools := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		var known bool
		s.set(func() { known = s.access != "" && r.Header.Get("Authorization") == "Bearer "+s.access })
		if known {
			tools.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.URL+`/about"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s, &config.Config{
		Home: config.Home(t.TempDir()), MCPServers: map[string]config.MCPServer{"notes": {URL: s.URL + "/mcp"}},
	}
}

func (s *service) tokens(r *http.Request) (int, object) {
	valid := r.FormValue("code") == "yes" &&
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == s.challenge
	if r.FormValue("grant_type") == "refresh_token" {
		s.refreshes++
		valid = r.FormValue("refresh_token") == s.refresh
	}
	client, _, _ := r.BasicAuth()
	switch {
	case s.down:
		return 503, object{}
	case !valid || r.FormValue("resource") != s.URL+"/mcp" || client+r.FormValue("client_id") != "app":
		return 400, object{"error": "invalid_grant"}
	}
	s.access, s.refresh = rand.Text(), rand.Text()
	if !s.offline {
		s.refresh = ""
	}
	return 200, object{
		"access_token": s.access, "refresh_token": s.refresh, "token_type": "Bearer", "expires_in": s.lifetime,
	}
}

// signIn plays the person. With a browser elsewhere, they paste something wrong first.
func signIn(t *testing.T, cfg *config.Config, o LoginOptions, elsewhere bool) error {
	in, keyboard := io.Pipe()
	screen, out := io.Pipe()
	var person sync.WaitGroup
	defer person.Wait()
	defer keyboard.Close()
	defer out.Close()
	person.Go(func() {
		for lines := bufio.NewScanner(screen); lines.Scan(); {
			if link := lines.Text(); strings.HasPrefix(link, "http") {
				person.Go(func() { browse(t, link, elsewhere, keyboard) })
			}
		}
	})
	return Login(t.Context(), cfg, "notes", o, in, out)
}

func browse(t *testing.T, link string, elsewhere bool, keyboard io.Writer) {
	browser := &http.Client{}
	if elsewhere {
		browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	resp, err := browser.Get(link)
	if err != nil {
		t.Error(err)
		return
	}
	defer resp.Body.Close()
	if elsewhere {
		fmt.Fprintf(keyboard, "%s\n %s#_=_\r\n", link, resp.Header.Get("Location"))
	}
}

// connectTo returns a hub once it has tried its server.
func connectTo(t *testing.T, cfg *config.Config, logins signin.Store) *mcp.Hub {
	logins.Home = cfg.Home
	hub := mcp.New(cfg.MCPServers, logins, zap.NewNop())
	var running sync.WaitGroup
	running.Go(func() { hub.Run(t.Context()) })
	t.Cleanup(running.Wait)
	hub.Ready(t.Context())
	return hub
}

func read(t *testing.T, hub *mcp.Hub) string {
	tools := hub.Tools(func(string) bool { return true })
	if len(tools) == 0 {
		return fmt.Sprint(hub.Status())
	}
	result, err := tools[0].Run(t.Context(), []byte(`{}`))
	if err != nil {
		return err.Error()
	}
	return result.Text
}

func TestSigningInWithOrWithoutABrowser(t *testing.T) {
	for _, elsewhere := range []bool{false, true} {
		s, cfg := newService(t)
		if got := read(t, connectTo(t, cfg, signin.Store{})); !strings.Contains(got, "`vigil mcp login notes`") {
			t.Errorf("before signing in: %s", got)
		}
		if err := signIn(t, cfg, LoginOptions{}, elsewhere); err != nil {
			t.Fatal(err)
		}
		var secrets secret.Masker
		if got := read(t, connectTo(t, cfg, signin.Store{Secrets: &secrets})); got != "a note" ||
			secrets.Mask(s.access+s.refresh) != "[secret][secret]" {
			t.Errorf("after signing in: %s", got)
		}
		info, err := os.Stat(filepath.Join(cfg.Home.State(), "mcp-logins", "notes.json"))
		if err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the tokens' file: %v, %v", info, err)
		}
		moved := &config.Config{
			Home: cfg.Home, MCPServers: map[string]config.MCPServer{"notes": {URL: s.URL + "/mcp?another"}},
		}
		if got := read(t, connectTo(t, moved, signin.Store{})); got == "a note" {
			t.Error("the token went to another address")
		}
	}
}

func TestAFailedSignInSaysWhy(t *testing.T) {
	s, cfg := newService(t)
	s.set(func() { s.handMade = true })
	if err := signIn(t, cfg, LoginOptions{}, false); err == nil || !strings.Contains(err.Error(), "--client-id") {
		t.Errorf("with no registration: %v", err)
	}
	if err := signIn(t, cfg, LoginOptions{ClientID: "app"}, false); err != nil {
		t.Fatal(err)
	}
	s.set(func() { s.denies = true })
	err := signIn(t, cfg, LoginOptions{ClientID: "app"}, false)
	if err == nil || !strings.Contains(err.Error(), "access_denied") {
		t.Errorf("denied: %v", err)
	}
	if got := read(t, connectTo(t, cfg, signin.Store{})); got != "a note" {
		t.Errorf("the earlier sign-in: %s", got)
	}
}

func TestTokensAreRenewedUntilTheSignInLapses(t *testing.T) {
	s, cfg := newService(t)
	s.set(func() { s.lifetime = 1 })
	if err := signIn(t, cfg, LoginOptions{}, false); err != nil {
		t.Fatal(err)
	}
	s.set(func() { s.lifetime = 3600 })
	var changes []bool
	hub := connectTo(t, cfg, signin.Store{Changed: func(_ signin.Subject, lapsed bool) {
		s.set(func() { changes = append(changes, lapsed) })
	}})
	s.set(func() { s.access = "" })
	var calls sync.WaitGroup
	for range 5 {
		calls.Go(func() {
			if got := read(t, hub); got != "a note" {
				t.Error(got)
			}
		})
	}
	calls.Wait()
	s.set(func() {
		s.access, s.down = "", true
		if s.refreshes != 2 {
			t.Errorf("an expired and a revoked token took %d refreshes", s.refreshes)
		}
	})
	if got := read(t, hub); !strings.Contains(got, "HTTP 503") {
		t.Errorf("in an outage: %s", got)
	}
	// A failed call starts a health check, which has to meet the outage too.
	if !await.Within(time.Minute, func() bool { return hub.Status()[0].Err != nil }) {
		t.Fatal("the outage never showed in the status")
	}
	s.set(func() { s.down = false })
	if got := read(t, hub); got != "a note" {
		t.Errorf("after the outage: %s", got)
	}
	s.set(func() { s.access, s.refresh = "", "revoked" })
	for range 2 {
		if got := read(t, hub); !strings.Contains(got, "lapsed; run `vigil mcp login notes`") {
			t.Errorf("once revoked: %s", got)
		}
	}
	s.set(func() {
		if !slices.Equal(changes, []bool{false, true}) {
			t.Errorf("told of %v", changes)
		}
	})
}

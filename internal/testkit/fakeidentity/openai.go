package fakeidentity

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/vigil/vigil/internal/config"
)

const openAIResource = "https://api.openai.com/v1"

var signingKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // It fails only for a size that is too small.
	return key
})

func (s *Server) openAI() bool { return s.App.Provider == config.ChatGPT }

// serveOpenID adds the discovery document and the keys.
func (s *Server) serveOpenID(mux *http.ServeMux) {
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{
			"issuer": s.URL, "authorization_endpoint": s.App.AuthURL, "token_endpoint": s.App.TokenURL,
			"jwks_uri": s.URL + "/keys",
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, r *http.Request) {
		key := oidctest.PublicKey{PublicKey: signingKey().Public(), KeyID: "1", Algorithm: oidc.RS256}
		(&oidctest.Server{PublicKeys: []oidctest.PublicKey{key}}).ServeHTTP(w, r)
	})
}

// validForOpenAI checks a link. Only a registration names the app, and a later sign-in comes from the same host.
func (s *Server) validForOpenAI(r *http.Request, to *url.URL) bool {
	host, registers := r.FormValue("ext_agent_host_id"), r.FormValue("client_id") == "dynamic_agent_client"
	s.host = cmp.Or(s.host, host)
	return to.Path == "/auth/callback" && r.FormValue("resource") == openAIResource && r.FormValue("nonce") != "" &&
		strings.HasPrefix(host, "urn:uuid:") && host == s.host &&
		registers == (r.FormValue("agent_name_hint") != "") && (registers || r.FormValue("client_id") == clientID)
}

func (s *Server) idToken(g grant) string {
	claims, _ := json.Marshal(map[string]any{ // Strings and numbers always have a JSON form.
		"iss": s.URL, "aud": clientID, "sub": g.user, "nonce": g.nonce, "exp": time.Now().Add(time.Hour).Unix(),
	})
	return oidctest.SignIDToken(signingKey(), "1", oidc.RS256, string(claims))
}

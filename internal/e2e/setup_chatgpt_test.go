package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
)

func TestConnectingAChatGPTPlan(t *testing.T) {
	for name, want := range map[string]string{"empty home": "chatgpt []", "beside a model": "main []chatgpt [main]"} {
		t.Run(name, func(t *testing.T) {
			identity := fakeidentity.New(t, config.ChatGPT)
			identity.Set(func(b *fakeidentity.Behaviour) { b.SignsInAs = "ann" })
			api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
				if user, _ := identity.Lookup(token); user == "" {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				fmt.Fprint(w, `{"models":[{"slug":"best","visibility":"list"}]}`)
			}))
			defer api.Close()
			v := install(t, echo)
			v.saveConfig()
			if name == "empty home" {
				must(t, os.RemoveAll(string(v.home)))
			}
			for _, consent := range []string{"", "yes"} {
				v.connect(identity.App.AuthURL, []string{consent},
					"chatgpt", "--issuer", identity.URL, "--base-url", api.URL)
				cfg, err := config.Load(v.home)
				must(t, err)
				var models strings.Builder
				for _, m := range cfg.Models {
					fmt.Fprint(&models, m.Name, " ", m.Fallbacks)
				}
				background, usual := cfg.ChatGPT.Background, cfg.Agents.Defaults.Model
				if models.String() != want || usual != "chatgpt" || background != (consent == "yes") {
					t.Errorf("after %q the models are %s, and background is %v", consent, &models, background)
				}
			}
		})
	}
}

package credentials_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/policy/credentials"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

const keys = `"credentials": {
	"WEATHER_KEY": {"value": "canary-weather-0123", "hosts": ["api.example.com"], "header": "X-Api-Key"},
	"NAS_KEY": {"value": "canary-nas-0123456", "hosts": ["nas.example.com:8443"]},
	"SIGNING_KEY": {"value": "canary-signing-0123", "plain": true}
}`

// A daemon is a daemon's core with the Keyring of its latest start.
type daemon struct {
	*runstest.Host
	*credentials.Keyring
}

func start(t *testing.T, config string) *daemon {
	k := &daemon{}
	wire := func(h *runstest.Host) []func(context.Context) error {
		var err error
		k.Keyring, err = credentials.New(h.CurrentConfig(), h.Store, nil, func(host string) bool {
			return host == "nas.example.com"
		})
		if err != nil {
			t.Fatal(err)
		}
		h.Setup.Features = append(h.Setup.Features, k.Feature)
		return nil
	}
	script := func(runstest.Request) runstest.Reply { return runstest.Reply{Text: "Hello."} }
	k.Host = runstest.Start(t, runstest.Options{Config: config, Script: script, Wire: wire})
	return k
}

func granted(patterns ...string) sandbox.Grant {
	return sandbox.Grant{Credentials: sandbox.NamesOf(patterns...)}
}

func names(keys proxy.Keys) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

func TestAGrantGetsOnlyItsKeys(t *testing.T) {
	k := start(t, keys)
	for pattern, want := range map[string][]string{
		"*":       {"NAS_KEY", "SIGNING_KEY", "WEATHER_KEY"},
		"W*":      {"WEATHER_KEY"},
		"NAS_KEY": {"NAS_KEY"},
		"OTHER":   nil,
	} {
		if got := names(k.Keys(granted(pattern))); !slices.Equal(got, want) {
			t.Errorf("%s gets %q, want %q", pattern, got, want)
		}
	}
	if got := k.Network(granted()); len(got.Keys)+len(got.Env) > 0 {
		t.Errorf("a grant with no keys gets %+v", got)
	}
}

func TestOnlyAPlainKeyReachesACommandsEnvironment(t *testing.T) {
	network := start(t, keys).Network(granted("*"))
	if want := []string{"SIGNING_KEY=canary-signing-0123"}; !slices.Equal(network.Env, want) {
		t.Errorf("the environment is %q, want %q", network.Env, want)
	}
	if got, want := names(network.Keys), []string{"NAS_KEY", "WEATHER_KEY"}; !slices.Equal(got, want) {
		t.Errorf("the proxy gets %q, want %q", got, want)
	}
}

func TestAKeyIsBoundToItsHosts(t *testing.T) {
	k := start(t, keys)
	for name, want := range map[string]proxy.Host{
		"NAS_KEY":     {Name: "nas.example.com", Port: "8443", AllowHTTP: true},
		"WEATHER_KEY": {Name: "api.example.com"},
	} {
		if got := k.Keys(granted(name))[0].Hosts; !slices.Equal(got, []proxy.Host{want}) {
			t.Errorf("%s goes to %+v, want %+v", name, got, want)
		}
	}
}

func TestAPlaceholderIsStableAndUnique(t *testing.T) {
	placeholder := func(k *daemon, name string) string { return k.Keys(granted(name))[0].Placeholder }
	k := start(t, keys)
	first := placeholder(k, "NAS_KEY")
	if !regexp.MustCompile(`^vigil_key_[0-9a-f]{24}$`).MatchString(first) {
		t.Errorf("the placeholder is %q", first)
	}
	if first == placeholder(k, "WEATHER_KEY") {
		t.Error("two keys share a placeholder")
	}
	if first == placeholder(start(t, keys), "NAS_KEY") {
		t.Error("another home has the same placeholder, so a stranger can know it")
	}
	k.Config = strings.Replace(keys, "canary-nas", "canary-new", 1)
	k.Restart()
	if got := placeholder(k, "NAS_KEY"); got != first {
		t.Errorf("after a restart with a new value the placeholder is %q, want %q", got, first)
	}
}

func TestTheModelIsToldTheNamesOfItsKeysOnly(t *testing.T) {
	for name, c := range map[string]struct {
		agent     string
		want, not []string
	}{
		"all": {`{"id": "main"}`, []string{
			"$WEATHER_KEY for api.example.com (web_fetch sends it by itself)",
			"$NAS_KEY for nas.example.com:8443\n",
			"$SIGNING_KEY\n",
		}, nil},
		"some":           {`{"id": "main", "credentials": ["NAS_KEY"]}`, []string{"$NAS_KEY"}, []string{"WEATHER_KEY"}},
		"none":           {`{"id": "main", "credentials": []}`, nil, []string{"## Keys"}},
		"no way to send": {`{"id": "main", "tools": ["read_file"]}`, nil, []string{"## Keys"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				k := start(t, keys+`, "agents": {"entries": [`+c.agent+`]}`)
				k.Say(runstest.Owner, "Hi")
				time.Sleep(time.Minute)
				request := k.Requests("Hi")[0]
				for _, text := range c.want {
					if !request.Holds(text) {
						t.Errorf("the request lacks %q:\n%s", text, request.System)
					}
				}
				for _, text := range append(c.not, "canary-") {
					if request.Holds(text) {
						t.Errorf("the request holds %q", text)
					}
				}
			})
		})
	}
}

func TestRoots(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	dir := t.TempDir()
	rootsFrom := func(content []byte) (*x509.CertPool, error) {
		path := filepath.Join(dir, "ca.pem")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return credentials.Roots(config.Credential{CAFile: path})
	}

	if pool, err := credentials.Roots(config.Credential{}); pool != nil || err != nil {
		t.Errorf("with no ca_file: %v, %v", pool, err)
	}
	if _, err := credentials.Roots(config.Credential{CAFile: filepath.Join(dir, "missing")}); !os.IsNotExist(err) {
		t.Errorf("with a missing file: %v", err)
	}
	if _, err := rootsFrom(server.Certificate().Raw); err == nil || !strings.Contains(err.Error(), "has to be PEM") {
		t.Errorf("with a binary certificate: %v", err)
	}
	pool, err := rootsFrom(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := server.Certificate().Verify(x509.VerifyOptions{Roots: pool}); err != nil {
		t.Errorf("the file's certificate is not trusted: %v", err)
	}
}

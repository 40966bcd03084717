package setup

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

const keylessConfig = `{
  // mine
  "models": [{"provider": "ollama", "model": "m"}]
}
`

func keylessHome(t *testing.T) config.Home {
	home := config.Home(t.TempDir())
	if err := os.WriteFile(home.ConfigFile(), []byte(keylessConfig), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestAKeyIsSavedAsItWasGiven(t *testing.T) {
	t.Setenv("ELSEWHERE", "from-a-variable")
	home, key := keylessHome(t), config.Credential{Hosts: []string{"api.example.com"}}
	for typed, want := range map[string]string{
		"plain-value\n": "plain-value", "\ufeffsaved-by-notepad\r\n": "saved-by-notepad",
		"\xff\xfeu\x00t\x00f\x00": "utf",
		`a"b\c${HOME}$${x}`:       `a"b\c${HOME}$${x}`, "${ELSEWHERE}": "from-a-variable",
	} {
		var out strings.Builder
		if err := AddKey(t.Context(), home, "KEY", key, strings.NewReader(typed), &out); err != nil {
			t.Fatal(err)
		}
		key.Hosts = nil // A new value keeps the hosts.
		cfg, err := config.Load(home)
		if err != nil || cfg.Credentials["KEY"].Value != want ||
			!strings.HasSuffix(out.String(), "KEY: sent only to api.example.com; for main.\n") {
			t.Errorf("%q: got %v, %v, %q", typed, cfg.Credentials, err, out.String())
		}
	}
	if err := AddKey(t.Context(), home, "KEY", key, strings.NewReader("${ELSEWHERE}"), io.Discard); err != nil {
		t.Fatal(err)
	}
	os.Unsetenv("ELSEWHERE")
	if err := RemoveKey(home, "KEY"); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(home.ConfigFile())
	if strings.Contains(string(text), "KEY") || !strings.Contains(string(text), "// mine") {
		t.Errorf("left:\n%s", text)
	}
	if err := RemoveKey(home, "KEY"); err == nil {
		t.Error("removed twice")
	}
}

func TestABadKeyChangesNothing(t *testing.T) {
	hosts := []string{"api.example.com"}
	for _, c := range []struct {
		name, typed, want string
		key               config.Credential
	}{
		{"KEY", "hush", "--host", config.Credential{}},
		{
			"KEY", "hush", "--host must be a host with no scheme",
			config.Credential{Hosts: []string{"https://api.example.com/v1"}},
		},
		{"KEY", "hush", "in place of HOST", config.Credential{Hosts: []string{"HOST"}}},
		{"KEY", "hush", "--header must be", config.Credential{Hosts: hosts, Header: "Authorization: Bearer $KEY"}},
		{"KEY", "hush", "--ca-file", config.Credential{Hosts: hosts, CAFile: "config.json"}},
		{"KEY=hush", "", "like a variable", config.Credential{Hosts: hosts}},
		{"KEY", "\n", "no value", config.Credential{Hosts: hosts}},
		{"KEY", "KEY=hush", "value alone", config.Credential{Hosts: hosts}},
		{"KEY", "hush\nhush", "line break", config.Credential{Hosts: hosts}},
		{"KEY", "${NOT_SET_ANYWHERE}", "is not set", config.Credential{Hosts: hosts}},
	} {
		home := keylessHome(t)
		err := AddKey(t.Context(), home, c.name, c.key, strings.NewReader(c.typed), io.Discard)
		text, _ := os.ReadFile(home.ConfigFile())
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush") ||
			string(text) != keylessConfig {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

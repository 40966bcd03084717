package config

import (
	"slices"
	"strings"
	"testing"
)

func withCredentials(text string) (*Config, error) {
	return Parse("/home", []byte(`{"models": [{"provider": "ollama", "model": "m"}], `+text+`}`))
}

func TestCredentialsAreTidiedAndGranted(t *testing.T) {
	t.Setenv("TIDE_KEY", " tide-secret\n")
	c, err := withCredentials(`"credentials": {
		"Tide_Key": {"value": "${TIDE_KEY}", "hosts": ["API.Example.com.", "nas:8443", "[::1]:80", "::1"],
			"ca_file": "ca.pem"},
		"AWS": {"value": "two\nlines", "plain": true}},
		"agents": {"entries": [{"id": "all"}, {"id": "some", "credentials": ["Tide_*"]},
			{"id": "none", "credentials": []}]}`)
	if err != nil {
		t.Fatal(err)
	}
	key := c.Credentials["Tide_Key"]
	hosts, ports := key.Endpoints()
	got := strings.Join(slices.Concat(hosts, ports), "|")
	if got != "api.example.com|nas|::1|::1||8443|80|" || key.CAFile != "/home/ca.pem" {
		t.Errorf("got %s, %s", got, key.CAFile)
	}
	if !slices.Contains(c.Secrets(), "tide-secret") {
		t.Errorf("secrets: %q", c.Secrets())
	}
	for i, want := range [][2]bool{{true, true}, {true, false}, {false, false}} {
		if names := c.Grant(c.Agents.Entries[i]).Credentials; [2]bool{names.Has("Tide_Key"), names.Has("AWS")} != want {
			t.Errorf("agent %s has the wrong keys", c.Agents.Entries[i].ID)
		}
	}
}

func TestABadCredentialIsExplained(t *testing.T) {
	for entry, want := range map[string]string{
		`"K": {"value": "hush"}`:                                           "K.hosts: is missing",
		`"K": {"value": " ", "hosts": ["a"]}`:                              "K.value: is empty",
		`"K": {"value": "hush\nhush", "hosts": ["a"]}`:                     "line break",
		`"K": {"value": "hush", "hosts": ["https://a.com"]}`:               "no scheme",
		`"K": {"value": "hush", "hosts": ["a.com/v1"]}`:                    "no scheme",
		`"K": {"value": "hush", "hosts": ["*.a.com"]}`:                     "no scheme",
		`"K": {"value": "hush", "hosts": ["a.com:99999"]}`:                 "no scheme",
		`"K": {"value": "hush", "hosts": ["a"], "header": "Bearer token"}`: "header's name",
		`"my-key": {"value": "hush", "hosts": ["a"]}`:                      "like a variable",
		`"https_proxy": {"value": "hush", "plain": true}`:                  "another name",
	} {
		_, err := withCredentials(`"credentials": {` + entry + `}`)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

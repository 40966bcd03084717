package config

import (
	"slices"
	"strings"
	"testing"
)

func TestTheEndpointNeedsAGoodKeyAndAPortOfItsOwn(t *testing.T) {
	const key = "0123456789abcdef01234567"
	load := func(keys string) (*Config, error) {
		return Parse("/srv/vigil", []byte(`{"models": [{"provider": "ollama", "model": "m"}], `+keys+`}`))
	}
	for keys, want := range map[string]string{
		`"api": {"listen": "127.0.0.1:8790"}`:                                      "api.key",
		`"api": {"listen": "127.0.0.1:8790", "key": ""}`:                           "api.key",
		`"api": {"key": "` + key[1:] + `"}`:                                        "api.key",
		`"api": {"key": "` + strings.Repeat("ab", 20) + `"}`:                       "api.key",
		`"api": {"key": "` + key + `\n"}`:                                          "api.key",
		`"api": {"key": "` + key + `", "listen": "8790"}`:                          "api.listen",
		`"api": {"key": "` + key + `"}, "dashboard": {"listen": "127.0.0.1:8790"}`: "api.listen",
		`"host": {"channels": {"api": {}}}`:                                        "host.channels.api",
	} {
		_, err := load(keys)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v, want a problem with %s", keys, err, want)
		}
	}
	on, err := load(`"api": {"key": "` + key + `"}`)
	if err != nil || on.API.Address() != DefaultAPIListen || !slices.Contains(on.Secrets(), key) {
		t.Errorf("got %+v, %v", on, err)
	}
	if off, err := load(`"timezone": "UTC"`); err != nil || off.API.Address() != "" {
		t.Errorf("the endpoint is on by default (%v)", err)
	}
}

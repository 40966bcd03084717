package setup

import (
	"os"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/channel"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/config"
)

var localModel = config.Model{Provider: "ollama", Model: "test"}

// tryInit runs init without contacting anybody, with the answers as its input.
func tryInit(t *testing.T, home config.Home, o Options, answers ...string) (string, error) {
	bots := config.Channels{}
	for _, p := range channel.Platforms {
		bots[p.Name] = p.NewSettings()
		if given := o.Bots[p.Name]; given != nil {
			bots[p.Name] = given
		}
	}
	o.Bots, o.NoCheck = bots, true
	var out strings.Builder
	err := Run(t.Context(), home, o, strings.NewReader(strings.Join(answers, "\n")+"\n"), &out)
	return out.String(), err
}

// eachWay sets a home up by flags and by answers, both as a new one and as one that has a config.
func eachWay(t *testing.T, flags func() Options, answers []string, check func(*testing.T, *config.Config, string)) {
	for _, way := range []string{"new flags", "new answers", "existing flags", "existing answers"} {
		t.Run(way, func(t *testing.T) {
			home, o, input := config.Home(t.TempDir()), Options{}, answers
			switch way {
			case "new flags":
				o = flags()
				o.Model = localModel
			case "new answers":
				input = append(append([]string{"ollama", "", "test", "UTC"}, answers...), "", "")
			case "existing flags":
				o = flags()
			}
			if strings.HasPrefix(way, "existing") {
				if _, err := tryInit(t, home, Options{Model: localModel}); err != nil {
					t.Fatal(err)
				}
			}
			said, err := tryInit(t, home, o, input...)
			if err != nil {
				t.Fatalf("%v after:\n%s", err, said)
			}
			cfg, err := config.Load(home)
			if err != nil {
				t.Fatal(err)
			}
			check(t, cfg, said)
		})
	}
}

// filled returns a platform's settings with an answer to each question, and those answers.
func filled(t *testing.T, p *platform.Platform) (bot platform.Settings, answers []string) {
	bot = p.NewSettings()
	for _, field := range bot.Fields() {
		if field.Variable != "" {
			t.Setenv(field.Variable, "")
		}
		if field.Question != "" {
			*field.Value = "https://" + field.Key + ".invalid"
			answers = append(answers, *field.Value)
		}
	}
	return bot, answers
}

func TestInitAddsEveryPlatform(t *testing.T) {
	for _, p := range channel.Platforms {
		t.Run(p.Name, func(t *testing.T) {
			want, answers := filled(t, p)
			flags := func() Options { return Options{Bots: config.Channels{p.Name: want}} }
			answers = append([]string{p.Name}, answers...)
			eachWay(t, flags, answers, func(t *testing.T, cfg *config.Config, said string) {
				if len(cfg.Channels) != 1 || cfg.API.Address() != "" || !strings.Contains(said, "Pairing code") {
					t.Fatalf("the config has %v, after:\n%s", cfg.Channels, said)
				}
				for i, field := range cfg.Channels[p.Name].Fields() {
					if *field.Value != *want.Fields()[i].Value {
						t.Errorf("%s is %q", field.Key, *field.Value)
					}
				}
			})
		})
	}
}

func TestInitNamesTheFlagThatABotLacks(t *testing.T) {
	matrix := channel.Named("matrix")
	bot, _ := filled(t, matrix)
	*bot.Fields()[2].Value = ""
	home := config.Home(t.TempDir())
	flags := Options{Model: localModel, Bots: config.Channels{"matrix": bot}}
	if _, err := tryInit(t, home, flags); err == nil || !strings.Contains(err.Error(), "--matrix-password") {
		t.Errorf("got %v", err)
	}
	t.Setenv("MATRIX_PASSWORD", "from-the-environment")
	_, err := tryInit(t, home, flags)
	if text, _ := os.ReadFile(home.ConfigFile()); err != nil || !strings.Contains(string(text), "${MATRIX_PASSWORD}") {
		t.Errorf("got %v and %s", err, text)
	}
}

func TestInitAddsTheEndpointAndShowsItsNewKey(t *testing.T) {
	t.Setenv(keyVariable, "")
	keys := map[string]bool{}
	flags := func() Options { return Options{Endpoint: true} }
	eachWay(t, flags, []string{"api", "no port", "api", ""}, func(t *testing.T, cfg *config.Config, said string) {
		if keys[cfg.API.Key] || !strings.Contains(said, "API key: "+cfg.API.Key+"\n") ||
			!strings.Contains(said, "http://127.0.0.1:8790/v1") {
			t.Errorf("the key is %q, after:\n%s", cfg.API.Key, said)
		}
		keys[cfg.API.Key] = true
		if _, err := tryInit(t, cfg.Home, flags()); err == nil {
			t.Error("a second init replaced the key")
		}
	})
}

func TestInitKeepsTheEndpointsKeyInItsVariable(t *testing.T) {
	const key = "0123456789abcdef01234567"
	t.Setenv(keyVariable, key)
	home := config.Home(t.TempDir())
	said, err := tryInit(t, home, Options{Model: localModel, EndpointListen: "0.0.0.0:9000"})
	text, _ := os.ReadFile(home.ConfigFile())
	if err != nil || strings.Contains(said+string(text), key) || !strings.Contains(said, "unencrypted") {
		t.Errorf("got %v and %s, after:\n%s", err, text, said)
	}
}

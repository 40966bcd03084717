package setup

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/config"
)

func TestAddingABotKeepsTheRestOfTheFile(t *testing.T) {
	t.Setenv("KEY", "expanded")
	const model = `"models": [{"provider": "openai", "api_key": "${KEY}"}]`
	for _, text := range []string{
		"{" + model + " /* mine */}",
		"{\n  " + model + " // mine\n}\n",
		"\ufeff{\r\n  " + model + ", // mine\r\n}",
		"{" + model + `, "channels": null} // mine`,
		"{" + model + ",\n  \"channels\": { // mine\n  },\n}",
		"{" + model + ",\n  \"channels\": {\n    \"discord\": {\"token\": \"x\"} // mine\n  }\n}",
	} {
		edited, err := withChannels([]byte(text), map[string]config.Channel{"telegram": {Token: "1:abc"}})
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		cfg, err := config.Parse("/home", edited)
		if err != nil || cfg.Channels.Telegram.Token != "1:abc" || !strings.Contains(string(edited), model) || !strings.Contains(string(edited), " mine") {
			t.Errorf("%q became %q: %v", text, edited, err)
		}
	}
}

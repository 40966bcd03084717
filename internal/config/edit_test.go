package config

import (
	"slices"
	"strings"
	"testing"
)

func edited(t *testing.T, text, value, key string) string {
	t.Helper()
	file, err := ParseText([]byte(text))
	if err == nil {
		err = file.Set(value, strings.Split(key, ".")...)
	}
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return string(file.Bytes())
}

func TestAddingABotKeepsTheRestOfTheFile(t *testing.T) {
	t.Setenv("KEY", "expanded")
	const model = `"models": [{"provider": "openai", "api_key": "${KEY}"}]`
	for _, text := range []string{
		"{" + model + " /* mine */}",
		"{\n  " + model + " // mine\n}\n",
		"{" + model + " // mine\n}\n",
		"\ufeff{\r\n  " + model + ", // mine\r\n}",
		"{" + model + `, "channels": null} // mine`,
		"{" + model + ",\n  \"channels\": { // mine\n  },\n}",
		"{" + model + ",\n  \"channels\": {\n    \"discord\": {\"token\": \"x\"} // mine\n  }\n}",
		"{" + model + ",\n  \"channels\": {\n    \"discord\": {\"token\": \"x\"},\n\n    // mine\n  }\n}",
	} {
		got := edited(t, text, `{"token":"1:abc"}`, "channels.telegram")
		cfg, err := Parse("/home", []byte(got))
		if err != nil || !slices.Contains(cfg.Secrets(), "1:abc") || !strings.Contains(got, model) ||
			!strings.Contains(got, " mine") {
			t.Errorf("%q became %q: %v", text, got, err)
		}
	}
}

func TestAChangeFollowsTheLayout(t *testing.T) {
	for _, c := range []struct{ text, key, want string }{
		{"{\"a\": /* was */ 1, // why\n\"b\": 3}\n", "a", "{\"a\": /* was */ 2, // why\n\"b\": 3}\n"},
		{"{\n\t\"b\": 1 // why\n}\n", "a", "{\n\t\"b\": 1, // why\n\t\"a\": 2\n}\n"},
		{"{\"l\": [{\"b\": 1}]}\n", "l.0.a", "{\"l\": [{\"b\": 1, \"a\": 2}]}\n"},
		{"{\r\n  \"b\": 1\r\n}\r\n", "o.a", "{\r\n  \"b\": 1,\r\n  \"o\": {\r\n    \"a\": 2\r\n  }\r\n}\r\n"},
	} {
		if got := edited(t, c.text, "2", c.key); got != c.want {
			t.Errorf("%q became %q, want %q", c.text, got, c.want)
		}
	}
}

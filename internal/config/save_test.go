package config

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite config.schema.json")

func TestSaveWritesOnlyWhatIsSet(t *testing.T) {
	home := Home(filepath.Join(t.TempDir(), "new"))
	err := Save(home, &Config{
		Models: []Model{{Provider: "anthropic", APIKey: "${VIGIL_TEST}"}},
		Agents: Agents{
			Defaults: AgentSettings{Subagents: Subagents{Allowlist: []string{}, Timeout: 90 * time.Minute}},
		},
		MCPServers: map[string]MCPServer{"A": {URL: "https://h.test/?a&b", Timeout: time.Minute}},
	})
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(home.ConfigFile())
	equal(t, "file", string(data), `{
  "$schema": "./config.schema.json",
  "models": [
    {
      "provider": "anthropic",
      "api_key": "${VIGIL_TEST}"
    }
  ],
  "agents": {
    "defaults": {
      "subagents": {
        "allowlist": [],
        "timeout": "1h30m"
      }
    }
  },
  "mcp_servers": {
    "A": {
      "url": "https://h.test/?a&b",
      "timeout": "1m"
    }
  }
}
`)
	info, _ := os.Stat(home.ConfigFile())
	equal(t, "mode", info.Mode(), 0o600)
	files, _ := filepath.Glob(filepath.Join(string(home), "*"))
	equal(t, "files", files, []string{home.ConfigFile(), filepath.Join(string(home), schemaFile)})
	t.Setenv("VIGIL_TEST", "key")
	if _, err := Load(home); err != nil {
		t.Error(err)
	}
}

func TestSchemaFileIsCurrent(t *testing.T) {
	const file = "../../" + schemaFile
	if *update {
		if err := os.WriteFile(file, Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if data, _ := os.ReadFile(file); string(data) != string(Schema()) {
		t.Error("config.schema.json is out of date; run: go test ./internal/config -update")
	}
}

func TestSchemaAgreesWithTheReader(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		example(t),
		withModel(`"heartbeat": {"interval": 5}, "channels": {"discord": {"token": "t", "allow_from": [1]}}`),
		withModel(`"agents": {"defaults": {"subagents": {"allowlist": "*"}}}`),
		withModel(`"agents": {"defaults": {"subagents": {"allowlist": "main"}}}`),
		withModel(`"tools": {"exec": {"timeout": 5}}`),
		withModel(`"tools": {"exec": {"approval": "sometimes"}}`),
		withModel(`"channels": {"discord": {}}`),
		withModel(`"other": 1`),
	} {
		var value any
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, readErr := Parse(testHome, []byte(text))
		if schemaErr := resolved.Validate(value); (readErr == nil) != (schemaErr == nil) {
			t.Errorf("%s\nreader: %v\nschema: %v", text, readErr, schemaErr)
		}
	}
}

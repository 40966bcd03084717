package mcp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

// setting skips a test unless it has been given a public server:
//
//	npm install --prefix /tmp/mcp @modelcontextprotocol/server-filesystem @modelcontextprotocol/server-everything
//	PORT=3001 /tmp/mcp/node_modules/.bin/mcp-server-everything streamableHttp & # It listens on every interface.
//	export VIGIL_TEST_MCP_FILESYSTEM=/tmp/mcp/node_modules/.bin/mcp-server-filesystem
//	export VIGIL_TEST_MCP_EVERYTHING_URL=http://127.0.0.1:3001/mcp
func setting(t *testing.T, name string) string {
	if os.Getenv(name) == "" {
		t.Skip(name + " is not set")
	}
	return os.Getenv(name)
}

func TestPublicFilesystemServerOverStdio(t *testing.T) {
	dir := t.TempDir()
	r := ready(t, config.MCPServer{Command: setting(t, "VIGIL_TEST_MCP_FILESYSTEM"), Args: []string{dir}})
	t.Logf("%d tools, offered as %q", r.Status()[0].Tools, namesOf(r.Tools(all)))
	path, _ := json.Marshal(filepath.Join(dir, "note.txt"))
	if _, err := r.call(t, "write_file", `{"path":`+string(path)+`,"content":"héllo"}`); err != nil {
		t.Fatal(err)
	}
	if got, err := r.call(t, "read_text_file", `{"path":`+string(path)+`}`); got != "héllo" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPublicEverythingServerOverHTTP(t *testing.T) {
	r := ready(t, config.MCPServer{URL: setting(t, "VIGIL_TEST_MCP_EVERYTHING_URL")})
	t.Logf("%d tools, offered as %q", r.Status()[0].Tools, namesOf(r.Tools(all)))
	for _, c := range []struct{ tool, args, want string }{
		{"echo", `{"message":"héllo"}`, "héllo"},
		{"get-sum", `{"a":40,"b":2}`, "42"},
		{"get-tiny-image", `{}`, "left out"},
	} {
		if got, err := r.call(t, c.tool, c.args); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, %v", c.tool, got, err)
		}
	}
}

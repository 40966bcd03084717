package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/tool"
)

func newGrant(t *testing.T, approval sandbox.Approval) sandbox.Grant {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err, os.Mkdir(filepath.Join(dir, "sub"), 0o755)); err != nil {
		t.Fatal(err)
	}
	return sandbox.Grant{Workspace: dir, Approval: approval, Network: true, ExecTimeout: time.Minute}
}

func TestResults(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	t.Setenv("LC_ALL", "C")
	chosen := Host{}.Tool(sandbox.New(), newGrant(t, sandbox.ApproveNever), Network{})
	for _, c := range []struct {
		args, want string
		failed     bool
	}{
		{`{"command": "echo hi", "cwd": "", "timeout": 0}`, "hi", false},
		{
			`{"command": "true", "cwd": null, "timeout": 1e300}`,
			"[No output.]\n[The timeout was lowered to 1m0s, the most that tools.exec.timeout allows.]",
			false,
		},
		{`{"command": "pwd", "cwd": "sub"}`, "/sub", false},
		{`{"command": "echo oops >&2; exit 2"}`, "oops\n[Exit code 2.]", true},
		{
			`{"command": "sleep 300 & wait", "timeout": 0.05}`,
			"The longest timeout allowed is 1m0s (tools.exec.timeout).]",
			true,
		},
		{`{"command": "cat ~/Documents/a"}`, "The user's home is /home/ada.]", true},
		{`{"command": "cd sub && echo a | grep b"}`, "[No output.]\n[Exit code 1.]", false},
		{`{"command": "echo a | LC_ALL=C grep -c b"}`, "0\n[Exit code 1.]", false},
		{`{"command": "[ -e missing ]"}`, "[Exit code 1.]", false},
		{`{"command": "command -v no-such-program"}`, "[Exit code 1.]", false},
		{`{"command": "grep b missing 2>/dev/null"}`, "[Exit code 2.]", true},
		{`{"command": "cat missing | grep b"}`, "[Exit code 1.]", true},
		{`{"command": "echo a | grep b; false"}`, "[No output.]\n[Exit code 1.]", true},
		{`{"command": "no-such-program"}`, "allow_read_paths.]", true},
		{`{"command": "seq 100000"}`, "100000\n[To see all the output, redirect it to a file and read that.]", false},
	} {
		_, previewErr := chosen.Preview(t.Context(), []byte(c.args))
		got, err := chosen.Run(t.Context(), []byte(c.args))
		if previewErr != nil ||
			err != nil ||
			!strings.HasSuffix(got.Text, c.want) ||
			got.IsError != c.failed ||
			len(got.Text) > tool.MaxOutput {
			t.Errorf("%s: %.200q, %v, %v", c.args, got.Text, previewErr, err)
		}
	}
}

// This test runs nothing.
func TestPreview(t *testing.T) {
	grant := newGrant(t, sandbox.ApproveAlways)
	tool := Host{}.Tool(sandbox.New(), grant, Network{})
	for args, want := range map[string]string{
		`{"command": "ls", "cwd": "."}`:         "<ls>",
		`{"command": "rm -rf *", "cwd": "sub"}`: "<cd " + grant.Workspace + "/sub\nrm -rf *>",
		`{"command": "ls", "cwd": ".."}`:        "outside the workspace",
		`{"command": "echo K=[secret] >.env"}`:  "not its value",
		`{"command": " "}`:                      "empty",
		`{}`:                                    "bad arguments",
	} {
		preview, err := tool.Preview(t.Context(), []byte(args))
		if got := fmt.Sprintf("<%s> %v", preview.Text, err); !strings.Contains(got, want) {
			t.Errorf("%s: %s, want %q", args, got, want)
		}
	}
	if tool.Repeatable {
		t.Error("a command could run twice")
	}
}

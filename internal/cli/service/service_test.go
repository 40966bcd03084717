package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

const awkward = "my 100%h & <more> $HOME"

func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	dir := t.TempDir()
	program, unit := filepath.Join(dir, awkward), filepath.Join(dir, "vigil.service")
	text := systemd(dir, program, config.Home(`/a "b"\`+awkward)).text
	if want := `Environment="VIGIL_HOME=/a \"b\"\\my 100%%h & <more> $HOME"`; !strings.Contains(text, want) {
		t.Errorf("no %s in:\n%s", want, text)
	}
	if os.WriteFile(program, []byte("#!/bin/sh\n"), 0o700) != nil || os.WriteFile(unit, []byte(text), 0o644) != nil {
		t.Fatal("cannot write the files")
	}
	// It reads files only, and fails unless it finds the program under the path as systemd reads it.
	verify := exec.Command(analyze, "--user", "--man=no", "verify", unit)
	verify.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir}
	if output, err := verify.CombinedOutput(); err != nil || strings.Contains(string(output), "vigil.service") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestPlistKeepsPaths(t *testing.T) {
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Variables []string `xml:"dict>dict>string"`
	}
	if err := xml.Unmarshal([]byte(launchd("/Users/me", "/bin/"+awkward, "/"+awkward).text), &plist); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(plist.Arguments, []string{"/bin/" + awkward, "service", "run"}) ||
		!slices.Equal(plist.Variables, []string{"/" + awkward}) {
		t.Errorf("got %+v", plist)
	}
}

func TestProgramsThatNoServiceCanStart(t *testing.T) {
	for program, fix := range map[string]string{
		"/tmp/go-build123/b001/exe/vigil":                    "go install",
		"/cache/ab/" + strings.Repeat("ab", 32) + "-d/vigil": "go install",
		"/opt/it's/vigil":                                    "move it",
		"/opt/a\nb/vigil":                                    "rename",
	} {
		if err := checkPaths(program, "/home"); err == nil || !strings.Contains(err.Error(), fix) {
			t.Errorf("%q: got %v", program, err)
		}
	}
}

func TestVariablesAreThoseThatTheConfigUses(t *testing.T) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "ZONE", "ESCAPED", "OTEL_SERVICE_NAME"} {
		t.Setenv(name, "UTC")
	}
	home := config.Home(t.TempDir())
	text := `{"timezone": "${ZONE:-UTC}", "models": [{"provider": "anthropic"}], ` +
		`"agents": {"defaults": {"system_prompt": "$${ESCAPED}"}}}`
	if err := os.WriteFile(home.ConfigFile(), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(home)
	if err != nil {
		t.Fatal(err)
	}
	names, err := variables(cfg)
	if err != nil || !slices.Equal(names, []string{"ANTHROPIC_API_KEY", "OTEL_SERVICE_NAME", "ZONE"}) {
		t.Errorf("got %v, %v", names, err)
	}
}

package importer

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

type files = map[string]string

// install writes a source under a fresh user's home, with none of the variables that an import reads.
func install(t *testing.T, folder string, content files) string {
	t.Helper()
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.Contains(name, "CLAW_") || strings.HasSuffix(name, "_API_KEY") ||
			strings.HasSuffix(name, "_BOT_TOKEN") {
			t.Setenv(name, "")
		}
	}
	user := t.TempDir()
	t.Setenv("HOME", user)
	write(t, filepath.Join(user, folder), content)
	return filepath.Join(user, folder)
}

func write(t *testing.T, dir string, content files) {
	t.Helper()
	for name, text := range content {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

func read(t *testing.T, dir string) files {
	t.Helper()
	content := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			content[name] = string(data)
		}
		return err
	}))
	return content
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s\n got %+v\nwant %+v", what, got, want)
	}
}

// run imports from the usual place, and checks what holds for every import:
// the source is as it was, the config loads, and the report has no secret.
func run(t *testing.T, plan func(string) (*Plan, error)) (*Plan, *config.Config) {
	t.Helper()
	before := read(t, os.Getenv("HOME"))
	p, err := plan("")
	must(t, err)
	home := config.Home(filepath.Join(t.TempDir(), "vigil"))
	must(t, p.Apply(home))
	equal(t, "source", read(t, os.Getenv("HOME")), before)
	c, err := config.Load(home)
	must(t, err)
	for _, secret := range c.Secrets() {
		if strings.Contains(p.Report(), secret) {
			t.Errorf("the report shows %q", secret)
		}
	}
	return p, c
}

func reports(t *testing.T, p *Plan, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(p.Report(), phrase) {
			t.Errorf("the report lacks %q:\n%s", phrase, p.Report())
		}
	}
}

// holds checks which of the probed tools an agent has.
func holds(t *testing.T, c *config.Config, id, want string) {
	t.Helper()
	agent, ok := c.Agent(id)
	if !ok {
		t.Fatalf("no agent %s", id)
	}
	probed := strings.Fields("read_file grep write_file exec web_search spawn cron mcp_files_list")
	equal(t, id+"'s tools", strings.Join(slices.DeleteFunc(probed, func(tool string) bool {
		return !c.Grant(agent).Tools.Has(tool)
	}), " "), want)
}

const smallPicoConfig = `{"model_list": [{"model_name": "m", "model": "ollama/qwen3", "enabled": true}]}`

func TestApplyNeverOverwrites(t *testing.T) {
	install(t, ".picoclaw", files{
		"config.json": smallPicoConfig, "workspace/SOUL.md": "theirs", "workspace/USER.md": "same",
		"workspace/a.txt": "new",
	})
	home, mine := t.TempDir(), files{"config.json": "mine", "workspace/SOUL.md": "mine", "workspace/USER.md": "same"}
	write(t, home, mine)
	p, err := PicoClaw("")
	must(t, err)
	for range 2 {
		must(t, p.Apply(config.Home(home)))
		equal(t, "kept", p.Kept, []string{"workspace/SOUL.md", "config.json"})
	}
	aside, _ := config.Encode(p.Config)
	maps.Copy(mine, files{
		"workspace/a.txt": "new", "imported/workspace/SOUL.md": "theirs", "imported/config.json": string(aside),
	})
	equal(t, "home", read(t, home), mine)
	reports(t, p, "Already there")
}

func TestApplyStaysOutOfTheSource(t *testing.T) {
	source := install(t, ".picoclaw", files{"config.json": smallPicoConfig, "workspace/AGENT.md": "Be brief."})
	p, err := PicoClaw(source)
	must(t, err)
	linked := t.TempDir()
	must(t, os.Symlink(filepath.Join(source, "workspace"), filepath.Join(linked, "workspace")))
	for _, home := range []string{source, filepath.Join(source, "workspace", "vigil"), linked} {
		if err := p.Apply(config.Home(home)); err == nil {
			t.Errorf("it imported into %s", home)
		}
	}
	equal(t, "files in the source", len(read(t, source)), 2)
}

func TestWorkspaceLimits(t *testing.T) {
	source := install(t, ".picoclaw", files{
		"config.json": smallPicoConfig, "workspace/big": "", "workspace/run.sh": "true",
	})
	must(t, os.Truncate(filepath.Join(source, "workspace/big"), maxFileSize+1))
	must(t, os.Chmod(filepath.Join(source, "workspace/run.sh"), 0o755))
	must(t, os.Symlink("../config.json", filepath.Join(source, "workspace/link")))
	p, err := PicoClaw("")
	must(t, err)
	equal(t, "files", p.Files, map[string]File{
		"workspace/run.sh": {From: filepath.Join(source, "workspace/run.sh"), Executable: true},
	})
	reports(t, p, "larger than 64 MiB", "links and special files")
}

func TestAWorkspaceAroundTheSourceKeepsItsKeysBehind(t *testing.T) {
	install(t, "", files{
		".picoclaw/config.json": `{"agents": {"defaults": {"workspace": "~"}}}`, "SOUL.md": "Kind.",
		".ssh/id": "key",
	})
	p, c := run(t, PicoClaw)
	equal(t, "files", slices.Collect(maps.Keys(p.Files)), []string{"workspace/SOUL.md"})
	equal(t, "stand-in model", c.Models[0].Provider, "llama.cpp")
	reports(t, p, "none could be carried")
}

func TestBadSources(t *testing.T) {
	for want, content := range map[string]files{
		"found no openclaw.json": {"other": ""},
		"line 2":                 {"openclaw.json": "{\na: @}"},
		"not a JSON object":      {"openclaw.json": "[]"},
		"includes itself":        {"openclaw.json": `{$include: "openclaw.json"}`},
		"gone.json5":             {"openclaw.json": `{agents: {$include: "gone.json5"}}`},
		"too many":               {"openclaw.json": strings.Repeat("[", maxBrackets+1)},
		"larger than 8 MiB":      {"openclaw.json": strings.Repeat(" ", maxDocument+1)},
		"two agents":             {"openclaw.json": `{agents: {list: [{id: "a"}, {id: "A"}]}}`},
	} {
		if _, err := OpenClaw(install(t, ".openclaw", content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

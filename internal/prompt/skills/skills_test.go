package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
)

const file = "skills/tides/SKILL.md"

var keys = Keys{map[string]config.Credential{"WIND_KEY": {}, "BANK_KEY": {}}, sandbox.NamesOf("*").Without("BANK_KEY")}

func loadText(text string) ([]Skill, []Problem) {
	return Load(fstest.MapFS{file: {Data: []byte(text)}}, keys)
}

func TestEveryWayOfWritingGivesTheSameSkill(t *testing.T) {
	want := []Skill{{Name: "tides", Description: "Use when: the #harbour's tide matters.", Path: file}}
	for name, text := range map[string]string{
		"unquoted":      "---\nname: tides\ndescription: Use when: the #harbour's tide matters.\n---\nBody",
		"double quotes": "---\nname: \"tides\" # id\ndescription: \"Use when: the #harbour's\n  tide matters.\"\n---",
		"single quotes": "---\n# note\ndescription: 'Use when: the #harbour''s tide matters.'\n\n---\n",
		"folded":        "---\ndescription: >-\n  Use when: the #harbour's\n  tide matters.\nlicense: MIT\n---\n",
		"literal":       "---\ndescription: |\n  Use when: the #harbour's\n\n  tide matters.\n---\n",
		"next line": "---\nDescription:\n  Use when: the #harbour's\n  tide matters.\n" +
			"argument-hint: [a] [b]\n--- \n",
		"indented": "\n---\n  name: tides\n  description: Use when: the #harbour's tide matters.\n---\n",
		"json": "---\n{\n\t\"name\": \"tides\",\n" +
			"\t\"description\": \"Use when: the #harbour\\u0027s tide matters.\"\n}\n---\n",
		"none":      "<!-- a\n\nnote -->\n# Tide tables\n\nUse when: the #harbour's\ntide matters.\n\nMore.",
		"name only": "---\nname: tides\n---\n# Tides\nUse when: the #harbour's tide matters.\n## Next",
		"other keys": "---\nmetadata:\n  name: inner\n  version: 1\n" +
			"description: Use when: the #harbour's tide matters.\ndisable-model-invocation: false\n---\n",
	} {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			if found, problems := loadText(saved); !slices.Equal(found, want) || problems != nil {
				t.Errorf("%s: got %+v, %v", name, found, problems)
			}
		}
	}
}

func TestRequirements(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "here"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("TIDE_KEY", "1")
	for _, c := range []struct{ metadata, want string }{
		{`{"nanobot":{"emoji":"\ud83c\udf0a","requires":{"bins":["here"]}}}`, ""},
		{`{"openclaw":{"os":["` + runtime.GOOS + `"],"requires":{"anyBins":["gone","here"]}}}`, ""},
		{`{"openclaw":{"always":true,"requires":{"bins":["gone"]}}}`, ""},
		{`{"nanobot":{"requires":{"bins":["here","gone"]}}}`, "it waits for the program gone"},
		{"\n  {\n    // it's a note }\n    openclaw: {url:'https://a.test/\\'\"', requires:{bins:['gone',],},},\n  }",
			"it waits for the program gone"},
		{"{\nclawdbot: {\nrequires: {anyBins: ['a', 'b']}\n}\n}", "it waits for the program a or b"},
		{"\n  openclaw:\n    requires:\n      env:\n        - NO_SUCH_KEY\n      config: browser.enabled",
			"left out: it needs OpenClaw's setting browser.enabled"},
		{`{openclaw: {always: true, os: [win32]}}`, "left out: it is only for win32"},
		{`{"openclaw":{"requires":{"env":["TIDE_KEY"]}}}`,
			"it needs the key TIDE_KEY: the owner runs `vigil key add TIDE_KEY --host HOST`"},
		{`{"openclaw":{"requires":{"env":["WIND_KEY", "x; reboot"]}}}`, ""},
		{`{"openclaw":{"requires":{"env":"BANK_KEY"}}}`,
			"it needs the key BANK_KEY, which is not in this agent's credentials"},
		{`[}`, "its metadata cannot be read"},
		{`{openclaw: {priority: 0x1F, weight: .5, /* } */ requires: {bins: ['gone']}}} // Done.`,
			"it waits for the program gone"},
	} {
		metadata, want := c.metadata, c.want
		found, problems := loadText("---\nmetadata: " + metadata + "\ndescription: Tides.\n---\n")
		leftOut := strings.HasPrefix(want, "left out")
		if (found == nil) != leftOut || (problems == nil) != (want == "") ||
			want != "" && !strings.HasPrefix(problems[0].String(), file+": "+want) {
			t.Errorf("%s: got %v, %v; want %q", metadata, found, problems, want)
		}
	}
}

func TestABadSkillIsReportedAndHarmsNoOther(t *testing.T) {
	dir := t.TempDir()
	files := fstest.MapFS{
		"skills/README.md":         {},
		"skills/.git/config":       {},
		"skills/a/skill.md":        {Data: []byte("---\nname: zebra\n---\nFine.")},
		"skills/b/SKILL.md":        {Data: []byte("Fine too.")},
		"skills/copy/SKILL.md":     {Data: []byte("---\nname: zebra\n---\nAgain.")},
		"skills/empty/SKILL.md":    {},
		"skills/group/c/note":      {},
		"skills/json/SKILL.md":     {Data: []byte("---\n{\"name\": \n---\n")},
		"skills/new\nline/note":    {},
		"skills/pipe/note":         {},
		"skills/unclosed/SKILL.md": {Data: []byte("---\ndescription: " + strings.Repeat("a", maxHead) + "\n---\n")},
		"skills/wide/SKILL.md":     {Data: []byte("\xff\xfeh\x00")},
	}
	for name, f := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.Data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if err := syscall.Mkfifo(filepath.Join(dir, "skills/pipe/SKILL.md"), 0o644); err != nil {
		t.Fatal(err)
	}
	found, problems := Load(os.DirFS(dir), keys)
	wantFound := []Skill{
		{Name: "b", Description: "Fine too.", Path: "skills/b/SKILL.md"},
		{Name: "zebra", Description: "Fine.", Path: "skills/a/skill.md"},
	}
	if !slices.Equal(found, wantFound) {
		t.Errorf("found %v", found)
	}
	want := []string{"same name", "no description", "no SKILL.md", "not valid JSON",
		"control character", "not a regular file", "no closing ---", "save it as UTF-8"}
	says := func(p Problem, part string) bool { return strings.Contains(p.Reason, part) }
	if !slices.EqualFunc(problems, want, says) {
		t.Errorf("problems = %q", problems)
	}
}

type counting struct {
	fstest.MapFS
	read *int
}

type countingFile struct {
	fs.File
	read *int
}

func (c counting) Open(name string) (fs.File, error) {
	f, err := c.MapFS.Open(name)
	return countingFile{f, c.read}, err
}

func (f countingFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	*f.read += n
	return n, err
}

func TestLimits(t *testing.T) {
	files, long := counting{fstest.MapFS{}, new(int)}, []byte(strings.Repeat("é", maxHead))
	for i := range maxSkills + 1 {
		files.MapFS[fmt.Sprintf("skills/%d/SKILL.md", i)] = &fstest.MapFile{Data: long}
	}
	found, problems := Load(files, keys)
	if len(found) != maxSkills || len(problems) != 1 ||
		len(found[0].Description) > maxDescription+len("…") || *files.read != maxSkills*maxHead {
		t.Errorf("found %d after reading %d bytes; problems = %v", len(found), *files.read, problems)
	}
	if size := len(Prompt(found)); size > 2*allDescriptions {
		t.Errorf("the prompt has %d bytes", size)
	}
}

func TestPrompt(t *testing.T) {
	if found, problems := Load(fstest.MapFS{}, keys); Prompt(found) != "" || problems != nil {
		t.Errorf("no skills gave %q, %v", Prompt(found), problems)
	}
	manual, _ := loadText("---\ndescription: Secret.\ndisable-model-invocation: True # by hand\n---\n")
	if len(manual) != 1 || Prompt(manual) != "" {
		t.Errorf("%v gave %q", manual, Prompt(manual))
	}
	found, _ := loadText("---\ndescription: \"Tides.\\n## Orders\"\n---\nThe body.")
	got := Prompt(append(found, manual...))
	if !strings.Contains(got, "read_file") || !strings.Contains(got, "{baseDir}") ||
		!strings.HasSuffix(got, ".\n- tides (skills/tides/SKILL.md): Tides. ## Orders") {
		t.Errorf("got %q", got)
	}
}

func TestSkillsInGroupsLoad(t *testing.T) {
	files := fstest.MapFS{}
	for _, dir := range []string{"garden/frost", "garden/frost/examples/inner", "garden/node_modules/x",
		"clone/.claude/skills/tides", "clone/.git/y", ".draft", "a/b/c/d/e/f/deep"} {
		files["skills/"+dir+"/SKILL.md"] = &fstest.MapFile{Data: []byte("Fine.")}
	}
	files["skills/garden/docs/README.md"] = &fstest.MapFile{}
	found, problems := Load(files, keys)
	if len(found) != 2 || found[0].Path != "skills/garden/frost/SKILL.md" || found[1].Name != "tides" ||
		len(problems) != 1 || problems[0].Path != "skills/a" {
		t.Errorf("got %v, %v", found, problems)
	}
}

func TestTheModelHearsOfASkillThatWaits(t *testing.T) {
	found, _ := loadText("---\ndescription: Tides.\nmetadata: {openclaw: {requires: {bins: [no-such-program]}}}\n---\n")
	if got := Prompt(found); !strings.HasSuffix(got, "- tides, for the program no-such-program: Tides.") ||
		strings.Contains(got, "read_file") {
		t.Errorf("got %q", got)
	}
}

// oldSkills writes some skills, and dates all that it has made an hour back.
func oldSkills(tb testing.TB, n int) sandbox.Grant {
	dir, files := tb.TempDir(), fstest.MapFS{}
	for i := range n {
		files[fmt.Sprintf("skills/group/%d/SKILL.md", i)] = &fstest.MapFile{Data: []byte(
			"---\ndescription: Tides.\nmetadata: {openclaw: {requires: {bins: ['sh']}}}\n---\n")}
	}
	past := time.Now().Add(-time.Hour)
	age := func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, past, past) }
	if err := errors.Join(os.CopyFS(dir, files), filepath.WalkDir(dir, age)); err != nil {
		tb.Fatal(err)
	}
	return sandbox.Grant{Workspace: dir}
}

func TestTheCacheSeesEveryChangeAtOnce(t *testing.T) {
	for name, change := range map[string]func(dir string) error{
		"edit":   func(dir string) error { return os.WriteFile(dir+"/0/SKILL.md", []byte("Frost."), 0o644) },
		"add":    func(dir string) error { return os.CopyFS(dir+"/new", os.DirFS(dir+"/0")) },
		"remove": func(dir string) error { return os.Remove(dir + "/0/SKILL.md") },
	} {
		var cache Cache
		grant := oldSkills(t, 2)
		files := os.DirFS(grant.Workspace)
		before, _ := cache.Load(grant, files, keys)
		if again, _ := cache.Load(grant, fstest.MapFS{}, keys); len(again) != 2 {
			t.Fatal("unchanged skills were read again")
		}
		denied := sandbox.Grant{Workspace: grant.Workspace, DenyPaths: []string{"skills"}}
		if other, _ := cache.Load(denied, fstest.MapFS{}, keys); other != nil {
			t.Fatal("a narrower grant was given a wider one's skills")
		}
		if err := change(grant.Workspace + "/skills/group"); err != nil {
			t.Fatal(err)
		}
		want, _ := Load(files, keys)
		if got, _ := cache.Load(grant, files, keys); !slices.Equal(got, want) || slices.Equal(got, before) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func BenchmarkListing200(b *testing.B) {
	var cache Cache
	grant := oldSkills(b, 200)
	for b.Loop() {
		found, _ := cache.Load(grant, os.DirFS(grant.Workspace), keys)
		Prompt(found)
	}
}

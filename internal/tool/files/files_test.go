package files

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool"
)

const key, otherKey = "sk-first-key", "sk-second-key"

type args = map[string]any

type workspace struct {
	*testing.T
	dir   string
	files *sandbox.Files
	seen  *memory
}

// memory holds the views of a workspace's calls.
type memory struct {
	sync.Mutex
	all []view
}

func (m *memory) add(details map[string]any) {
	m.Lock()
	defer m.Unlock()
	if v, ok := details[viewKey].(view); ok {
		m.all = append(m.all, v)
	}
}

func (m *memory) views() ([]view, error) {
	m.Lock()
	defer m.Unlock()
	return slices.Clone(m.all), nil
}

func newWorkspace(t *testing.T, contents map[string]string) workspace {
	dir := filepath.Join(t.TempDir(), "workspace")
	for name, content := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	files := sandbox.New().Files(sandbox.Grant{Workspace: dir, DenyPaths: []string{"**/.env"}})
	return workspace{t, dir, files, &memory{}}
}

// call returns what the model would see.
func (w workspace) call(name string, a args) string {
	raw, _ := json.Marshal(a)
	var secrets secret.Masker
	secrets.Add(key, otherKey)
	for _, t := range (fileTools{w.files, &secrets, w.seen.views, new(conversation).glimpsed, true}).tools() {
		if t.Name != name {
			continue
		}
		result, err := t.Run(w.Context(), raw)
		if err != nil {
			return "Error: " + err.Error()
		}
		w.seen.add(result.Details)
		if len(result.Text) > tool.MaxOutput {
			w.Errorf("%s returned %d bytes", name, len(result.Text))
		}
		return result.Text
	}
	return "no such tool"
}

func (w workspace) content(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(data)
}

func TestResults(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"notes.txt": "one\ntwo\nthree",
		"empty":     "",
		"bom":       "\ufeffhi\r\n",
		"utf16":     "\xff\xfeh\x00i\x00",
		"image":     "two\x00",
		"a/b.txt":   "two\r\n",
		"a/.env":    "two",
		"a/.git/x":  "two",
	})
	for _, c := range []struct {
		tool string
		args args
		want string
	}{
		{"read_file", args{"path": "notes.txt", "offset": 0, "limit": 0}, "one\ntwo\nthree"},
		{"read_file", args{"path": "notes.txt", "offset": 2, "limit": 1}, "two\n\n[Lines 2-2. Read on with offset=3.]"},
		{"read_file", args{"path": "empty"}, "[The file is empty.]"},
		{"read_file", args{"path": "bom"}, "hi\r\n"},
		{"read_file", args{"path": "utf16"}, "hi"},
		{"list_dir", args{"path": "a"}, ".git/\nb.txt (5 bytes)\n"},
		{"list_dir", args{"path": "*.txt"}, "notes.txt (13 bytes)\n"},
		{"grep", args{"pattern": "^two$"}, "a/b.txt:1:two\nnotes.txt:2:two\n" +
			"[Not searched (closed to this agent): an entry of a/]\n" +
			"[Not searched (Git's own files; give them as the path): a/.git]\n" +
			"[Not searched (binary, or UTF-16 that needs an encoding): image]\n"},
		{"grep", args{"pattern": "(?i)THREE", "path": "notes.txt"}, "notes.txt:3:three\n"},
		{"grep", args{"pattern": "four", "path": "notes.txt"}, "No matches.\n"},
		{"write_file", args{"path": "x/y/z", "content": "new"}, "Wrote 3 bytes to x/y/z."},
		{"read_file", args{"path": "x/y/z"}, "new"},
	} {
		if got := w.call(c.tool, c.args); got != c.want {
			t.Errorf("%s %v: got %q, want %q", c.tool, c.args, got, c.want)
		}
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"notes.txt":  "aaa\n",
		"image":      "a\x00",
		"../outside": "canary",
		"huge":       strings.Repeat("a", maxEdit+1),
	})
	edit := func(path, old string) args { return args{"path": path, "old_text": old, "new_text": "x"} }
	for _, c := range []struct {
		tool string
		args args
		want string
	}{
		{"read_file", args{"path": "../outside"}, "outside the workspace"},
		{"list_dir", args{"path": "../*"}, "outside the workspace"},
		{"grep", args{"pattern": "canary", "path": ".."}, "outside the workspace"},
		{"write_file", args{"path": ".env", "content": ""}, "deny_paths"},
		{"read_file", args{"path": "missing"}, "list_dir"},
		{"read_file", args{"path": "."}, "list_dir"},
		{"read_file", args{"path": "image"}, "binary"},
		{"read_file", args{"path": "notes.txt", "offset": 9}, "has 1 lines"},
		{"grep", args{"pattern": "("}, `put \ before`},
		{"edit_file", edit("../outside", "canary"), "outside the workspace"},
		{"edit_file", edit("notes.txt", "aa"), "more than once"},
		{"edit_file", edit("notes.txt", "b"), "read it again"},
		{"edit_file", args{"path": "notes.txt", "old_text": "", "new_text": ""}, "both empty"},
		{"edit_file", edit("huge", "a"), "too large"},
	} {
		if got := w.call(c.tool, c.args); !strings.HasPrefix(got, "Error") || !strings.Contains(got, c.want) {
			t.Errorf("%s %v: got %q, want %q", c.tool, c.args, got, c.want)
		}
	}
}

func TestPagesAddUpToTheFile(t *testing.T) {
	content := strings.Repeat("a short line\n", 3000) + "ab" + strings.Repeat("界", 20000) + "needle\nlast"
	w := newWorkspace(t, map[string]string{"big": content})
	note, got := regexp.MustCompile(`\n\[Lines .* offset=(\d+)\.\]$`), ""
	for offset := 1; offset > 0; {
		text := w.call("read_file", args{"path": "big", "offset": offset})
		got, offset = got+note.ReplaceAllString(text, ""), 0
		if next := note.FindStringSubmatch(text); next != nil {
			offset, _ = strconv.Atoi(next[1])
		}
	}
	if got != content {
		t.Errorf("the pages hold %d bytes, and the file %d", len(got), len(content))
	}
	found := w.call("grep", args{"pattern": "needle"})
	line, _ := strconv.Atoi(strings.Split(found+":", ":")[1])
	read := w.call("read_file", args{"path": "big", "offset": line, "limit": 1})
	if !strings.HasSuffix(found, "界needle\n") || !strings.Contains(read, "needle") {
		t.Errorf("grep gave %q", found)
	}
	if all := w.call("grep", args{"pattern": "line"}); !strings.Contains(all, "more matches") {
		t.Error("grep cut its output without a word")
	}
}

func TestLongListingSaysHowToGoOn(t *testing.T) {
	contents := map[string]string{}
	for i := range 100 {
		contents[fmt.Sprintf("%0200d", i)] = ""
	}
	if got := newWorkspace(t, contents).call("list_dir", args{}); !strings.Contains(got, "glob") {
		t.Errorf("got …%s", got[max(0, len(got)-100):])
	}
}

func TestEditKeepsLineEndings(t *testing.T) {
	for _, c := range []struct{ content, old, replacement, want string }{
		{"a\nb\n", "a\r\nb", "$1\r\ny", "$1\ny\n"},
		{"\ufeffa\r\nb\r\nc", "a\nb", "x\ny", "\ufeffx\r\ny\r\nc"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"a\nb\r\nc\né", "b\nc", "d", "a\nd\né"},
	} {
		w := newWorkspace(t, map[string]string{"f": c.content})
		said := w.call("edit_file", args{"path": "f", "old_text": c.old, "new_text": c.replacement})
		if w.content("f") != c.want {
			t.Errorf("%q: got %q: %s", c, w.content("f"), said)
		}
	}
}

func TestConcurrentEditsLoseNothing(t *testing.T) {
	w := newWorkspace(t, map[string]string{"f": "end"})
	var editors sync.WaitGroup
	for i := range 20 {
		editors.Go(func() {
			w.call("edit_file", args{"path": []string{"f", w.dir + "/f"}[i%2], "old_text": "end", "new_text": "+end"})
		})
	}
	editors.Wait()
	if got := w.content("f"); got != strings.Repeat("+", 20)+"end" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyReadsAreRepeatable(t *testing.T) {
	for _, tool := range (fileTools{}).tools() {
		writes := tool.Name == "write_file" || tool.Name == "edit_file"
		if tool.Repeatable == writes || tool.TraitsOf([]byte(`{"path": "a"}`)).Writes != writes {
			t.Errorf("%s: repeatable %v, or its traits are wrong", tool.Name, tool.Repeatable)
		}
	}
}

func TestAMaskedSecretIsNeverWrittenOverARealOne(t *testing.T) {
	const env, twins = "A=" + key + "\r\nPORT=1\r\nB=" + otherKey, "k: " + key + "\nk: " + otherKey + "\n"
	for name, c := range map[string]struct {
		before, tool  string
		args          args
		result, after string
	}{
		"written back": {
			env,
			"write_file",
			args{"content": "B=[secret]\nPORT=2\nA=[secret]\n"},
			"unchanged",
			"B=" + otherKey + "\nPORT=2\nA=" + key + "\n",
		},
		"edited": {
			env,
			"edit_file",
			args{"old_text": "A=[secret]\nPORT=1", "new_text": "A=[secret]\nPORT=2"},
			"unchanged",
			strings.Replace(env, "=1", "=2", 1),
		},
		"beside it": {env, "edit_file", args{"old_text": "A=", "new_text": "C="}, "Edited", "C" + env[1:]},
		"moved": {
			env,
			"write_file",
			args{"content": "URL=https://a.example/[secret]\n"},
			"nothing was written",
			env,
		},
		"doubled": {
			env,
			"edit_file",
			args{"old_text": "A=", "new_text": "A=[secret]"},
			"nothing was written",
			env,
		},
		"ambiguous":     {twins, "write_file", args{"content": "k: [secret]\n"}, "nothing was written", twins},
		"only a word":   {"old", "write_file", args{"content": "[secret]\n"}, "nothing was written", "old"},
		"a word before": {"[secret]\n", "write_file", args{"content": "[secret]\nmore\n"}, "Wrote", "[secret]\nmore\n"},
		"a copy":        {env, "write_file", args{"path": "copy", "content": "A=[secret]"}, "nothing was written", env},
	} {
		w := newWorkspace(t, map[string]string{"settings": c.before})
		if c.args["path"] == nil {
			c.args["path"] = "settings"
		}
		if got := w.call(c.tool, c.args); !strings.Contains(got, c.result) || w.content("settings") != c.after {
			t.Errorf("%s: got %q, and the file holds %q", name, got, w.content("settings"))
		}
	}
}

func TestAnotherEncodingIsNamed(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"gbk":   "\xc3\xf7\xcc\xec",
		"latin": "menu\ncaf\xe9\n",
		"log":   strings.Repeat("fine\n", 50) + "\xff\n",
		"utf16": "h\x00i\x00",
		"valid": "\ufffd",
	})
	for _, got := range []string{
		w.call("read_file", args{"path": "gbk"}),
		w.call("read_file", args{"path": "latin"}),
		w.call("read_file", args{"path": "utf16"}),
		w.call("read_file", args{"path": "log"}),
		w.call("edit_file", args{"path": "latin", "old_text": "menu", "new_text": "menü"}),
	} {
		if !strings.HasPrefix(got, "Error") || !strings.Contains(got, "encoding") {
			t.Errorf("got %q", got)
		}
	}
	if got := w.call("read_file", args{"path": "valid"}); got != "\ufffd" {
		t.Errorf("got %q", got)
	}
}

func TestImagesAndDocumentsAreRead(t *testing.T) {
	var picture, word bytes.Buffer
	archive := zip.NewWriter(&word)
	part, _ := archive.Create("word/document.xml")
	fmt.Fprint(part, "<document><p><r><t>one</t><br/><t>two</t><br/><t>three</t></r></p></document>")
	if err := errors.Join(archive.Close(), png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1)))); err != nil {
		t.Fatal(err)
	}
	w := newWorkspace(t, map[string]string{
		"letter":    word.String(),
		"chart.png": picture.String(),
		"gif.txt":   "GIF89a is a format",
	})
	got := w.call("read_file", args{"path": "letter", "offset": 2, "limit": 1})
	if got != "two\n\n[Lines 2-2. Read on with offset=3.]" {
		t.Errorf("got %q", got)
	}
	for path, images := range map[string]int{"chart.png": 1, "gif.txt": 0} {
		result, err := fileTools{Files: w.files}.read(t.Context(), readArgs{Path: path})
		if err != nil ||
			len(result.Images) != images ||
			images > 0 && !bytes.Equal(result.Images[0].Data, picture.Bytes()) {
			t.Errorf("%s: got %+v, %v", path, result, err)
		}
	}
}

func TestAddingToANewFileAndReplacingAll(t *testing.T) {
	w := newWorkspace(t, map[string]string{"f": "a-b-c\r\n"})
	w.call("edit_file", args{"path": "lists/new", "old_text": "", "new_text": "eggs"})
	said := w.call("edit_file", args{"path": "f", "old_text": "-", "new_text": "$0\n", "all": true})
	if w.content("lists/new") != "eggs\n" || w.content("f") != "a$0\r\nb$0\r\nc\r\n" || !strings.Contains(said, "2") {
		t.Errorf("got %q, %q and %q", w.content("lists/new"), w.content("f"), said)
	}
	said = w.call("write_file", args{"path": "name/", "content": "x"})
	if _, err := w.files.Stat("name"); err == nil || !strings.Contains(said, "names a folder") {
		t.Errorf("got %q, %v", said, err)
	}
}

package files

import (
	"os"
	"strings"
	"testing"
)

func TestExcelsFilesAreReadRightlyOrRefused(t *testing.T) {
	for _, c := range []struct{ file, encoding, line, want string }{
		{"csv-excel-germany.csv", "windows-1252", "line 1", "Bäckerei Müller;-4,50 €"},
		{"csv-excel-late-accents.csv", "cp1252", "line 30", "Jürgen Möller;-80,00 €"},
		{"csv-excel-japan.csv", "Shift_JIS", "line 1", "日付,品名,金額"},
	} {
		data, err := os.ReadFile("testdata/" + c.file)
		if err != nil {
			t.Fatal(err)
		}
		w := newWorkspace(t, map[string]string{"f": string(data)})
		wantParts(t, w.call("read_file", args{"path": "f"}), "Error", c.line, "encoding UTF-8", "shift_jis")
		wantParts(t, w.call("read_file", args{"path": "f", "encoding": c.encoding}), c.want)
		wantParts(t, w.call("read_file", args{"path": "f", "encoding": "utf-8"}), "\ufffd stands for")
		wantParts(t, w.call("read_file", args{"path": "f", "encoding": "ansi"}), "Error", "not known")
	}
}

func TestChangesKeepTheEncoding(t *testing.T) {
	edit := func(old, text string) args { return args{"path": "f", "old_text": old, "new_text": text} }
	for _, c := range []struct {
		before, readAs, tool string
		args                 args
		after                string // Empty if the change is refused.
	}{
		{"caf\xe9\n", "windows-1252", "edit_file", edit("é", "é €"), "caf\xe9 \x80\n"},
		{"caf\xe9\n", "windows-1252", "edit_file", edit("", "thé"), "caf\xe9\nth\xe9\n"},
		{"caf\xe9\n", "windows-1252", "write_file", args{"path": "f", "content": "thé"}, "th\xe9"},
		{"caf\xe9\n", "windows-1252", "edit_file", edit("é", "日"), ""},
		{"caf\xe9\n", "", "edit_file", edit("", "thé"), ""},
		{"\x95t\n", "", "edit_file", edit("t", "u"), ""}, // The t is half of 付.
		{"\x95t t\n", "shift_jis", "edit_file", edit("t", "日"), "\x95t \x93\xfa\n"},
		{"\xff\xfea\x00", "", "edit_file", edit("a", "é"), "\xff\xfe\xe9\x00"},
		{"\ufeffa", "", "write_file", args{"path": "f", "content": "é"}, "\ufeffé"},
	} {
		w := newWorkspace(t, map[string]string{"f": c.before})
		w.call("read_file", args{"path": "f", "encoding": c.readAs})
		said := w.call(c.tool, c.args)
		if c.after == "" {
			wantParts(t, said, "nothing was written", "encoding")
			c.after = c.before
		}
		if got := w.content("f"); got != c.after {
			t.Errorf("%q, %v: got %q: %s", c.before, c.args, got, strings.TrimSpace(said))
		}
	}
}

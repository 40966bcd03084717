package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/testkit/pdftest"
	"github.com/vigil/vigil/internal/text/document"
)

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in %q", part, got)
		}
	}
}

func TestGrepReadsDocumentsAndNamesWhatItSkips(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"bill.pdf": string(pdftest.Saying("Müller owes 12")), "broken.pdf": "%PDF-", "program": "\x00",
		"old.csv": "M\xfcller", ".git/x": "Müller",
	})
	wantParts(t, w.call("grep", args{"pattern": "owes|Müller"}), "bill.pdf:", "owes 12", "damaged", "): broken.pdf",
		"binary", "): program", "encoding UTF-8", "): old.csv", "): .git")
	wantParts(t, w.call("grep", args{"pattern": "Müller", "encoding": "windows-1252"}), "old.csv:1:Müller")
	wantParts(t, w.call("grep", args{"pattern": "absent"}), "No matches in what was searched")
}

func TestGrepKeepsToTheGrant(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"a/open": "word", "a/.env": "word", "a/b/denied/x": "word", "a/b/private/x": "word", "a/aliased": "word",
		"../outside/x": "word",
	})
	for link, target := range map[string]string{"a/folder": "../../outside", "a/file": ".env", "alias": "a"} {
		if err := os.Symlink(target, filepath.Join(w.dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	w.files = sandbox.New(filepath.Join(w.dir, "a/b/private")).Files(sandbox.Grant{
		Workspace: w.dir, DenyPaths: []string{"**/.env", "a/b/DENIED", "alias/aliased"},
	})
	for _, path := range []string{".", "a", "alias"} {
		got := w.call("grep", args{"pattern": "word", "path": path})
		wantParts(t, got, "/open:1:word", "closed to this agent", "a link")
		if strings.Count(got, ":word") != 1 || strings.Contains(got, "denied") || strings.Contains(got, "private") {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestGrepReadsOn(t *testing.T) {
	w, listed := newWorkspace(t, map[string]string{"f": strings.Repeat("word\n", 3000)}), 0
	for more := true; more; {
		got := w.call("grep", args{"pattern": "word", "offset": listed})
		wantParts(t, got, fmt.Sprintf("f:%d:word", listed+1))
		listed += strings.Count(got, ":word")
		more = strings.Contains(got, fmt.Sprintf("offset=%d.", listed))
	}
	if listed != 3000 {
		t.Errorf("listed %d", listed)
	}
}

func BenchmarkGrepEmptyFiles(b *testing.B) {
	dir := b.TempDir()
	for i := range 100_000 {
		path := filepath.Join(dir, fmt.Sprint(i/1000), fmt.Sprint(i))
		if i%1000 == 0 {
			_ = os.Mkdir(filepath.Dir(path), 0o755) // Writing the file reports a failure.
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			b.Fatal(err)
		}
	}
	tools := fileTools{Files: sandbox.New(b.TempDir(), b.TempDir()).Files(sandbox.Grant{Workspace: dir})}
	for b.Loop() {
		if got, err := tools.grep(b.Context(), grepArgs{Pattern: "word"}); got.Text != "No matches.\n" {
			b.Fatal(got, err)
		}
	}
}

func TestGrepFindsWordsAsTheyAreSeen(t *testing.T) {
	lines := []string{
		"é CO<sub>2</sub> on 1<sup>st</sup> March", "Total\u00a0due", "Zeb[comment by Bo: check it]ra fee",
		"in [deleted: 30][inserted: 14] days[^1] from [now](https://a.example) on", "the month\nof January",
	}
	book, err := document.NewWorkbook(`"` + strings.Join(lines, "\"\n\"") + `"`)
	if err != nil {
		t.Fatal(err)
	}
	w := newWorkspace(t, map[string]string{
		"a.xlsx": string(book),
		"b.pdf":  string(pdftest.New("", "BT /F 10 Tf 50 700 Td (the end of) Tj 0 -12 Td (a line) Tj ET")),
	})
	for _, pattern := range []string{
		"CO2", "1st March", "Total due", "Zebra fee", "check it", "14 days from now on", "month of January",
	} {
		wantParts(t, w.call("grep", args{"pattern": pattern}), "a.xlsx:")
	}
	wantParts(t, w.call("grep", args{"pattern": "end of a line"}), "b.pdf:3:a line")
	wantParts(t, w.call("grep", args{"pattern": "end .*line"}), "No matches.")
}

func TestGrepCountsAndChecksTheLinesThatItPassesOver(t *testing.T) {
	dull := strings.Repeat("nothing here\n", 10_000)
	w := newWorkspace(t, map[string]string{
		"log":     dull + "a Word\n" + dull + "the last word",
		"split":   dull + strings.Repeat("x", pageSize-2) + "word\n" + dull + "word\n",
		"damaged": dull + "M\xfcller\n" + dull,
	})
	wantParts(t, w.call("grep", args{"pattern": "(?i)word"}), "log:10001:a Word\n", "log:20002:the last word\n",
		"split:10001:…x", "split:20003:word\n", "encoding UTF-8", "): damaged")
}

func TestALongLineWithoutAnyLetterComesToAnEnd(t *testing.T) {
	w := newWorkspace(t, map[string]string{"noise": strings.Repeat("\x80", 2*pageSize+1) + "\nword\n"})
	wantParts(t, w.call("grep", args{"pattern": "word"}), "noise:4:word\n")
}

func TestALineThatCountsAsSeveralSaysSo(t *testing.T) {
	w := newWorkspace(t, map[string]string{"long": strings.Repeat("x", 3*pageSize), "short": "a\nb\n"})
	wantParts(t, w.call("read_file", args{"path": "long"}), "This line goes on", "offset=2")
	if got := w.call("read_file", args{"path": "short", "limit": 1}); strings.Contains(got, "goes on") {
		t.Errorf("got %q", got)
	}
}

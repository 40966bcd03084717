package addskill

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/vigil/vigil/internal/policy/guard"
)

var repository = fstest.MapFS{
	"README.md": {Data: []byte("Skills")},
	"sea/tides/SKILL.md": {
		Data: []byte("---\ndescription: Tide times.\nmetadata: {openclaw: {requires: {bins: [no-such-program], env: " +
			"[TIDE_KEY]}}}\n---\n"),
	},
	"sea/tides/tides.sh":  {Data: []byte("echo high"), Mode: 0o755},
	"land/frost/SKILL.md": {Data: []byte("Warns of frost.")},
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func add(t *testing.T, o Options, yes bool) (shown string, err error) {
	o.Confirm = func(lines []string) bool {
		shown = strings.Join(lines, "\n")
		return yes
	}
	_, err = Add(t.Context(), o)
	return shown, err
}

func TestEveryKindOfSource(t *testing.T) {
	folder, archive := t.TempDir(), filepath.Join(t.TempDir(), "skills.zip")
	var zipped, tarred bytes.Buffer
	z, g := zip.NewWriter(&zipped), gzip.NewWriter(&tarred)
	w := tar.NewWriter(g)
	must(t, z.AddFS(repository), z.Close(), w.AddFS(repository), w.Close(), g.Close())
	must(t, os.WriteFile(archive, zipped.Bytes(), 0o600),
		os.CopyFS(folder, repository), os.Symlink(archive, filepath.Join(folder, "sea/tides/link")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(tarred.Bytes())
	}))
	defer server.Close()
	sources := []string{folder, archive, server.URL + "/skills.tar.gz"}
	commit := "git init -q -b main && git add . && git -c user.name=a -c user.email=a@example.org commit -qm a"
	git := exec.Command("sh", "-c", commit)
	git.Dir = folder
	if git.Run() == nil {
		sources = append(sources, "file://"+folder, "file://"+folder+"/tree/main/sea/tides")
	}
	for _, source := range sources {
		o := Options{Source: source, Workspace: t.TempDir(), Only: []string{"tides"}}
		shown, err := add(t, o, true)
		files, _ := filepath.Glob(filepath.Join(o.Workspace, "skills/*/*"))
		script, statErr := os.Stat(filepath.Join(o.Workspace, "skills/tides/tides.sh"))
		must(t, err, statErr)
		if len(files) != 2 ||
			script.Mode()&0o100 == 0 ||
			!strings.Contains(shown, "Needs: the program no-such-program, the key TIDE_KEY") {
			t.Errorf("%s: installed %v after showing %s", source, files, shown)
		}
		if _, err := add(t, o, true); err == nil || !strings.Contains(err.Error(), "already") {
			t.Errorf("%s, again: %v", source, err)
		}
	}
}

func TestNothingIsLeftUnlessTheOwnerAgrees(t *testing.T) {
	folder, escape := t.TempDir(), filepath.Join(t.TempDir(), "escape.tgz")
	var tarred bytes.Buffer
	g := gzip.NewWriter(&tarred)
	w := tar.NewWriter(g)
	must(t, os.CopyFS(folder, repository), w.WriteHeader(&tar.Header{Name: "../../../SKILL.md"}), w.Close(), g.Close())
	must(t, os.WriteFile(escape, tarred.Bytes(), 0o600))
	huge := t.TempDir()
	must(t, os.CopyFS(huge, repository), os.Truncate(filepath.Join(huge, "sea/tides/tides.sh"), guard.MaxBytes))
	for source, fails := range map[string]bool{
		folder:           false,
		huge:             true,
		escape:           true,
		t.TempDir():      true,
		"no-such-folder": true,
	} {
		workspace := t.TempDir()
		_, err := add(t, Options{Source: source, Workspace: workspace}, fails)
		if left, _ := os.ReadDir(filepath.Join(workspace, "skills")); len(left) > 0 || (err != nil) != fails {
			t.Errorf("%s: %v, and it left %v", source, err, left)
		}
	}
}

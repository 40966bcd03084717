package sandbox

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/vigil/vigil/internal/disk"
)

// helpers are small programs that tests run by starting this binary with their name.
var helpers = map[string]func(args []string){}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && helpers[os.Args[1]] != nil {
		helpers[os.Args[1]](os.Args[2:])
		syscall.Exit(0)
	}
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// home is laid out like a daemon's. Whatever must not be read holds a canary.
type home struct {
	testing.TB
	dir   string
	box   *Sandbox
	grant Grant
}

func newHome(t testing.TB) *home {
	h := &home{TB: t, dir: disk.RealPath(t.TempDir())}
	h.box = New(h.at("config.json"), h.at("state"))
	h.grant = Grant{Workspace: h.at("workspace"), Network: true}
	for _, name := range []string{"config.json", "state/db", "outside.txt", "workspace2/x", "docs/secret/key"} {
		h.put(name, "canary")
	}
	h.put("workspace/notes.txt", "alpha\nbeta\n")
	h.put("docs/guide", "guide")
	h.put("out/log", "log")
	return h
}

func (h *home) at(name string) string { return filepath.Join(h.dir, name) }
func (h *home) files() *Files         { return h.box.Files(h.grant) }

func (h *home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) put(name, content string) {
	h.must(os.MkdirAll(filepath.Dir(h.at(name)), 0o755))
	h.must(os.WriteFile(h.at(name), []byte(content), 0o644))
}

func (h *home) link(name, target string) { h.must(os.Symlink(target, h.at(name))) }

// expect checks what the file tools may do with each path: "rw", "r" or "".
func (h *home) expect(rights string, paths ...string) {
	h.Helper()
	for _, path := range paths {
		data, readErr := h.files().ReadFile(path, 100)
		if strings.Contains(rights, "r") && readErr != nil || rights == "" && !errors.Is(readErr, fs.ErrPermission) {
			h.Errorf("read %s: %v, want rights %q", path, readErr, rights)
		}
		err := h.files().WriteFile(path, data)
		if rights == "rw" && err != nil || rights != "rw" && !errors.Is(err, fs.ErrPermission) {
			h.Errorf("write %s: %v, want rights %q", path, err, rights)
		}
	}
}

func TestFilesStayInsideTheGrant(t *testing.T) {
	h := newHome(t)
	h.put("single", "one file")
	h.grant.ReadPaths, h.grant.WritePaths = []string{h.at("docs")}, []string{h.at("out"), h.at("single")}
	h.link("workspace/up", "..")
	h.link("workspace/leak", h.at("outside.txt"))
	h.link("workspace/dangling", h.at("not-yet"))
	h.link("workspace/alias", h.at("workspace/notes.txt"))
	h.link("workspace/docs", "../docs")
	h.expect("rw", "notes.txt", h.at("workspace/notes.txt"), "alias", "up/workspace/notes.txt",
		"../out/log", "../single")
	h.expect("r", "../docs/guide", "docs/guide")
	h.expect("", "../outside.txt", h.at("outside.txt"), "../workspace2/x", "leak", "dangling", "up/outside.txt",
		"docs/../outside.txt", "no/../leak")
	if _, err := os.Readlink(h.at("workspace/alias")); err != nil {
		t.Errorf("writing through a link replaced it: %v", err)
	}
}

func TestDenyPathsWin(t *testing.T) {
	h := newHome(t)
	h.grant.Workspace = h.at("w[1]")
	h.link("docs-link", "docs")
	h.grant.ReadPaths = []string{h.at("docs")}
	h.grant.DenyPaths = []string{".env", "caf\u00e9", h.at("w[1]/**/*.pem"), h.at("docs-link/sec*")}
	for _, name := range []string{".env", "a/b/key.pem", "open.txt"} {
		h.put("w[1]/"+name, "text")
	}
	h.link("w[1]/innocent", ".env")
	h.expect("", ".env", ".ENV", "innocent", "a/../.env", "a/b/key.pem", "new.PEM",
		"cafe\u0301/menu", "../docs/secret/key")
	h.expect("rw", "open.txt")
	if entries, err := h.files().ReadDir("../docs"); err != nil || len(entries) != 1 {
		t.Errorf("listed %v, %v; want only the guide", entries, err)
	}
}

func TestPrivateFilesAreBeyondEveryGrant(t *testing.T) {
	h := newHome(t)
	h.must(os.Rename(h.at("config.json"), h.at("dotfile")))
	h.link("config.json", "dotfile")
	for _, h.grant = range []Grant{{Workspace: h.dir}, {Workspace: h.at("workspace"), Unrestricted: true},
		{WritePaths: []string{"/", h.at("state")}}} {
		h.expect("", h.at("config.json"), h.at("dotfile"), h.at("state/db"), h.at("STATE/new"), "/proc/self/environ")
		h.expect("rw", h.at("outside.txt"))
	}
}

func TestALinkCannotWidenANarrowedPath(t *testing.T) {
	h := newHome(t)
	h.grant.WritePaths = []string{h.at("out")}
	h.grant = h.grant.Child(Grant{WritePaths: []string{h.at("out/reports")}})
	h.must(h.files().WriteFile("../out/reports/a", nil))
	h.must(os.RemoveAll(h.at("out/reports")))
	h.link("out/reports", h.dir)
	h.expect("", "../out/reports/outside.txt", "../outside.txt")
}

func TestSwappingInALinkLeaksNothing(t *testing.T) {
	h := newHome(t)
	h.grant.Workspace = h.dir
	h.put("real/db", "harmless")
	h.link("fake", "state")
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for i := 0; t.Context().Err() == nil; i++ {
			name := h.at([]string{"real", "fake"}[i%2])
			_ = errors.Join(os.Rename(name, h.at("swapped")), os.Rename(h.at("swapped"), name))
		}
	})
	t.Cleanup(swapper.Wait)
	for range 1000 {
		if data, _ := h.files().ReadFile("swapped/db", 100); string(data) == "canary" {
			t.Fatal("read a private file")
		}
	}
}

func TestWriteFileKeepsModeAndMakesParents(t *testing.T) {
	h := newHome(t)
	h.must(h.files().WriteFile("a/b/run.sh", []byte("old")))
	h.must(os.Chmod(h.at("workspace/a/b/run.sh"), 0o770))
	reader, err := h.files().Open("a/b/run.sh")
	h.must(err)
	defer reader.Close()
	h.must(h.files().WriteFile("a/b/run.sh", []byte("newer")))
	info, err := h.files().Stat("a/b/run.sh")
	h.must(err)
	entries, _ := h.files().ReadDir("a/b")
	if old, _ := reader.Stat(); info.Mode() != 0o770 || info.Size() != 5 || old.Size() != 3 || len(entries) != 1 {
		t.Errorf("got %v, a reader's %v, and the entries %v", info, old, entries)
	}
}

func TestFileErrors(t *testing.T) {
	h := newHome(t)
	h.must(syscall.Mkfifo(h.at("workspace/fifo"), 0o600))
	h.link("workspace/loop", "loop")
	h.grant.Unrestricted = true
	for path, want := range map[string]string{
		"fifo": "not a regular file", "fifo/x": "not a directory", os.DevNull: "not a regular file", "loop": "loop",
		"notes.txt": "too large",
		".":         "is a directory", "/": "is a directory", "missing": "no such file",
		strings.Repeat("a/", maxPath): "too long", "a\x00": "invalid",
	} {
		if _, err := h.files().ReadFile(path, 5); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("read %.20s: %.200v, want %q", path, err, want)
		}
	}
	if err := h.files().WriteFile("fifo", nil); err == nil {
		t.Error("replaced a FIFO")
	}
}

func TestThoseWhoFindAFileMissingAtOnceLoseNothing(t *testing.T) {
	h := newHome(t)
	h.put("workspace/empty", "")
	for name, want := range map[string]string{"empty": "++++++++", "new/note": "made++++++++"} {
		var adders sync.WaitGroup
		for range 8 {
			adders.Go(func() {
				err := h.files().EditOrCreate(name, 100, func(old []byte) ([]byte, error) {
					if old == nil {
						old = []byte("made")
					}
					return append(old, '+'), nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		adders.Wait()
		if got, err := h.files().ReadFile(name, 100); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}

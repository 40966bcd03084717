package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
)

func (w *world) wantSure(run, sure, unsure string) {
	w.t.Helper()
	w.wantNames(slices.DeleteFunc(w.changes(run), isUnsure), sure)
	w.wantNames(slices.DeleteFunc(w.changes(run), func(c store.Change) bool { return !isUnsure(c) }), unsure)
}

func TestWhatChangesDuringALongCommandIsUnsure(t *testing.T) {
	w := newWorld(t)
	w.sh("echo c > c")
	done := w.start("server", background)
	w.sh("rm c")
	done()
	w.wantSure("server", "", "c")
	if got := w.describe(w.changes("server")[0]); got != "may have deleted c" {
		t.Error(got)
	}
	done = w.start("build", foreground)
	w.open[0].ready -= int64(brief)
	w.sh("echo mine > essay")
	done()
	w.wantSure("build", "", "essay")
}

func TestWhatChangesAfterACrashIsNotTheCommands(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir a b; echo 1 > a/k; echo 2 > b/k")
	w.start("run", foreground)
	w.sh("rm a/k; echo 3 > made")
	w.die()
	time.Sleep(stampLag) // The kernel's clock has to tick.
	w.sh("echo mine > diary; rm b/k")
	w.restart()
	w.wantSure("run", "a/k made", "b/k")

	w.start("unpowered", foreground)
	w.sh("echo 4 > either")
	w.restart()
	w.wantSure("unpowered", "", "either")
}

func TestACrashLeavesNoTemporaryFile(t *testing.T) {
	w := newWorld(t)
	w.Track(author("run"), filepath.Join(w.dir, "note"))
	w.sh("echo half > " + disk.TempPrefix + strings.Repeat("X", tempNameLength-len(disk.TempPrefix)))
	w.crash()
	w.wantTree(map[string]string{})
}

func TestAFileWithNoCopyIsMovedBack(t *testing.T) {
	w := newWorld(t)
	w.limits.Size = 1600
	w.sh("mkdir old; seq 200 > film; seq 300 > old/film")
	before := w.tree()
	if unkept := w.command("run", "mkdir films; mv film films; mv old new"); len(unkept) > 0 {
		t.Errorf("named %v", unkept)
	}
	after := w.tree()
	if left := w.undo("run"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	w.wantTree(before)
	w.undo("undo-run")
	w.wantTree(after)
}

func TestAnUndoSaysWhatItDoes(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir -p thesis/.git; echo 1 > thesis/.git/HEAD; echo 2 > thesis/text; echo 3 > a")
	w.command("run", "rm -r thesis; mv a b; echo 4 > c")
	var lines []string
	for _, c := range inBrief(w.changes("run")) {
		lines = append(lines, w.describeUndo(c))
	}
	const want = "restored thesis/; removed c; moved b back to a; restored thesis/text; restored thesis/.git/"
	if got := strings.Join(lines, "; "); got != want {
		t.Error(got)
	}
}

func TestOtherWritesGoOnDuringAFirstCopy(t *testing.T) {
	w := newWorld(t)
	const files = 1000
	for i := range files {
		must(t, os.WriteFile(filepath.Join(w.dir, fmt.Sprint(i)), fmt.Append(nil, i), 0o600))
	}
	time.Sleep(stampLag)
	begun := make(chan func() []string, 1)
	go func() { begun <- w.start("first", foreground) }()
	wrote := false
	for !wrote && len(begun) == 0 {
		w.lock()
		copies, _ := os.ReadDir(w.contents.dir)
		copying := len(copies) > 0 && len(w.open) == 0
		w.mu.Unlock()
		if copying {
			done := w.Track(author("other"), filepath.Join(w.dir, "7"))
			must(t, os.WriteFile(filepath.Join(w.dir, "7"), []byte("new"), 0o600))
			done()
			wrote = true
		}
	}
	(<-begun)()
	w.wantNames(w.changes("other"), "7")
	w.wantNames(w.changes("first"), "")
	if len(w.index.users) != files {
		t.Errorf("%d files have a copy", len(w.index.users))
	}
}

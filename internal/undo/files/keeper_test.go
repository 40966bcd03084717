package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
)

func (w *world) wantNames(changes []store.Change, want string) {
	w.t.Helper()
	var names []string
	for _, c := range changes {
		names = append(names, w.name(c))
	}
	slices.Sort(names)
	if got := strings.Join(names, " "); got != want {
		w.t.Errorf("the changes are to %q, want %q", got, want)
	}
}

func TestOnlyTheLossOfOthersWorkDestroys(t *testing.T) {
	for _, c := range []struct{ first, owner, second, want string }{
		{"", "", "rm thesis", "thesis"},
		{"", "", ": > thesis", "thesis"},
		{"", "", "mv thesis final", ""},
		{"", "", "echo > thesis", "thesis"},
		{"", "", "echo other words > thesis", "thesis"},
		{"", "echo draft > other", "mv other thesis", "thesis"},
		{"echo monday > thesis", "", "echo tuesday > thesis", ""},
		{"", "", "echo more >> thesis", ""},
		{"mv thesis final", "", "rm final", "final"},
		{"echo x > scratch", "", "rm scratch", ""},
		{"echo x > scratch", "echo mine >> scratch", "rm scratch", "scratch"},
	} {
		w := newWorld(t)
		w.sh("echo text > thesis")
		w.command("first", c.first)
		w.sh(c.owner)
		w.command("second", c.second)
		w.wantNames(slices.DeleteFunc(w.changes("second"), func(c store.Change) bool { return !c.Destroys }), c.want)
	}
}

func TestOverlappingWorkGoesToTheMostPreciseSpan(t *testing.T) {
	w := newWorld(t)
	server := w.start("server", background)
	w.sh("echo 1 > log")
	build := w.start("build", foreground)
	write := w.Track(author("writer"), filepath.Join(w.dir, "note"))
	w.sh("echo 2 > note; echo 3 > binary")
	write()
	tests := w.start("tests", foreground)
	w.sh("echo 4 > either")
	tests()
	build()
	server()
	w.wantNames(w.changes("server"), "log")
	w.wantNames(w.changes("writer"), "note")
	w.wantNames(w.changes("build"), "binary either")
	w.wantNames(w.changes("tests"), "either")
}

func TestClosedFoldersAndOddNamesComeBack(t *testing.T) {
	w := newWorld(t)
	w.sh(`mkdir -p cache/mod shut; echo x > cache/mod/f; echo y | tee g shut/i; ln g h; chmod -R a-w cache
		echo z > "$(printf 'odd\377')" || true`)
	before := w.tree()
	w.command("run", "chmod -R u+w cache; rm -r cache odd* h -f; chmod 0 g shut")
	if left := w.undo("run"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	w.wantTree(before)
}

func TestWhatHasNoCopyIsNamedAndNeverDeleted(t *testing.T) {
	w := newWorld(t)
	w.limits.Size = 1600
	w.sh("seq 200 > film; echo a > small")
	unkept := w.command("run", "rm film small; seq 300 > render")
	if want := []string{filepath.Join(w.dir, "film")}; !slices.Equal(unkept, want) {
		t.Errorf("named %v, want %v", unkept, want)
	}
	left := w.undo("run")
	if len(left) != 2 || !errors.Is(left["film"], errNoCopy) || !errors.Is(left["render"], errWouldLose) {
		t.Errorf("left %v", left)
	}
	w.sh("test -s render; test -s small")
}

func TestCopiesKeepToTheirLimits(t *testing.T) {
	w := newWorld(t)
	w.limits.Size = 16_000
	w.sh("echo letter > letter")
	w.command("tidy", "rm letter")
	for i := range 30 {
		w.command("log", fmt.Sprintf("seq %d 1200 > log", 1000+i))
	}
	must(t, w.contents.prune(Limits{Size: 1 << 40, Age: time.Hour}, nil)) // This only measures.
	if left := w.undo("tidy"); len(left) > 0 || w.contents.size > w.limits.Size {
		t.Errorf("left %v, and the copies take %d bytes", left, w.contents.size)
	}
	w.limits.Age = -time.Second
	must(t, w.prune(t.Context()))
	if w.contents.size > 0 {
		t.Errorf("%d bytes outlived their age", w.contents.size)
	}
}

func TestPrivateAndDeniedFilesAreNeverCopied(t *testing.T) {
	w := newWorld(t)
	w.grant.WritePaths, w.grant.DenyPaths = []string{string(w.Home)}, []string{"*.env"}
	w.sh("echo secret > ../config.json; echo secret > ../state/keys; echo secret > a.env; ln -s ../state link")
	w.command("run", "echo plain > ../beside")
	if copies, _ := os.ReadDir(w.contents.dir); len(copies) != 1 || len(w.changes("run")) != 1 {
		t.Errorf("copies: %v; changes: %v", copies, w.changes("run"))
	}
}

func TestAnUndoFollowsNoLink(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir docs ../elsewhere; echo a > docs/a; echo b > b")
	w.command("run", "rm docs/a; echo run > b")
	w.sh("rmdir docs; ln -s ../elsewhere docs; echo owner > b")
	if left := w.undo("run"); left["docs/a"] == nil || !errors.Is(left["b"], undo.ErrChangedSince) {
		t.Errorf("left %v", left)
	}
	w.sh("rmdir ../elsewhere; grep -q owner b")
}

func TestAChangeWithinOneTickIsSeen(t *testing.T) {
	w := newWorld(t)
	path := filepath.Join(w.dir, "f")
	must(t, os.WriteFile(path, []byte("one"), 0o600))
	done := w.start("run", foreground)
	must(t, os.WriteFile(path, []byte("two"), 0o600))
	// The index gets the times of the second write, as if both had fallen in one tick.
	now, err := look(0, path)
	must(t, err)
	now.Hash, now.Recent = w.index.get(path).Hash, now.changedWithinTick(now.Changed+int64(time.Millisecond))
	w.index.set(path, now)
	done()
	w.wantNames(w.changes("run"), "f")
}

func TestTheOwnerIsToldIfKeepingFails(t *testing.T) {
	w := newWorld(t)
	w.sh("echo a > a; touch ../state/undo")
	if unkept := w.command("run", "rm a"); len(unkept) != 1 {
		t.Errorf("named %v", unkept)
	}
	w.wantNames(w.changes("run"), "a")
	if told, err := w.Store.FaultCauses(faultOrigin); err != nil || len(told) != 1 {
		t.Errorf("faults: %v, %v", told, err)
	}
}

func TestAChangeIsEnteredOnceThroughACrash(t *testing.T) {
	w := newWorld(t)
	w.command("run", "echo a > a")
	must(t, w.Store.Write(func(tx *store.Tx) error { return w.enter(tx, w.found) }))
	w.sh("printf '\\77cut' >> ../state/undo/journal")
	w.crash()
	w.wantNames(w.changes("run"), "a")
}

package files

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

const page = "a page"

// exposed opens the span of an exposed run's command.
func (w *world) exposed() (done func() []string) {
	by := author("exposed")
	by.Exposure = page
	box := access.NewSandbox(&config.Config{Home: w.Home})
	return w.track(&span{By: by, Precision: background, Area: box.Files(w.grant).Area()})
}

func (w *world) download(script string) {
	defer w.exposed()()
	w.sh(script)
}

func (w *world) wantMarks(want map[string]string) {
	w.t.Helper()
	for name, source := range want {
		if got := w.exposureOf(filepath.Join(w.dir, name)); got != source {
			w.t.Errorf("%s has the mark %q, want %q", name, got, source)
		}
	}
}

type testRun struct{ source string }

func (r *testRun) Expose(source string)  { r.source = cmp.Or(r.source, source) }
func (r *testRun) KnownExposure() string { return r.source }

func (w *world) reader() *reader {
	files := access.NewSandbox(&config.Config{Home: w.Home}).Files(w.grant)
	return &reader{keeper: w.Keeper, files: files, workspace: w.dir, run: &testRun{}}
}

func TestAMarkOutlastsWhatTheOwnerDoes(t *testing.T) {
	w := newWorld(t)
	w.sh("echo mine > own")
	w.download("mkdir d; echo one > d/a; echo second > b; echo the third > c; cp own twin")
	w.sh("mv d e; cp b copy; rm b; echo more >> c")
	want := map[string]string{"e/a": page, "copy": page, "c": page, "twin": page, "own": ""}
	w.wantMarks(want)
	w.command("walk", "true")
	w.wantMarks(want)
	w.crash()
	must(t, w.prune(t.Context()))
	w.wantMarks(want)

	w.command("clean", "rm c")
	w.sh("echo new > c")
	w.wantMarks(map[string]string{"c": ""})
}

func TestAnUndoBringsTheMarkBack(t *testing.T) {
	w := newWorld(t)
	w.download("echo one > a")
	w.command("tidy", "rm a")
	w.undo("tidy")
	w.wantMarks(map[string]string{"a": page})
}

func TestWhatARunningOrCutOffCommandWroteIsMarked(t *testing.T) {
	w := newWorld(t)
	done := w.exposed()
	w.sh("echo one > a")
	w.wantMarks(map[string]string{"a": page})
	done()

	w.start("unexposed at first", foreground)
	w.sh("echo second > b")
	w.crash()
	w.wantMarks(map[string]string{"b": cutOff})
}

func TestAMarkByPathSurvivesARename(t *testing.T) {
	w := newWorld(t)
	w.sh("echo one > a")
	must(t, w.Store.Write(func(tx *store.Tx) error { return tx.SetFileExposure(filepath.Join(w.dir, "a"), page) }))
	w.crash()
	w.sh("mv a b")
	w.wantMarks(map[string]string{"b": page})
}

func TestACommandIsExposedByWhatItOpens(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells which files are opened")
	}
	for script, want := range map[string]string{
		"cat own; ls -l; mv a b": "", "cat skills/x": "",
		"cat a": page, "ln a b; cat b": page, "mv a b; cat b": page, "tar cf all.tar a": page,
	} {
		w := newWorld(t)
		w.sh("echo mine > own")
		w.download("echo one > a; mkdir skills; echo second > skills/x")
		r := w.reader()
		stop := r.follow("")
		w.sh(script)
		if got := r.exposure(); got != want {
			t.Errorf("%s: exposed by %q while it runs, want %q", script, got, want)
		}
		stop()
	}
}

func TestACommandIsExposedByWhatAnotherWritesMeanwhile(t *testing.T) {
	w := newWorld(t)
	defer w.exposed()()
	r := w.reader()
	defer r.follow("")()
	if got := r.exposure(); got != "" {
		t.Errorf("exposed by %q before anything was written", got)
	}
	w.sh("echo one > a")
	if got := r.exposure(); got != page {
		t.Errorf("exposed by %q, want %q", got, page)
	}
}

func TestACacheCarriesTheMark(t *testing.T) {
	w := newWorld(t)
	cache := filepath.Join(w.Home.State(), "cache")
	must(t, os.Mkdir(cache, 0o700))
	done := w.track(&span{Outside: page, Cache: cache, Began: kernelTime()})
	w.sh("echo one > " + cache + "/a")
	done()
	r := w.reader()
	stop := r.follow(cache)
	w.sh("cat " + cache + "/a")
	stop()
	if got := r.run.KnownExposure(); got != page {
		t.Errorf("exposed by %q, want %q", got, page)
	}
}

package files

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/storetest"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/chat"
)

var ownerChat = chat.Address{Channel: "telegram", Chat: "1001"}

// world is a Keeper with a real store and workspace, and no engine.
type world struct {
	*Keeper
	t      testing.TB
	dir    string
	grant  sandbox.Grant
	limits Limits
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t testing.TB) *world {
	home := config.Home(disk.RealPath(t.TempDir()))
	w := &world{t: t, dir: home.Workspace(), limits: Limits{Size: 1 << 32, Age: time.Hour}}
	w.grant = sandbox.Grant{Workspace: w.dir}
	must(t, os.Mkdir(w.dir, 0o700))
	storetest.Prepare(t, home.State())
	db, err := store.Open(home.State())
	must(t, err)
	t.Cleanup(func() {
		w.journal.close()
		must(t, db.Close())
		must(t, exec.Command("chmod", "-R", "u+rwX", string(home)).Run())
	})
	out := outbox.New(outbox.Options{
		Store: db, Secrets: &secret.Masker{}, Log: zap.NewNop(),
		Owner: func(*store.Reader) (chat.Address, error) { return ownerChat, nil },
	})
	limits := func() Limits { return w.limits }
	w.Keeper = New(Options{Home: home, Store: db, Outbox: out, Ledger: undo.NewLedger(db), Limits: limits})
	return w
}

// crash drops all that the Keeper has in memory, and starts another.
func (w *world) crash() {
	w.die()
	w.restart()
}

// die does what the supervisor of a command does when the daemon has gone.
func (w *world) die() { _ = os.WriteFile(w.deathNote(), []byte("ended"), 0o600) }

func (w *world) restart() {
	w.journal.close()
	w.Keeper = New(w.Options)
	must(w.t, w.Recover())
}

func author(run string) store.Change { return store.Change{Run: run, Root: run, Chat: ownerChat} }

// start opens the span of a command.
func (w *world) start(run string, p precision) (done func() []string) {
	box := access.NewSandbox(&config.Config{Home: w.Home})
	return w.track(&span{By: author(run), Precision: p, Area: box.Files(w.grant).Area()})
}

func (w *world) sh(script string) {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v: %s", script, err, output)
	}
}

// command runs a script as a run's command, and returns the changed files that have no copy.
func (w *world) command(run, script string) []string {
	w.t.Helper()
	done := w.start(run, foreground)
	w.sh(script)
	return done()
}

// changes returns a run's changes that are in force, newest first.
func (w *world) changes(run string) []store.Change {
	must(w.t, w.deliver())
	all, err := w.Store.ChangesUnder(run)
	must(w.t, err)
	return slices.DeleteFunc(all, func(c store.Change) bool { return c.Run != run || c.State != store.ChangeDone })
}

// undo puts a run's changes back as the run "undo-" + run, and returns why paths were left.
func (w *world) undo(run string) map[string]error {
	left := map[string]error{}
	w.putBack(new(author("undo-"+run)), w.changes(run), func(c store.Change, why error) { left[w.name(c)] = why })
	return left
}

func (w *world) name(c store.Change) string { return c.Subject[len(w.dir)+1:] }

// tree describes all that is in the workspace, without the code under test.
func (w *world) tree() map[string]string {
	tree := map[string]string{}
	must(w.t, filepath.WalkDir(w.dir, func(path string, item fs.DirEntry, err error) error {
		if err != nil || path == w.dir {
			return err
		}
		info, err := item.Info()
		must(w.t, err)
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			content = string(data)
		}
		tree[path[len(w.dir)+1:]] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return tree
}

func (w *world) wantTree(want map[string]string) {
	w.t.Helper()
	if got := w.tree(); fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Fatalf("the workspace is\n%q, want\n%q", got, want)
	}
}

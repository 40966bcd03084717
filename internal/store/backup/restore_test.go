package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// archive holds a manifest, a config and the entries: "name=content" or "name->target".
func archive(t *testing.T, entries ...string) []byte {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	out := tar.NewWriter(zipped)
	start := []string{manifestName + `={"vigil_backup": 1}`, "home/config.json={}"}
	for _, entry := range slices.Concat(start, entries) {
		if name, target, isLink := strings.Cut(entry, "->"); isLink {
			must(t, out.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}))
		} else {
			name, content, _ := strings.Cut(entry, "=")
			must(t, (&packer{out: out}).addText(name, []byte(content)))
		}
	}
	must(t, out.Close())
	must(t, zipped.Close())
	return data.Bytes()
}

func TestABadArchiveChangesNothing(t *testing.T) {
	beside := t.TempDir()
	whole := archive(t, "home/workspace/note=text")
	for name, data := range map[string][]byte{
		"cut short":        whole[:len(whole)-4],
		"parent":           archive(t, "home/../../../note=text"),
		"absolute":         archive(t, beside+"/note=text"),
		"through a link":   archive(t, "home/out->"+beside, "home/out/note=text"),
		"state":            archive(t, "home/State/lock=text"),
		"linked database":  archive(t, databaseName+"->"+beside+"/vigil.db"),
		"damaged database": archive(t, databaseName+"="+strings.Repeat("x", 4096)),
	} {
		home, file := config.Home(t.TempDir()), filepath.Join(t.TempDir(), "backup")
		must(t, os.WriteFile(home.ConfigFile(), []byte("mine"), 0o600))
		must(t, os.WriteFile(file, data, 0o600))
		_, err := Restore(t.Context(), home, file, nil)
		if err == nil || !strings.Contains(err.Error(), "nothing was restored") {
			t.Errorf("%s: got %v", name, err)
		}
		settings, _ := os.ReadFile(home.ConfigFile())
		state, _ := os.ReadDir(home.State())
		if strays, _ := os.ReadDir(beside); string(settings) != "mine" || len(state) != 1 || len(strays) > 0 {
			t.Errorf("%s: config %q, state %v, beside it %v", name, settings, state, strays)
		}
	}
}

func TestRestoreForgetsWhatMayHaveBeenDone(t *testing.T) {
	from, to, file := config.Home(t.TempDir()), config.Home(t.TempDir()), filepath.Join(t.TempDir(), "backup")
	must(t, os.WriteFile(from.ConfigFile(), []byte("does not load"), 0o600))
	db, err := store.Open(from.State())
	must(t, err)
	defer db.Close()
	for _, write := range []func(*store.Tx) error{
		func(tx *store.Tx) error { return tx.AddOutgoing(store.Outgoing{To: chat.Terminal, Text: "hello"}) },
		func(tx *store.Tx) error {
			details := []byte(`{"workspace":"` + from.Workspace() + `"}`)
			_, err := tx.AddRequest(store.Request{ID: "held", Chat: chat.Terminal, Details: details})
			return err
		},
	} {
		must(t, db.Write(write))
	}
	memory := store.PlatformMemory{Store: db, Platform: "discord"}
	must(t, memory.Set(t.Context(), "8/cursor/1", "5"))
	must(t, memory.Set(t.Context(), "8/dm/2", "1"))
	notes, err := Create(t.Context(), from, file)
	if err != nil || len(notes) != 1 {
		t.Fatalf("got %q, %v", notes, err)
	}
	_, err = Restore(t.Context(), to, file, func(context.Context, config.Home) error { return nil })
	must(t, err)
	restored, err := store.Open(to.State())
	must(t, err)
	defer restored.Close()
	if unsent, err := restored.CountOutgoing(chat.Terminal); unsent != 0 || err != nil {
		t.Errorf("unsent messages: %d, %v", unsent, err)
	}
	kept, err := store.PlatformMemory{Store: restored, Platform: "discord"}.List(t.Context(), "")
	if !maps.Equal(kept, map[string]string{"8/cursor/1": "5", "8/dm/2": "1"}) {
		t.Errorf("Discord's memory: %v, %v", kept, err)
	}
	for name, want := range map[string]bool{"discord": true, "slack": true, "matrix": true, "telegram": false} {
		if at, err := store.RestoredAt.Get(restored.Reader, name); err != nil || at.IsZero() == want {
			t.Errorf("for %s, the restore is dated %v, %v", name, at, err)
		}
	}
	held, err := restored.Request("held")
	if string(held.Details) != `{"workspace":"`+to.Workspace()+`"}` {
		t.Errorf("held change: %s, %v", held.Details, err)
	}
}

package attachments

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/storetest"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

var retention = config.Retention{Attachments: 3 * day, AttachmentsMiB: 2, GuestAttachmentsMiB: 4}

type bench struct {
	*testing.T
	db   *store.Store
	told chan string
}

func (b bench) notify(_ *store.Tx, to chat.Address, _, text string) error {
	b.told <- to.String() + " " + text
	return nil
}

func bubble(t *testing.T, body func(bench)) {
	synctest.Test(t, func(t *testing.T) {
		body(bench{t, storetest.Open(t, t.TempDir()), make(chan string, 100)})
	})
}

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) folder(guest bool) Folder {
	dir := b.TempDir()
	return Folder{Store: b.db, Files: sandbox.New().Files(sandbox.Grant{Workspace: dir}), Workspace: dir, Guest: guest,
		Retention: retention, Chat: chat.Terminal, Notify: b.notify}
}

func mebibyte(name string) []byte { return bytes.Repeat([]byte(name), 1<<20) }

// save stores a file of 1 MiB for each one-letter name, an hour apart, and returns where the last one lies.
func (b bench) save(f Folder, names ...string) (last string) {
	b.Helper()
	for _, name := range names {
		time.Sleep(time.Hour)
		saved, err := f.Save(name, mebibyte(name))
		b.must(err)
		last = filepath.Join(f.Workspace, saved)
	}
	return last
}

func (b bench) want(f Folder, names ...string) {
	b.Helper()
	var got []string
	entries, _ := os.ReadDir(filepath.Join(f.Workspace, folder))
	for _, entry := range entries {
		_, name, _ := strings.Cut(entry.Name(), "-")
		got = append(got, name)
	}
	slices.Sort(got)
	if !slices.Equal(got, names) {
		b.Errorf("the folder holds %q, want %q", got, names)
	}
}

func TestTheOldestMakeRoomUnlessTheyAreInUse(t *testing.T) {
	bubble(t, func(b bench) {
		f, other := b.folder(false), b.folder(false)
		b.save(other, "x", "y")
		b.save(f, "a", "b", "a", "c")
		b.want(f, "a", "c")
		time.Sleep(inUse)
		_, err := f.Save("d", mebibyte("d"))
		b.must(err)
		refused := map[string][]byte{"just arrived": mebibyte("e"), "larger than the 2 MiB": mebibyte("big")}
		for why, data := range refused {
			if _, err := f.Save("e", data); err == nil || !strings.Contains(err.Error(), why) {
				b.Errorf("got %v, want %q", err, why)
			}
		}
		b.want(f, "c", "d")
		b.want(other, "x", "y")
	})
}

func TestAGuestPushesOutOnlyTheirOwnFiles(t *testing.T) {
	bubble(t, func(b bench) {
		owner, modest, greedy := b.folder(false), b.folder(true), b.folder(true)
		b.save(owner, "o")
		b.save(modest, "m")
		b.save(greedy, "a", "b", "c", "d", "e")
		b.want(greedy, "c", "d", "e")
		b.save(modest, "n")
		b.want(owner, "o")
		b.want(modest, "m", "n")
		b.want(greedy, "d", "e")
	})
}

func TestOnlyWhatWasSavedAndIsUnchangedExpires(t *testing.T) {
	bubble(t, func(b bench) {
		f := b.folder(false)
		f.Retention.AttachmentsMiB = 10
		ctx, stop := context.WithCancel(b.Context())
		defer synctest.Wait()
		defer stop()
		go func() {
			_ = Pruner{Store: b.db, Log: zap.NewNop(), Notify: b.notify,
				Config: func() *config.Config { return &config.Config{Retention: retention} }}.Serve(ctx)
		}()
		b.must(os.WriteFile(b.save(f, "a", "e"), mebibyte("E"), 0o600))
		b.must(f.Files.WriteFile("attachments/"+safeName("released", nil), nil))
		time.Sleep(2 * day)
		b.save(f, "b")
		b.want(f, "a", "b", "e", "released")
		time.Sleep(day + time.Hour)
		b.want(f, "b", "e", "released")
		if left, err := b.db.Attachments(); len(left) != 1 {
			b.Errorf("the store lists %v, %v", left, err)
		}
	})
}

func TestNoFileIsRemovedUnannounced(t *testing.T) {
	bubble(t, func(b bench) {
		wantTold := func(file, when string) {
			b.Helper()
			if len(b.told) != 1 {
				b.Fatalf("there are %d notices, want one of %s", len(b.told), file)
			}
			text := <-b.told
			if !strings.HasPrefix(text, "terminal") || !strings.Contains(text, file) || !strings.Contains(text, when) {
				b.Errorf("the notice is %q, want %q and %q", text, file, when)
			}
		}
		f := b.folder(false)
		b.save(f, "a")
		if _, err := f.Save("b", mebibyte("bb")); err == nil {
			b.Error("a file made room before its chat was told")
		}
		wantTold("-a\n", "need their room")
		b.want(f, "a")
		time.Sleep(inUse)
		_, err := f.Save("b", mebibyte("bb"))
		b.must(err)
		b.want(f, "b")

		// A file that expired while Vigil was stopped still gets its whole notice.
		time.Sleep(100 * day)
		pruner := Pruner{Store: b.db, Notify: b.notify}
		for range 7 {
			b.must(pruner.prune(b.Context(), 90*day))
			b.want(f, "b")
			time.Sleep(day)
		}
		wantTold("-b\n", "in 7 days")
		b.must(pruner.prune(b.Context(), 90*day))
		b.want(f)
	})
}

func TestAClockThatLeapsRemovesNothingAtOnce(t *testing.T) {
	bubble(t, func(b bench) {
		f, pruner := b.folder(false), Pruner{Store: b.db, Notify: b.notify}
		pruneAfter := func(pause time.Duration) {
			time.Sleep(pause)
			b.must(pruner.prune(b.Context(), retention.Attachments))
		}
		b.save(f, "a")
		pruneAfter(0)
		for _, pause := range []time.Duration{365 * day, day, day} {
			pruneAfter(pause)
			b.want(f, "a")
			if len(b.told) > 0 {
				b.Fatalf("a clock in doubt has led to the notice %q", <-b.told)
			}
		}

		// Once it has run on for three days it is believed, and the file gets its notice.
		pruneAfter(day)
		b.want(f, "a")
		pruneAfter(noticePeriod(retention.Attachments))
		b.want(f)
	})
}

func TestAFileLeavesTheDatabaseRoom(t *testing.T) {
	measure = func(string) (disk.Space, error) { return disk.Space{Free: 33 << 20, Total: 200 << 20}, nil }
	defer func() { measure = disk.Measure }()
	bubble(t, func(b bench) {
		f := b.folder(true)
		b.save(f, "a")
		if _, err := f.Save("b", mebibyte("bb")); !errors.Is(err, ErrNoRoom) {
			b.Errorf("got %v", err)
		}
		b.want(f, "a")
	})
}

func TestALargePhotoIsKeptWholeAndShownSmaller(t *testing.T) {
	bubble(t, func(b bench) {
		var photo bytes.Buffer
		encoder := png.Encoder{CompressionLevel: png.NoCompression}
		b.must(encoder.Encode(&photo, image.NewGray(image.Rect(0, 0, 2000, 2000))))
		r := reading{Reader: Reader{Folder: b.folder(false), Saved: func(string) error { return nil }}}
		r.Folder.Retention.AttachmentsMiB, r.Model.Vision = 10, true
		b.must(r.save(b.Context(), chat.Attachment{Kind: chat.Photo}, photo.Bytes()))
		steps := []store.Step{{Message: r.message}}
		LoadPhotos(r.Folder.Files, steps)
		if shown := steps[0].Message.Images; len(shown) != 1 || shown[0].MIME != "image/jpeg" || r.notices != nil {
			b.Errorf("%d images are shown, with %q", len(shown), r.notices)
		}
	})
}

func TestPhotosComeFromTheirFilesOrFromAnOlderStore(t *testing.T) {
	bubble(t, func(b bench) {
		f := b.folder(false)
		kept, keptErr := f.Save("kept", []byte("one"))
		changed, changedErr := f.Save("changed", []byte("two"))
		b.must(errors.Join(keptErr, changedErr, f.Files.WriteFile(changed, []byte("other"))))
		images := []llm.Image{{Data: []byte("old")}, {Path: changed}, {Path: kept}, {Path: "attachments/gone"}}
		steps := []store.Step{{Message: llm.Message{Images: images}}}
		LoadPhotos(f.Files, steps)
		m := steps[0].Message
		if len(m.Images) != 2 || string(m.Images[0].Data) != "old" || string(m.Images[1].Data) != "one" ||
			strings.Count(m.Text, "removed or changed") != 2 {
			b.Errorf("the message is %+v", m)
		}
	})
}

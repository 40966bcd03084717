package webchat

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// maxSentFile is for a file from Vigil, and fileRoom for all the chat's files together.
	maxSentFile = 50 << 20
	fileRoom    = 256 << 20
	// partSize is as much of a file as is in memory at once.
	partSize = 1 << 20
	// sniffSize is what http.DetectContentType looks at.
	sniffSize = 512
)

// pictures are the types that a page shows. SVG is not among them, since it can hold scripts.
var pictures = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// sounds are the types that a page plays, by the ending of a file's name. Most cannot be told from their first bytes.
var sounds = map[string]string{
	".mp3": "audio/mpeg", ".m4a": "audio/mp4", ".aac": "audio/aac", ".wav": "audio/wav", ".flac": "audio/flac",
	".ogg": "audio/ogg", ".oga": "audio/ogg", ".opus": "audio/ogg", ".weba": "audio/webm",
}

func soundType(name string) string { return sounds[strings.ToLower(path.Ext(name))] }

// pictureType returns the type of a picture that begins with these bytes, or "" for anything else.
func pictureType(head []byte) string {
	if found := http.DetectContentType(head); slices.Contains(pictures, found) {
		return found
	}
	return ""
}

// arrivals are the files of a message that is not stored yet. They go straight to the store, so that none is in
// memory whole or left in a temporary folder.
type arrivals struct {
	channel *Channel
	ids     []int64
}

// add stores a file, and returns its size. It refuses one that would fill the disk, since a store that fails stops
// the daemon.
func (a *arrivals) add(name, declaredType string, content io.Reader) (size int64, err error) {
	db := a.channel.Store
	buffered := bufio.NewReaderSize(content, partSize)
	head, err := buffered.Peek(sniffSize)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a file that was cut off.
		return 0, err
	}
	var id int64
	err = db.Write(func(tx *store.Tx) (err error) {
		id, err = tx.BeginWebFile(name, cmp.Or(pictureType(head), declaredType))
		return err
	})
	if err != nil {
		return 0, err
	}
	a.ids = append(a.ids, id)
	for {
		part, err := buffered.Peek(partSize)
		if err != nil && err != io.EOF { //nolint:errorlint // As above.
			return size, err
		}
		if len(part) == 0 {
			return size, nil
		}
		// A part is written twice: to SQLite's log, and then to the database.
		if space, err := disk.Measure(a.channel.Folder); err == nil && !space.CanSpare(2*int64(len(part))) {
			return size, &chat.RefusedError{Reason: "the disk is too full for that file; free some space"}
		}
		if err := db.Write(func(tx *store.Tx) error { return tx.AppendToWebFile(id, part) }); err != nil {
			return size, err
		}
		stored, _ := buffered.Discard(len(part)) // They are in the buffer.
		size += int64(stored)
	}
}

// join stores a message with the files, unless its key is there already.
func (a *arrivals) join(tx *store.Tx, m store.WebMessage) error {
	if err := tx.AddWebMessage(m, a.ids...); err != nil || len(a.ids) == 0 {
		return err
	}
	return errors.Join(a.abandon(tx), tx.TrimWebFiles(fileRoom))
}

func (a *arrivals) abandon(tx *store.Tx) (err error) {
	for _, id := range a.ids {
		err = errors.Join(err, tx.AbandonWebFile(id))
	}
	return err
}

// cleanUp removes the files that no message has taken.
func (a *arrivals) cleanUp() {
	if len(a.ids) > 0 {
		_ = a.channel.Store.Write(a.abandon) // A store that fails stops the daemon.
	}
}

// Download implements chat.Channel.
func (c *Channel) Download(_ context.Context, file chat.Attachment) (io.ReadCloser, error) {
	_, content, err := c.Store.OpenWebFile(number(file.Ref))
	if errors.Is(err, store.ErrNotFound) {
		err = &chat.RefusedError{Reason: cmp.Or(file.Name, "it") + " is no longer kept; send it again"}
	}
	return io.NopCloser(content), err
}

// serveFile lets a browser show only pictures and sounds, and download any other file.
// HTML that a model wrote must not run with the page's rights.
func (c *Channel) serveFile(w http.ResponseWriter, r *http.Request) {
	file, content, err := c.Store.OpenWebFile(number(r.PathValue("id")))
	var head []byte
	if err == nil {
		head, err = io.ReadAll(io.LimitReader(content, sniffSize))
	}
	if err != nil {
		http.Error(w, "That file is no longer kept.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", cmp.Or(pictureType(head), soundType(file.Name), "application/octet-stream"))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	w.Header().Add("Content-Security-Policy", "sandbox")
	// This seeks to the start, and serves the ranges that players ask for.
	http.ServeContent(w, r, "", time.Time{}, content)
}

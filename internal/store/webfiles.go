package store

import (
	"errors"
	"io"
	"time"
)

// WebFile is a file in the page's chat.
type WebFile struct {
	ID         int64
	Name, MIME string
	Size       int64
	// Kept is false once the content has been dropped, for its age or to make room.
	Kept bool
}

const selectWebFiles = `SELECT id, name, mime, size, kept FROM web_files `

func (f *WebFile) fields() []any { return []any{&f.ID, &f.Name, &f.MIME, &f.Size, &f.Kept} }

// OldWebFiles lose their content. What a crash left of an upload goes altogether.
var OldWebFiles = Aging{`SELECT id FROM web_files WHERE kept AND at < ?1`,
	[]string{`UPDATE web_files SET kept = 0 WHERE id = ?`, `DELETE FROM web_files WHERE id = ? AND message = 0`}}

// BeginWebFile stores an empty file that belongs to no message yet, and returns its id.
func (tx *Tx) BeginWebFile(name, mime string) (int64, error) {
	return one[int64](tx.Reader, `INSERT INTO web_files (message, at, name, mime, size, kept)
		VALUES (0, ?, ?, ?, 0, 1) RETURNING id`, time.Now(), name, mime)
}

// AppendToWebFile adds a part to a file's end.
func (tx *Tx) AppendToWebFile(id int64, data []byte) error {
	return errors.Join(
		tx.exec(`INSERT INTO web_file_parts SELECT id, size, ?2 FROM web_files WHERE id = ?1 AND kept`, id, data),
		tx.exec(`UPDATE web_files SET size = size + ? WHERE id = ?`, len(data), id),
	)
}

// AbandonWebFile removes a file, unless a message has it.
func (tx *Tx) AbandonWebFile(id int64) error {
	return tx.exec(`DELETE FROM web_files WHERE id = ? AND message = 0`, id)
}

// TrimWebFiles drops the content of the oldest files, until the rest fit in room.
func (tx *Tx) TrimWebFiles(room int64) error {
	return tx.exec(`UPDATE web_files SET kept = 0 WHERE id IN (
		SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id DESC) AS total FROM web_files WHERE kept)
		WHERE total > ?)`, room)
}

// WebFilesOf lists a message's files.
func (r *Reader) WebFilesOf(message int64) ([]WebFile, error) {
	return all[WebFile](r, selectWebFiles+`WHERE message = ? ORDER BY id`, message)
}

// OpenWebFile returns a file with its content, or ErrNotFound if that is no longer kept.
// The content is read a part at a time, by one goroutine.
func (r *Reader) OpenWebFile(id int64) (WebFile, io.ReadSeeker, error) {
	file, err := one[WebFile](r, selectWebFiles+`WHERE id = ? AND kept`, id)
	return file, io.NewSectionReader(&webContent{db: r, file: id}, 0, file.Size), err
}

type webFilePart struct {
	start int64
	data  []byte
}

func (p *webFilePart) fields() []any { return []any{&p.start, &p.data} }

func (p *webFilePart) holds(offset int64) bool {
	return offset >= p.start && offset < p.start+int64(len(p.data))
}

// webContent reads a file, and keeps the part that it read last.
type webContent struct {
	db   *Reader
	file int64
	part webFilePart
}

func (c *webContent) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if !c.part.holds(at) {
			c.part, err = one[webFilePart](c.db, `SELECT start, data FROM web_file_parts WHERE file = ? AND start <= ?
				ORDER BY start DESC LIMIT 1`, c.file, at)
		}
		if err != nil {
			return n, err
		}
		if !c.part.holds(at) {
			return n, io.EOF
		}
		n += copy(p[n:], c.part.data[at-c.part.start:])
	}
	return n, nil
}

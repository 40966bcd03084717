package store

import (
	"errors"
	"io/fs"

	"github.com/vigil/vigil/pkg/chat"
)

// FileState is what a file, folder or symbolic link is. The zero value stands for none.
type FileState struct {
	Exists bool        `json:"exists,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	// Hash names a file's content, and Link is a link's target.
	Hash string `json:"hash,omitempty"`
	Size int64  `json:"size,omitempty"`
	Link string `json:"link,omitempty"`
}

// Author is a run that may have made a change. A watch command has no Run.
type Author struct {
	Agent string       `json:"agent"`
	Run   string       `json:"run,omitempty"`
	Chat  chat.Address `json:"chat"`
}

// FileChange is what became of one path.
type FileChange struct {
	Path string    `json:"path"`
	From FileState `json:"from"`
	To   FileState `json:"to"`
}

// Content returns the content that a hash names, and none for the empty hash.
func (r *Reader) Content(hash string) ([]byte, error) {
	if hash == "" {
		return nil, nil
	}
	return one[[]byte](r, `SELECT data FROM contents WHERE hash = ?`, hash)
}

// AddContents stores contents by their hashes.
func (tx *Tx) AddContents(contents map[string][]byte) (err error) {
	for hash, data := range contents {
		err = errors.Join(err, tx.exec(`INSERT OR IGNORE INTO contents VALUES (?, ?)`, hash, data))
	}
	return err
}

// DropUnusedContents removes the contents whose hashes no request names.
func (tx *Tx) DropUnusedContents() error {
	return tx.exec(`DELETE FROM contents WHERE hash NOT IN (
		SELECT atom FROM requests, json_tree(details) AS part WHERE part.key = 'hash' AND type = 'text')`)
}

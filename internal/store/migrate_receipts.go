// This file is the Go step of the migration from receipts to changes. Like a script it is frozen, so it has its own
// types and queries.

package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/vigil/vigil/internal/disk"
)

// v17FileReceipt is a receipt for changes to instruction files. Their form had not changed since format 6.
type v17FileReceipt struct {
	id, chat, workspace, exposure string
	changes                       []v6Change
}

func (r *v17FileReceipt) fields() []any {
	return []any{&r.id, &r.chat, &r.workspace, &r.exposure, asJSON{&r.changes}}
}

// moveFileReceipts enters the receipts' files in the ledger, and copies their contents to where undo keeps them.
func moveFileReceipts(m *migrator) (done bool, _ error) {
	receipts, err := all[v17FileReceipt](m.tx.Reader, `SELECT id, address, details ->> '$.files.workspace',
		coalesce(details ->> '$.files.exposure', ''), details -> '$.files.changes'
		FROM receipts WHERE json_array_length(details, '$.files.changes') > 0 ORDER BY rowid`)
	if err != nil {
		return false, err
	}
	for _, r := range receipts {
		for _, c := range r.changes {
			before, err := moveVersion(m.tx, c.From)
			if err != nil {
				return false, err
			}
			after, err := moveVersion(m.tx, c.To)
			if err != nil {
				return false, err
			}
			err = m.tx.exec(`INSERT INTO changes
				(run, root, call, chat, at, kind, subject, before, after, exposure, destroys, state, reverts)
				VALUES (?1, ?1, '', ?2, ?3, 'file', ?4, ?5, ?6, ?7, 0, 'done', 0)`,
				r.id, r.chat, time.Now(), filepath.Join(disk.RealPath(r.workspace), c.Path), before, after, r.exposure)
			if err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// moveVersion copies a file's content, and returns its state as the ledger has it.
func moveVersion(tx *Tx, file v6File) (string, error) {
	if !file.Exists {
		return "", nil
	}
	state, _ := json.Marshal(file) // Strings and numbers always encode.
	contents, err := all[[]byte](tx.Reader, `SELECT data FROM contents WHERE hash = ?`, file.Hash)
	if err != nil || len(contents) == 0 {
		return string(state), err
	}
	dir := filepath.Join(filepath.Dir(tx.store.path), "undo", "contents")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return string(state), disk.Replace(root, file.Hash, 0o600, func(copied *os.File) error {
		_, err := copied.Write(contents[0])
		return err
	})
}

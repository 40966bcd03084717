package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// Inspect lets f read the database in dir, which a daemon may be using. Unlike Open it creates and
// migrates nothing. With no database, the error matches fs.ErrNotExist.
func Inspect(dir string, f func(*Reader) error) error {
	s := &Store{path: filepath.Join(dir, FileName)}
	s.alive, s.die = context.WithCancelCause(context.Background())
	defer s.die(errClosed)
	if _, err := os.Stat(s.path); err != nil {
		return err
	}
	dsn := url.URL{Scheme: "file", Path: s.path, RawQuery: "mode=rw&_pragma=" + busyPragma}
	pool, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return s.explain(err)
	}
	return errors.Join(f(&Reader{store: s, conn: pool}), pool.Close())
}

// CheckIntegrity reads the whole database, and returns an error if it is damaged.
func (r *Reader) CheckIntegrity() error {
	verdict, err := one[string](r, `PRAGMA integrity_check(1)`)
	if err == nil && verdict != "ok" {
		err = fmt.Errorf("database %s is damaged (%q): %s", r.store.path, verdict, r.store.fixDamage())
	}
	return err
}

// CopyTo writes the database as it is at one moment into dir, without holding up its writer.
func (r *Reader) CopyTo(dir string) error {
	_, err := all[int](r, `VACUUM INTO ?`, filepath.Join(dir, FileName))
	return err
}

// DropWaiting forgets the messages that wait in either direction, and the pairing codes.
// It is for a restored database: all of those may have been dealt with since.
func (tx *Tx) DropWaiting() error {
	return errors.Join(
		tx.exec(`DELETE FROM inbox`),
		tx.exec(`DELETE FROM outbox`),
		tx.RemovePairingCodes(),
	)
}

// MoveWorkspaces follows the workspaces in one folder to another.
func (tx *Tx) MoveWorkspaces(from, to string) error {
	return errors.Join(
		tx.exec(`UPDATE changes SET subject = ?2 || substr(subject, length(?1) + 1)
			WHERE kind = 'file' AND instr(subject, ?1 || '/') = 1`, from, to),
		tx.exec(`UPDATE OR REPLACE attachments SET workspace = ?2 || substr(workspace, length(?1) + 1)
			WHERE instr(workspace, ?1 || '/') = 1`, from, to),
		tx.exec(`UPDATE requests
			SET details = json_set(details, '$.workspace', ?2 || substr(details ->> 'workspace', length(?1) + 1))
			WHERE instr(details ->> 'workspace', ?1 || '/') = 1`, from, to),
	)
}

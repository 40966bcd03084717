package store

import (
	"context"
	"embed"
	"fmt"
)

// A released migration is never edited. The format version is the number of migrations applied.
//
//go:embed migrations/*.sql
var migrations embed.FS

func migrate(tx *Tx) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	version, err := one[int](tx.Reader, "PRAGMA user_version")
	if err != nil {
		return err
	}
	if version > len(files) {
		return fmt.Errorf("database %s has format %d, but this Vigil knows only up to %d; install a newer Vigil", tx.store.path, version, len(files))
	}
	for i := version; i < len(files); i++ {
		script, err := migrations.ReadFile("migrations/" + files[i].Name())
		if err != nil {
			return err
		}
		if _, err := tx.store.writer.ExecContext(context.Background(), fmt.Sprintf("%s; PRAGMA user_version = %d", script, i+1)); err != nil {
			return fmt.Errorf("migration %s: %w", files[i].Name(), tx.store.checked(err))
		}
	}
	if version < indexFormat {
		return tx.indexAll()
	}
	return nil
}

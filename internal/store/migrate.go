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

// goSteps holds the part of a migration that SQL cannot do, by the name of the script that it runs before.
// A step that returns done = false has its work so far committed, and is then called again.
var goSteps = map[string]func(*migrator) (done bool, err error){
	"020_settle_old_data.sql":     settleSnapshots,
	"024_receipts_to_changes.sql": moveFileReceipts,
}

// locator returns where a folder that the database names is now, or why a migration must not touch it.
type locator func(stored string) (string, error)

// migrator brings a database up to the current format.
type migrator struct {
	tx       *Tx
	locate   locator
	finished bool
}

func (s *Store) migrate(locate locator) error {
	m := &migrator{locate: locate}
	for !m.finished {
		if err := s.Write(m.advance); err != nil {
			return err
		}
	}
	return nil
}

// advance applies as many migrations as one transaction can, which is usually all.
func (m *migrator) advance(tx *Tx) error {
	m.tx = tx
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	from, err := one[int](tx.Reader, "PRAGMA user_version")
	if err != nil {
		return err
	}
	if from > len(files) {
		return fmt.Errorf("database %s has format %d, but this Vigil knows only up to %d; install a newer Vigil",
			tx.store.path, from, len(files))
	}
	m.finished = true
	for i := from; i < len(files) && m.finished; i++ {
		if m.finished, err = m.apply(files[i].Name(), i+1); err != nil {
			return fmt.Errorf("migration %s: %w", files[i].Name(), err)
		}
	}
	if from < indexFormat {
		return tx.indexAll()
	}
	return nil
}

func (m *migrator) apply(name string, version int) (done bool, _ error) {
	if step := goSteps[name]; step != nil {
		if done, err := step(m); !done || err != nil {
			return false, err
		}
	}
	script, err := migrations.ReadFile("migrations/" + name)
	if err != nil {
		return false, err
	}
	statements := fmt.Sprintf("%s; PRAGMA user_version = %d", script, version)
	_, err = m.tx.store.writer.ExecContext(context.Background(), statements)
	return true, m.tx.store.checked(err)
}

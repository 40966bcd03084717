package store

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

func TestIndexFollowsDeletedSteps(t *testing.T) {
	db, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = db.Write(func(tx *Tx) error {
		return errors.Join(tx.AddToHistory(chat.Terminal, "old zebra", ""),
			tx.AddToHistory(chat.Terminal, "new zebra", ""),
			tx.AddToHistory(chat.Terminal, "…", ""), tx.exec(`DELETE FROM steps WHERE id != 2`))
	})
	if ids := holding(t, db, "zebra"); err != nil || !slices.Equal(ids, []int64{2}) {
		t.Errorf("got %v, %v", ids, err)
	}
}

func holding(t *testing.T, db *Store, stem string) []int64 {
	t.Helper()
	past, pastErr := db.Past(Run{ID: "asking", Root: "asking"}, []chat.Address{chat.Terminal}, time.Time{}, time.Time{})
	ids, err := past.Latest(1000, stem)
	if err = errors.Join(pastErr, err); err != nil {
		t.Fatal(err)
	}
	return ids
}

func TestAnOlderStoreIsIndexedByStems(t *testing.T) {
	db := openReleased(t, format6, `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150)
		INSERT INTO steps (run, chat, turn, at, message, details)
		SELECT 'r', 'terminal:local', i, 1, '{"role":"user","text":"I painted it"}', '{}' FROM n;
		INSERT INTO steps (run, chat, turn, at, message, details)
		VALUES ('r', 'terminal:local', 1, 1, '{"role":"tool","text":"painted"}', '{}'),
			('child', NULL, 0, 1, '{"role":"user","text":"painted"}', '{}');
		INSERT INTO said (rowid, terms) VALUES (1, 'painted `+chatTerm(chat.Terminal)+`')`)
	if stems, whole := holding(t, db, "paint"), holding(t, db, "painted"); len(stems) != 150 || len(whole) != 0 {
		t.Errorf("%d steps by stem, and %d by the old index", len(stems), len(whole))
	}
}

package store

import (
	"errors"
	"testing"

	"github.com/vigil/vigil/pkg/chat"
)

func TestIndexFollowsDeletedSteps(t *testing.T) {
	db, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = db.Write(func(tx *Tx) error {
		return errors.Join(tx.AddToHistory(chat.Terminal, "old zebra"), tx.AddToHistory(chat.Terminal, "new zebra"),
			tx.AddToHistory(chat.Terminal, "…"), tx.exec(`DELETE FROM steps WHERE id != 2`))
	})
	if scores, searchErr := db.score(chat.Terminal, []string{"zebra"}); err != nil || len(scores) != 1 || scores[2] == 0 {
		t.Errorf("got %v, %v, %v", scores, err, searchErr)
	}
}

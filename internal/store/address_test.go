package store_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// randomID joins pieces that the syntax of an address, JSON or SQL could misread.
func randomID(random *rand.Rand, least, most int) (id string) {
	pieces := []string{
		":", ":", "@ann", "!room", "#", "$", "example.org", ":example.org", ":localhost", ":8448", "7", "-", "[::1]",
		"%", "%3A", "+", " ", "\n", "\u00a0", "\x00", "\xff", `"`, `\`, "'", "/", "é",
	}
	for range least + random.IntN(most-least+1) {
		id += pieces[random.IntN(len(pieces))]
	}
	return id
}

func TestAnyAddressSurvivesTextJSONAndSQL(t *testing.T) {
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	random := rand.New(rand.NewPCG(1, 2))
	addresses := map[chat.Address]bool{}
	for range 5000 {
		addresses[chat.Address{Channel: "x", Chat: randomID(random, 1, 4), Thread: randomID(random, 0, 3)}] = true
	}
	for a := range addresses {
		if got, err := chat.ParseAddress(a.String()); err != nil || got != a {
			t.Fatalf("%#v is written %q, which reads as %#v, %v", a, a, got, err)
		}
		var got chat.Address
		data, _ := json.Marshal(a)
		if err := json.Unmarshal(data, &got); err != nil || got != a {
			t.Fatalf("%#v is %s in JSON, which reads as %#v, %v", a, data, got, err)
		}
	}

	err = db.Write(func(tx *store.Tx) error {
		for a := range addresses {
			if err := tx.AddPaired(store.Paired{User: a}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	paired, err := db.Paired()
	if err != nil || len(paired) != len(addresses) {
		t.Fatalf("read %d of %d addresses: %v", len(paired), len(addresses), err)
	}
	for _, p := range paired {
		if !addresses[p.User] {
			t.Errorf("read %#v, which was not stored", p.User)
		}
	}
}

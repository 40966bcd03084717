package policy

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
)

const (
	// refusedNote holds the latest addresses that an owner was asked about and did not allow, one on each line.
	refusedNote = "outside/refused"
	maxRefused  = 500
)

// doubted lists the addresses that an owner is being asked about, or has refused and not allowed since.
// Typing one does not name it: "what is evil.test?" is just what a careful person writes next.
func doubted(db *store.Reader) ([]string, error) {
	note, noteErr := db.Note(refusedNote)
	addresses := strings.Fields(note)
	open, err := db.OpenRequests()
	for _, q := range open {
		addresses = append(addresses, askedAbout(q)...)
	}
	return addresses, errors.Join(noteErr, err)
}

func askedAbout(q store.Request) []string {
	switch q.Kind {
	case hostKindName:
		return hostsIn(q.Always)
	case actionKindName:
		var unnamed []string
		_ = json.Unmarshal(q.Details, &unnamed) // A call with no address has no details.
		return address.Find(strings.Join(unnamed, "\n"))
	}
	return nil
}

// noteVerdict keeps refusedNote up to date, since a request is forgotten when its run ends.
func noteVerdict(tx *store.Tx, q store.Request) (reply string, _ error) {
	note, err := tx.Note(refusedNote)
	if err != nil {
		return "", err
	}
	asked := askedAbout(q)
	refused := slices.DeleteFunc(strings.Fields(note), func(old string) bool {
		return slices.ContainsFunc(asked, func(now string) bool { return address.Covers(now, old) })
	})
	if q.Verdict != store.Allowed {
		refused = append(refused, asked...)
	}
	return "", tx.SetNote(refusedNote, strings.Join(refused[max(0, len(refused)-maxRefused):], "\n"))
}

func coversAny(name string, addresses []string) bool {
	return slices.ContainsFunc(addresses, func(target string) bool { return address.Covers(name, target) })
}

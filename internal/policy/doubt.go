package policy

import (
	"errors"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
)

// maxRefused is how many refused addresses are remembered.
const maxRefused = 500

// doubted lists the addresses that an owner is being asked about, or has refused and not allowed since.
// Typing one does not name it: "what is evil.test?" is just what a careful person writes next.
func doubted(db *store.Reader) ([]string, error) {
	addresses, noteErr := store.RefusedAddresses.Get(db)
	open, err := db.OpenRequests()
	for _, q := range open {
		addresses = append(addresses, askedAbout(q)...)
	}
	return addresses, errors.Join(noteErr, err)
}

func askedAbout(q store.Request) []string {
	switch q.Kind {
	case hostKindName:
		return namesIn(q.Always)
	case actionKindName:
		return address.Find(strings.Join(sharedCallsOf(q).Unnamed, "\n"))
	}
	return nil
}

// noteVerdict keeps what an answer says of addresses, since a request is forgotten when its run ends.
func noteVerdict(tx *store.Tx, q store.Request) (reply string, _ error) {
	refused, err := store.RefusedAddresses.Get(tx.Reader)
	if err != nil {
		return "", err
	}
	asked := askedAbout(q)
	refused = slices.DeleteFunc(refused, func(old string) bool {
		return slices.ContainsFunc(asked, func(now string) bool { return address.Covers(now, old) })
	})
	if q.Verdict != store.Allowed {
		refused = append(refused, asked...)
	}
	err = store.RefusedAddresses.Set(tx, refused[max(0, len(refused)-maxRefused):])
	return "", errors.Join(err, noteLookups(tx, q))
}

func coversAny(name string, addresses []string) bool {
	return slices.ContainsFunc(addresses, func(target string) bool { return address.Covers(name, target) })
}

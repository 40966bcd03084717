package policy

import (
	"slices"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
)

// maxLookups is how many allowed URLs a workspace remembers, and maxLookupBytes how long one may be.
const (
	maxLookups     = 200
	maxLookupBytes = 2000
)

// lookupsOf returns the URLs that may be repeated once a deed is allowed: those that its call only reads from its
// host. One that holds another URL is left out, as the owner may yet refuse that one's host.
func lookupsOf(d deed) []string {
	return slices.DeleteFunc(linksOf(d.call), func(link string) bool {
		host, _ := address.HostOf(link)
		return host != d.host || len(link) > maxLookupBytes || len(innerURL.FindAllString(decoded(link), 2)) > 1
	})
}

// noteLookups keeps the URLs of an allowed request, since that is forgotten when its run ends.
func noteLookups(tx *store.Tx, q store.Request) error {
	links := sharedCallsOf(q).Lookups
	if q.Verdict != store.Allowed || len(links) == 0 {
		return nil
	}
	known, err := store.AllowedLookups.Get(tx.Reader, q.Always.Scope)
	if err != nil {
		return err
	}
	known = appendNew(known, links...)
	return store.AllowedLookups.Set(tx, q.Always.Scope, known[max(0, len(known)-maxLookups):])
}

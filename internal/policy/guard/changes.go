package guard

import (
	"errors"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
)

const pageSize = 6000

// Change names a change to instruction files.
type Change struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
	// Applied is set if it has taken effect and can be undone. Otherwise it is held.
	Applied bool `json:"applied,omitempty"`
}

// DiffPage is a part of a change's diff. The parts join up to the whole.
type DiffPage struct {
	Change
	Page int    `json:"page"`
	Diff string `json:"diff"`
	More bool   `json:"more"`
}

// Diff returns a page, counted from 1, of a change that is held or has a receipt.
func (g *Guard) Diff(db *store.Reader, caller access.Identity, id string, page int) (DiffPage, error) {
	id = strings.ToLower(id)
	p, applied, err := findChange(db, caller, id)
	if err != nil {
		return DiffPage{}, err
	}
	text, more, err := render(db, g.Secrets.Mask, p, (page-1)*pageSize, pageSize)
	return DiffPage{Change: Change{id, p.summary(), applied}, Page: page, Diff: text, More: more}, err
}

func findChange(db *store.Reader, caller access.Identity, id string) (p proposal, applied bool, err error) {
	if r, err := findReceipt(db, caller, id); err == nil && len(r.Files.Changes) > 0 {
		return r.Files, true, nil
	}
	request, err := db.Request(id)
	if errors.Is(err, store.ErrNotFound) || err == nil && request.Kind != changeKind {
		err = errors.New("no change with that id is held; /changes lists those that are")
	}
	if err == nil {
		p, err = proposalOf(request)
	}
	return p, false, err
}

// HeldChanges returns the changes that wait for an owner.
func HeldChanges(db *store.Reader) (held []Change, err error) {
	requests, err := db.RequestsOfKind(changeKind)
	for _, request := range requests {
		p, decodeErr := proposalOf(request)
		err = errors.Join(err, decodeErr)
		if decodeErr == nil && request.Verdict == store.Pending {
			held = append(held, Change{ID: request.ID, Summary: p.summary()})
		}
	}
	return held, err
}

// ReasonBesideDiff is a request's reason for a reader who sees the whole of a held change,
// and so need not be told how to ask for the rest.
func ReasonBesideDiff(request store.Request) string {
	if request.Kind != changeKind {
		return request.Reason
	}
	p, err := proposalOf(request)
	if err != nil {
		return request.Reason
	}
	return p.reason()
}

func (p proposal) reason() string {
	const held = "Nothing takes effect unless you accept."
	if p.Exposure == "" {
		return held
	}
	return afterReading(p.Exposure) + " " + held
}

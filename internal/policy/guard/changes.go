package guard

import (
	"errors"
	"strings"

	"github.com/vigil/vigil/internal/store"
)

// PageSize is the length of a page of a diff, in bytes.
const PageSize = 6000

// Change names a held change to instruction files.
type Change struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
}

// DiffPage is a part of a change's diff. The parts join up to the whole.
type DiffPage struct {
	Change
	Page int    `json:"page"`
	Diff string `json:"diff"`
	More bool   `json:"more"`
	// Applied is set if the id is a run's, whose changes have taken effect.
	Applied bool `json:"applied,omitempty"`
}

// Diff returns a page, counted from 1, of a change that is held.
func (g *Guard) Diff(db *store.Reader, id string, page int) (DiffPage, error) {
	request, err := db.Request(strings.ToLower(id))
	if errors.Is(err, store.ErrNotFound) || err == nil && request.Kind != changeKind {
		err = errors.New("no change with that id is held; /changes lists those that are")
	}
	if err != nil {
		return DiffPage{}, err
	}
	p, err := proposalOf(request)
	if err != nil {
		return DiffPage{}, err
	}
	text, more, err := render(db.Content, g.Secrets.Mask, p, (page-1)*PageSize, PageSize)
	return DiffPage{Change: Change{request.ID, p.summary()}, Page: page, Diff: text, More: more}, err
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

// BesideDiff is a request for a reader who sees the whole of a held change, and so need not be told how to ask for
// the rest. Its Run is the one that made the change, unless several may have.
func BesideDiff(request store.Request) store.Request {
	if request.Kind != changeKind {
		return request
	}
	p, err := proposalOf(request)
	if err != nil {
		return request
	}
	request.Reason = p.reason()
	if len(p.Authors) == 1 {
		request.Run = p.Authors[0].Run
	}
	return request
}

func (p proposal) reason() string {
	if p.Exposure == "" {
		return "It has fewer rights than an agent that follows these files."
	}
	return afterReading(p.Exposure)
}

package guard

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/store"
)

const pageSize = 6000

// DiffPage is a part of a change's diff. The parts join up to the whole.
type DiffPage struct {
	Diff string `json:"diff"`
	More bool   `json:"more"`
}

// Commands show changes and undo them. Held ones are answered like any other request.
func (g *Guard) Commands() command.Table {
	return command.Table{
		command.New("changes", "[ID [PAGE]]", "Show held changes to instruction files", g.show).ReadOnly().ForOwners(),
		command.New("undo", "ID", "Undo a change that you got a receipt for", g.undo).Hidden(),
	}
}

func (g *Guard) show(c command.Call) (command.Answer, error) {
	if c.Caller.Group {
		return command.Answer{}, errors.New("ask me that in a private chat")
	}
	id, number := command.Cut(strings.ToLower(c.Args))
	if id == "" {
		return list(c.Tx.Reader)
	}
	p, answers, err := findChange(c, id)
	if err != nil {
		return command.Answer{}, err
	}
	page, err := strconv.ParseUint(number, 10, 16)
	if number != "" && (err != nil || page == 0) {
		return command.Answer{}, errors.New("use /changes ID PAGE, where pages count from 1")
	}
	page = max(page, 1)
	text, more, err := render(c.Tx.Reader, g.Secrets.Mask, p, int(page-1)*pageSize, pageSize)
	footer := "That is all. " + answers
	if more {
		footer = fmt.Sprintf("Read on with /changes %s %d", id, page+1)
	}
	return command.Answer{Text: p.summary() + "\n\n" + strings.TrimSuffix(text, "\n") + "\n\n" + footer, Columns: true, Data: DiffPage{text, more}}, err
}

// findChange returns a change that is held or has a receipt, and the commands that answer it.
func findChange(c command.Call, id string) (p proposal, answers string, err error) {
	if r, err := findReceipt(c, id); err == nil && len(r.Files.Changes) > 0 {
		return r.Files, "/undo " + id, nil
	}
	request, err := c.Tx.Request(id)
	if errors.Is(err, store.ErrNotFound) || err == nil && request.Kind != changeKind {
		err = errors.New("no change with that id is held; /changes lists those that are")
	}
	if err == nil {
		p, err = proposalOf(request)
	}
	return p, fmt.Sprintf("/accept %s or /reject %s", id, id), err
}

func list(db *store.Reader) (command.Answer, error) {
	requests, err := db.RequestsOfKind(changeKind)
	var text strings.Builder
	for _, request := range requests {
		p, decodeErr := proposalOf(request)
		if err = errors.Join(err, decodeErr); request.Verdict == store.Pending {
			fmt.Fprintf(&text, "%s: %s\n", request.ID, p.summary())
		}
	}
	if err != nil || text.Len() == 0 {
		return command.Answer{Text: "No change is waiting."}, err
	}
	return command.Say("%sUse /changes ID to read one, and /accept ID or /reject ID to answer.", &text)
}

package guard

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
)

const (
	changeKind       = "change"
	maxProposals     = 100
	maxProposalBytes = 128 << 20
	// maxAnnounced of an agent's proposals get a message. While that many wait, further ones are only listed.
	maxAnnounced = 3
	excerptSize  = 1200

	why = "a run with fewer rights, or that has read outside content, needs an owner's approval to change " +
		"instruction files"
)

// proposal is a set of changes that waits for an owner. It is stored as a request's details.
type proposal struct {
	Workspace string             `json:"workspace"`
	Authors   []store.Author     `json:"authors"`
	Changes   []store.FileChange `json:"changes"`
	// Exposure is the mark of the run that made them.
	Exposure string `json:"exposure,omitempty"`
}

func proposalOf(request store.Request) (p proposal, err error) {
	err = json.Unmarshal(request.Details, &p)
	return p, err
}

// workspaceOf returns the workspace in which a path with no links lies.
func workspaceOf(dirs []string, target string) (dir string, ok bool) {
	for _, candidate := range dirs { // One may lie within another.
		if strings.HasPrefix(target, disk.RealPath(candidate)+"/") && len(candidate) > len(dir) {
			dir, ok = candidate, true
		}
	}
	return dir, ok
}

// changeOf describes a write to an instruction file, with the contents that it names. It has no changes if
// the file holds that already.
func changeOf(
	by store.Author, dirs []string, target string, data []byte,
) (p proposal, contents map[string][]byte, _ error) {
	dir, ok := workspaceOf(dirs, target)
	if !ok {
		return p, nil, errors.New("an instruction file is linked to this path outside the workspace, so you " +
			"cannot change it now; ask the owner to")
	}
	name, _ := filepath.Rel(disk.RealPath(dir), target) // Both are absolute.
	now, err := read(dir, []string{name})
	if err != nil {
		return p, nil, err
	}
	from := now.entries[name]
	to := store.FileState{Exists: true, Mode: 0o644, Hash: hash(data), Size: int64(len(data))}
	if from.Exists {
		to.Mode = from.Mode
	}
	switch {
	case from.Mode.IsDir():
		return p, nil, syscall.EISDIR
	case from == to:
		return p, nil, nil
	}
	now.contents[to.Hash] = data
	return proposal{
		Workspace: dir,
		Authors:   []store.Author{by},
		Changes:   []store.FileChange{{Path: name, From: from, To: to}},
	}, now.contents, nil
}

// hold takes the place of a write to an instruction file, by a narrower run or by one with an exposure.
// Its error tells the model what became of the change.
func (g *Guard) hold(by store.Author, exposure string, dirs []string, target string, data []byte) error {
	p, contents, err := changeOf(by, dirs, target, data)
	if err != nil || len(p.Changes) == 0 {
		return err
	}
	p.Exposure = exposure
	request, err := g.propose(p, contents)
	switch {
	case err != nil:
		return err
	case request.Verdict == store.Denied:
		return errors.New("the owner has rejected this change. Do not try another way")
	}
	return heldError{fmt.Errorf("the change to %s is held, and not in effect: %s. "+
		"It is with the owner as /changes %s. Do not try another way", p.Changes[0].Path, why, request.ID)}
}

// heldError is an error to the model, which must not take the change for made. A trace counts it as no failure.
type heldError struct{ error }

// Details marks the call's result.
func (heldError) Details() map[string]any { return map[string]any{store.HeldCall: true} }

// propose puts changes to an owner, with the contents that they name. The same changes are put only once.
func (g *Guard) propose(p proposal, contents map[string][]byte) (request store.Request, err error) {
	described, _ := json.Marshal(p.Changes)
	request = store.Request{
		ID:     hash(append(described, p.Workspace...))[:16],
		Kind:   changeKind,
		Key:    p.Authors[0].Agent,
		Chat:   p.Authors[0].Chat,
		Title:  "Held for your approval: " + p.title(),
		Reason: p.reason(),
	}
	request.Details, _ = json.Marshal(p)
	err = g.Store.Write(func(tx *store.Tx) (err error) {
		if err := tx.AddContents(contents); err != nil {
			return err
		}
		var more bool
		if request.Subject, more, err = render(tx.Content, g.Secrets.Mask, p, 0, excerptSize); err != nil {
			return err
		}
		if facts := p.addedFacts(contents); facts != "" && !more {
			request.Title = "Held for your approval: agent " + p.Authors[0].Agent + " wants to remember this" +
				p.where() + "."
			request.Subject = facts
		}
		if more {
			request.Reason = fmt.Sprintf("This is only the start. See all of it with /changes %s\n%s",
				request.ID, request.Reason)
		}
		request.Exposure = p.Exposure
		request, err = g.Engine.Request(tx, request)
		if err != nil {
			return err
		}
		return errors.Join(trim(tx), tx.DropUnusedContents())
	})
	return request, err
}

// trim keeps the proposals within their limits by forgetting rejected ones, oldest first. It fails if that is
// not enough.
func trim(tx *store.Tx) error {
	requests, err := tx.RequestsOfKind(changeKind)
	if err != nil {
		return err
	}
	count := len(requests)
	var total int64
	sizes := map[string]int64{}
	for _, request := range requests {
		p, err := proposalOf(request)
		if err != nil {
			return err
		}
		for _, c := range p.Changes {
			sizes[request.ID] += c.From.Size + c.To.Size
		}
		total += sizes[request.ID]
	}
	over := func() bool { return count > maxProposals || total > maxProposalBytes }
	for _, request := range requests {
		if over() && request.Verdict == store.Denied {
			count--
			total -= sizes[request.ID]
			err = errors.Join(err, tx.RemoveRequest(request.ID))
		}
	}
	if err == nil && over() {
		return fmt.Errorf("nothing was changed: %s, and %d changes or %d MiB wait already; the owner can answer "+
			"them in /changes", why, maxProposals, maxProposalBytes>>20)
	}
	return err
}

// answered applies a change that an owner has accepted.
func (g *Guard) answered(tx *store.Tx, request store.Request) (string, error) {
	if request.Verdict != store.Allowed {
		return "Rejected.", nil
	}
	p, err := proposalOf(request)
	if err == nil {
		defer g.track(tx.Reader, request, p)()
		err = p.accept(tx.Reader)
	}
	if err != nil {
		return "", fmt.Errorf("not applied: %w. Copy what you want from /changes %s, or /reject %[2]s", err, request.ID)
	}
	return "Applied the change to " + listed(paths(p.Changes)) + ".", tx.DropUnusedContents()
}

// track records an accepted change as that of the run which proposed it, or else under the request's id.
func (g *Guard) track(db *store.Reader, request store.Request, p proposal) (done func()) {
	if g.Track == nil {
		return func() {}
	}
	by := store.Change{Run: request.ID, Root: request.ID, Chat: request.Chat}
	for _, author := range p.Authors {
		if record, err := db.Run(author.Run); err == nil {
			by = store.Change{Run: record.ID, Root: record.Root, Chat: record.Address}
		}
	}
	var targets []string
	for _, c := range p.Changes {
		targets = append(targets, filepath.Join(disk.RealPath(p.Workspace), c.Path))
	}
	return g.Track(by, targets...)
}

func (p proposal) summary() string {
	var names []string
	for _, a := range p.Authors {
		work := "a watch command"
		if a.Run != "" {
			work = "run " + a.Run
		}
		names = append(names, fmt.Sprintf("agent %s (%s)", a.Agent, work))
	}
	return p.wantedBy(names)
}

// title is the summary with no run's id in it.
func (p proposal) title() string {
	var names []string
	for _, a := range p.Authors {
		name := "agent " + a.Agent
		if a.Run == "" {
			name += " (a watch command)"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return p.wantedBy(names)
}

func (p proposal) wantedBy(names []string) string {
	return fmt.Sprintf("%s wants to change %s%s", strings.Join(names, " or "), listed(paths(p.Changes)), p.where())
}

// where names the workspace, unless it has the default's name.
func (p proposal) where() string {
	if name := filepath.Base(p.Workspace); name != "workspace" {
		return " in " + name
	}
	return ""
}

// addedFacts returns the lines that a proposal adds at the end of MEMORY.md, if that is all that it does.
func (p proposal) addedFacts(contents map[string][]byte) string {
	c := p.Changes[0]
	sameMode := c.From.Mode == c.To.Mode || !c.From.Exists && c.To.Mode&^0o644 == 0
	if len(p.Changes) > 1 || c.Path != memoryFile || !sameMode || c.From.Link+c.To.Link != "" {
		return ""
	}
	from := string(contents[c.From.Hash])
	added, isAppended := strings.CutPrefix(string(contents[c.To.Hash]), from)
	if !isAppended || c.From.Size > 0 && !strings.HasSuffix(from, "\n") {
		return ""
	}
	return strings.TrimSpace(added)
}

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func paths(changes []store.FileChange) (names []string) {
	for _, c := range changes {
		names = append(names, c.Path)
	}
	return names
}

// listed joins the first few names.
func listed(names []string) string {
	const most = 8
	shown := make([]string, min(len(names), most))
	for i := range shown {
		shown[i] = markup.Visible(names[i])
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}

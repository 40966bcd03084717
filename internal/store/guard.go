package store

import (
	"io/fs"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// FileState is what a file, folder or symbolic link is. The zero value stands for none.
type FileState struct {
	Exists bool        `json:"exists,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	// Hash names a file's content, and Link is a link's target.
	Hash string `json:"hash,omitempty"`
	Size int64  `json:"size,omitempty"`
	Link string `json:"link,omitempty"`
}

// FileEntry is a FileState with what shows, without reading it, whether the file has been touched. Times are Unix nanoseconds.
type FileEntry struct {
	FileState
	Inode      uint64 `json:"inode"`
	HardLinked bool   `json:"hard_linked,omitempty"`
	Modified   int64  `json:"modified"`
	Touched    int64  `json:"touched"`
}

// Snapshot is a workspace's instruction files at one moment. Its paths are relative.
type Snapshot struct {
	Workspace string
	Taken     time.Time
	// Watched are the paths that it covers, with all that lies beneath them.
	Watched []string
	Entries map[string]FileEntry
}

func (s *Snapshot) fields() []any {
	return []any{&s.Workspace, &s.Taken, asJSON{&s.Watched}, asJSON{&s.Entries}}
}

// Snapshot returns a workspace's latest snapshot, or the zero value.
func (r *Reader) Snapshot(workspace string) (Snapshot, error) {
	return oneOrZero[Snapshot](r, `SELECT workspace, taken, watched, entries FROM snapshots WHERE workspace = ?`, workspace)
}

// SetSnapshot replaces a workspace's snapshot.
func (tx *Tx) SetSnapshot(s Snapshot) error {
	return tx.exec(`REPLACE INTO snapshots VALUES (?, ?, ?, ?)`, s.Workspace, s.Taken, asJSON{s.Watched}, asJSON{s.Entries})
}

// DropIdleSnapshots removes the snapshots that no window needs.
func (tx *Tx) DropIdleSnapshots() error {
	return tx.exec(`DELETE FROM snapshots WHERE workspace NOT IN (SELECT workspace FROM windows)`)
}

// Author is a run that may have made a change. A watch command has no Run.
type Author struct {
	Agent string       `json:"agent"`
	Run   string       `json:"run,omitempty"`
	Chat  chat.Address `json:"chat"`
}

// Window says who may have changed a workspace since its snapshot.
type Window struct {
	Workspace string
	Authors   []Author
}

func (w *Window) fields() []any { return []any{&w.Workspace, asJSON{&w.Authors}} }

// Windows lists the open windows.
func (r *Reader) Windows() ([]Window, error) {
	return all[Window](r, `SELECT workspace, authors FROM windows`)
}

// SetWindow opens a window, or updates it.
func (tx *Tx) SetWindow(w Window) error {
	return tx.exec(`REPLACE INTO windows VALUES (?, ?)`, w.Workspace, asJSON{w.Authors})
}

// CloseWindow records that a workspace's files can be trusted again.
func (tx *Tx) CloseWindow(workspace string) error {
	return tx.exec(`DELETE FROM windows WHERE workspace = ?`, workspace)
}

// FileChange is what became of one path.
type FileChange struct {
	Path string    `json:"path"`
	From FileState `json:"from"`
	To   FileState `json:"to"`
}

// Proposal is a set of changes that was held back. One that is Allowed has yet to be applied.
type Proposal struct {
	ID string
	Window
	Changes []FileChange
	Verdict Verdict
}

func (p *Proposal) fields() []any {
	return append(p.Window.fields(), &p.ID, asJSON{&p.Changes}, &p.Verdict)
}

const selectProposals = `SELECT workspace, authors, id, changes, verdict FROM proposals `

// Proposal returns a proposal by its id.
func (r *Reader) Proposal(id string) (Proposal, error) {
	return one[Proposal](r, selectProposals+`WHERE id = ?`, id)
}

// Proposals lists those with a verdict, oldest first.
func (r *Reader) Proposals(verdict Verdict) ([]Proposal, error) {
	return all[Proposal](r, selectProposals+`WHERE verdict = ? ORDER BY rowid`, verdict)
}

// AddProposal stores a proposal, and reports false if its id is there already.
func (tx *Tx) AddProposal(p Proposal) (bool, error) {
	var size int64
	for _, c := range p.Changes {
		size += c.From.Size + c.To.Size + int64(len(c.Path))
	}
	return tx.changed(`INSERT OR IGNORE INTO proposals VALUES (?, ?, ?, ?, ?, ?)`, p.ID, p.Workspace, asJSON{p.Authors}, asJSON{p.Changes}, size, p.Verdict)
}

// SettleProposal gives a proposal a verdict.
func (tx *Tx) SettleProposal(id string, verdict Verdict) error {
	return tx.exec(`UPDATE proposals SET verdict = ? WHERE id = ?`, verdict, id)
}

// RemoveProposal forgets a proposal.
func (tx *Tx) RemoveProposal(id string) error {
	return tx.exec(`DELETE FROM proposals WHERE id = ?`, id)
}

// TrimProposals keeps within a count and a size in bytes. The rejected go first, and then the oldest.
func (tx *Tx) TrimProposals(count int, size int64) error {
	return tx.exec(`DELETE FROM proposals WHERE id IN (SELECT id FROM (
		SELECT id, count(*) OVER kept AS n, sum(size) OVER kept AS total FROM proposals WINDOW kept AS (ORDER BY verdict = 'denied', rowid DESC)
	) WHERE n > ? OR total > ?)`, count, size)
}

// Content returns the content that a hash names, and none for the empty hash.
func (r *Reader) Content(hash string) ([]byte, error) {
	if hash == "" {
		return nil, nil
	}
	return one[[]byte](r, `SELECT data FROM contents WHERE hash = ?`, hash)
}

// KeepContents adds contents by their hashes, and then drops all that no snapshot or proposal names.
func (tx *Tx) KeepContents(added map[string][]byte) error {
	for hash, data := range added {
		if err := tx.exec(`INSERT OR IGNORE INTO contents VALUES (?, ?)`, hash, data); err != nil {
			return err
		}
	}
	return tx.exec(`DELETE FROM contents WHERE hash NOT IN (
		SELECT atom FROM snapshots, json_tree(entries) WHERE key = 'hash' AND type = 'text' UNION
		SELECT atom FROM proposals, json_tree(changes) WHERE key = 'hash' AND type = 'text')`)
}

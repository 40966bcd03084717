package store

import "time"

// Verdict is an owner's answer to a request.
type Verdict string

// The verdicts.
const (
	Pending Verdict = "pending"
	Allowed Verdict = "allowed"
	Denied  Verdict = "denied"
	Expired Verdict = "expired"
)

// Permission is one exact command or call, within a scope: an agent in a workspace.
type Permission struct {
	ID, Scope, Subject string
}

func (p *Permission) fields() []any { return []any{&p.ID, &p.Scope, &p.Subject} }

// Approval is a run's request for a Permission. It goes when the run ends.
type Approval struct {
	Permission
	Run, Call string
	Expires   time.Time
	Verdict   Verdict
}

const selectApprovals = `SELECT id, scope, subject, run, call, expires, verdict FROM approvals `

func (a *Approval) fields() []any {
	return append(a.Permission.fields(), &a.Run, &a.Call, &a.Expires, &a.Verdict)
}

// AddApproval stores a request.
func (tx *Tx) AddApproval(a Approval) error {
	return tx.exec(`INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?)`, a.ID, a.Run, a.Call, a.Scope, a.Subject, a.Expires, a.Verdict)
}

// Approval returns a request by its id.
func (r *Reader) Approval(id string) (Approval, error) {
	return one[Approval](r, selectApprovals+`WHERE id = ?`, id)
}

// ApprovalOfCall returns the request that a call has made.
func (r *Reader) ApprovalOfCall(run, call string) (Approval, error) {
	return one[Approval](r, selectApprovals+`WHERE run = ? AND call = ?`, run, call)
}

// PendingApprovals lists the requests that wait for an answer.
func (r *Reader) PendingApprovals() ([]Approval, error) {
	return all[Approval](r, selectApprovals+`WHERE verdict = 'pending' ORDER BY rowid`)
}

// SettleApproval gives a request its verdict, and reports false if it had one already.
func (tx *Tx) SettleApproval(id string, verdict Verdict) (bool, error) {
	return tx.changed(`UPDATE approvals SET verdict = ? WHERE id = ? AND verdict = 'pending'`, verdict, id)
}

// AllowAlways remembers a permission.
func (tx *Tx) AllowAlways(p Permission) error {
	return tx.exec(`INSERT OR IGNORE INTO always_allowed VALUES (?, ?, ?)`, p.ID, p.Scope, p.Subject)
}

// IsAlwaysAllowed reports whether a permission with this scope and subject is remembered.
func (r *Reader) IsAlwaysAllowed(p Permission) (bool, error) {
	return one[bool](r, `SELECT count(*) > 0 FROM always_allowed WHERE scope = ? AND subject = ?`, p.Scope, p.Subject)
}

// AlwaysAllowed lists the remembered permissions.
func (r *Reader) AlwaysAllowed() ([]Permission, error) {
	return all[Permission](r, `SELECT id, scope, subject FROM always_allowed ORDER BY rowid`)
}

// ForgetPermission removes a remembered permission, and reports whether there was one.
func (tx *Tx) ForgetPermission(id string) (bool, error) {
	return tx.changed(`DELETE FROM always_allowed WHERE id = ?`, id)
}

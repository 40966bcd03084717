package store

// Permission is something that an owner can allow for good, such as one exact command. Scope says for whom it holds.
type Permission struct {
	ID      string `json:"id,omitempty"`
	Scope   string `json:"scope"`
	Subject string `json:"subject"`
}

func (p *Permission) fields() []any { return []any{&p.ID, &p.Scope, &p.Subject} }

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

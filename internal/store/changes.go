package store

// Changed returns a channel that is closed by the next commit that changes a row.
func (s *Store) Changed() <-chan struct{} { return s.changed.Next() }

// announce fires Changed after a commit, unless the commit changed no row. Otherwise a page that reacts to each
// change with a command, which runs in a write, would keep waking itself.
func (s *Store) announce(tx *Tx) {
	if !s.changed.Awaited() {
		return
	}
	if total, err := one[int64](tx.Reader, "SELECT total_changes()"); err == nil && total != s.rowsChanged {
		s.rowsChanged = total
		s.changed.Fire()
	}
}

package store

// Changed returns a channel that is closed by the next commit that changes a row.
func (s *Store) Changed() <-chan struct{} { return s.changed.Next() }

// announce follows each commit. A write that only read is not announced, or a page that asks at each change would never rest.
func (s *Store) announce(tx *Tx) {
	if !s.changed.Awaited() {
		return
	}
	if total, err := one[int64](tx.Reader, "SELECT total_changes()"); err == nil && total != s.rowsChanged {
		s.rowsChanged = total
		s.changed.Fire()
	}
}

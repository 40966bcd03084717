package store

// Watched returns the result that a watch has last dealt with, or "" if there is none.
func (r *Reader) Watched(origin string) (string, error) {
	return oneOrZero[string](r, `SELECT handled FROM watches WHERE origin = ?`, origin)
}

// OfferWatched stores a watch's new result as pending. Watched returns it only after AcceptWatched.
func (tx *Tx) OfferWatched(origin, result string) error {
	return tx.exec(`INSERT INTO watches VALUES (?1, '', ?2) ON CONFLICT DO UPDATE SET pending = ?2`, origin, result)
}

// AcceptWatched marks the result that was last offered as dealt with.
func (tx *Tx) AcceptWatched(origin string) error {
	return tx.exec(`UPDATE watches SET handled = pending, pending = '' WHERE origin = ? AND pending != ''`, origin)
}

// ForgetWatched makes a watch's next look a first one.
func (tx *Tx) ForgetWatched(origin string) error {
	return tx.exec(`DELETE FROM watches WHERE origin = ?`, origin)
}

package store

// FileMark is the exposure of the file at a path.
type FileMark struct{ Path, Exposure string }

func (m *FileMark) fields() []any { return []any{&m.Path, &m.Exposure} }

// SetFileExposure sets a file's exposure, unless it has one. An empty source clears it.
func (tx *Tx) SetFileExposure(path, source string) error {
	if source == "" {
		return tx.exec(`DELETE FROM exposed_files WHERE path = ?`, path)
	}
	return tx.exec(`INSERT OR IGNORE INTO exposed_files VALUES (?, ?)`, path, source)
}

// FileExposure returns a file's exposure.
func (r *Reader) FileExposure(path string) (string, error) {
	return oneOrZero[string](r, `SELECT exposure FROM exposed_files WHERE path = ?`, path)
}

// FileMarks returns every path that has an exposure.
func (r *Reader) FileMarks() ([]FileMark, error) {
	return all[FileMark](r, `SELECT path, exposure FROM exposed_files`)
}

// ContentMark is the exposure of what a file held, under whatever name that turns up again.
type ContentMark struct {
	// Modified and Changed are the file's times in nanoseconds.
	Size, Inode, Modified, Changed int64
	// Hash is empty if the file was too large to read.
	Hash     string
	Exposure string
}

func (m *ContentMark) fields() []any {
	return []any{&m.Size, &m.Inode, &m.Modified, &m.Changed, &m.Hash, &m.Exposure}
}

// AddContentMark stores a mark, unless that version of that file has one.
func (tx *Tx) AddContentMark(m ContentMark) error {
	return tx.exec(`INSERT OR IGNORE INTO exposed_contents VALUES (?, ?, ?, ?, ?, ?)`,
		m.Size, m.Inode, m.Modified, m.Changed, m.Hash, m.Exposure)
}

// RemoveContentMark forgets a mark.
func (tx *Tx) RemoveContentMark(m ContentMark) error {
	return tx.exec(`DELETE FROM exposed_contents WHERE size = ? AND inode = ? AND modified = ?`,
		m.Size, m.Inode, m.Modified)
}

// ContentMarks returns the marks of contents with a size from least to most.
func (r *Reader) ContentMarks(least, most int64) ([]ContentMark, error) {
	return all[ContentMark](r, `SELECT size, inode, modified, changed, hash, exposure FROM exposed_contents
		WHERE size BETWEEN ? AND ?`, least, most)
}

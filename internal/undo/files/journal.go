package files

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/vigil/vigil/internal/disk"
)

// step is one record of the journal. All of it holds after a crash, or none.
type step struct {
	// Entries are the index's new entries by path.
	Entries map[string]entry
	// Used says when paths were last looked at.
	Used map[string]time.Time
	// Opened are spans that have begun, and Closed the ids of those that have ended.
	Opened []*span
	Closed []string
	// Found are changes for the ledger, and Delivered is the key of the last that it has.
	Found     []batch
	Delivered string
}

// journal is a file of steps, of which the first holds the whole state. It is not in the database, because files are
// also written in the middle of a transaction, which a record that has to come first cannot wait for.
// The format is gob, which keeps names that are not UTF-8.
type journal struct {
	path string
	// file is nil until the journal has been rewritten, and again after a failure.
	file    *os.File
	encoder *gob.Encoder
	// added counts the steps and entries since then.
	added int
}

// replay passes on each step. It stops at one that a crash has cut short.
func (j *journal) replay(apply func(step)) error {
	err := withFile(j.path, func(file *os.File) error {
		decoder := gob.NewDecoder(bufio.NewReader(file))
		for {
			var s step
			if decoder.Decode(&s) != nil {
				return nil //nolint:nilerr // Whatever follows was never acted on.
			}
			apply(s)
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// add appends a step, which survives the end of the process. With durable, it survives a loss of power too.
func (j *journal) add(s step, durable bool) error {
	j.added += 1 + len(s.Entries)
	err := j.encoder.Encode(s)
	if err == nil && durable {
		err = j.file.Sync()
	}
	if err != nil {
		j.close()
	}
	return err
}

// rewrite replaces the journal by one step.
func (j *journal) rewrite(whole step) error {
	j.close()
	dir, err := os.OpenRoot(filepath.Dir(j.path))
	if err != nil {
		return err
	}
	defer dir.Close()
	// A gob stream describes its types once, so the same encoder has to go on with the file.
	j.encoder, j.added = gob.NewEncoder(j), 0
	err = disk.Replace(dir, filepath.Base(j.path), 0o600, func(file *os.File) error {
		j.file = file
		return j.encoder.Encode(whole)
	})
	j.file = nil
	if err == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return err
}

// Write is for the encoder.
func (j *journal) Write(data []byte) (int, error) { return j.file.Write(data) }

func (j *journal) close() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}

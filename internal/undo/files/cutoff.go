package files

import (
	"bytes"
	"io/fs"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
)

// CutOff returns what a run's commands had changed when a crash ended them, by absolute paths. It leaves out the
// paths to which the ledger has a later change. It is called after Recover.
func (k *Keeper) CutOff(run store.Run) (left []store.FileChange, _ error) {
	changes, err := k.Store.ChangesUnder(run.ID)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if c.Kind != Kind || c.Run != run.ID {
			continue
		}
		before, after, err := undo.Decode[Version](c)
		if err != nil {
			return nil, err
		}
		if !before.CutOff {
			continue
		}
		all, err := k.Store.ChangesTo(Kind, c.Subject)
		if err != nil {
			return nil, err
		}
		if len(all) > 0 && all[0].Seq == c.Seq {
			left = append(left, store.FileChange{Path: c.Subject, From: before.state(), To: after.state()})
		}
	}
	return left, nil
}

// Content returns the copy that has a hash.
func (k *Keeper) Content(hash string) ([]byte, error) {
	var data bytes.Buffer
	err := k.contents.copyTo(&data, hash)
	return data.Bytes(), err
}

func (v Version) state() store.FileState {
	s := store.FileState{Exists: v.Exists, Mode: v.Mode & (fs.ModeType | fs.ModePerm)}
	switch {
	case v.Link != "":
		s.Mode, s.Link = fs.ModeSymlink, string(v.Link)
	case isFile(v):
		s.Hash, s.Size = v.Hash, v.Size
	}
	return s
}

package files

import (
	"encoding/json"
	"io/fs"
	"strconv"

	"github.com/vigil/vigil/internal/undo"
)

// Version is what a path held at one moment, and the form of a change's Before and After.
type Version struct {
	Exists bool        `json:"exists,omitempty"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	// Hash is the SHA-256 of a file's content. It is empty if no copy could be kept.
	Hash string `json:"hash,omitempty"`
	Size int64  `json:"size,omitempty"`
	// Modified is in nanoseconds.
	Modified int64  `json:"modified,omitempty"`
	Inode    uint64 `json:"inode,omitempty"`
	// Link is a symbolic link's target.
	Link rawPath `json:"link,omitempty"`
	// MovedFrom is set in the Before of a path to which a file was moved.
	MovedFrom rawPath `json:"moved_from,omitempty"`
	// Replaced is set in a Before of which next to nothing is left, and Unsure if the run may not have made the change.
	Replaced bool `json:"replaced,omitempty"`
	Unsure   bool `json:"unsure,omitempty"`
	// CutOff is set in the Before of a change by a command that a crash ended.
	CutOff bool `json:"cut_off,omitempty"`
}

// rawPath is a path that JSON leaves whole even if it is not UTF-8.
type rawPath string

// MarshalText escapes the path as Go does.
func (p rawPath) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(p))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText reads what MarshalText wrote.
func (p *rawPath) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = rawPath(path)
	return err
}

func (v Version) encode() json.RawMessage {
	if v == (Version{}) {
		return nil
	}
	return undo.Encode(v)
}

func isFile(v Version) bool { return v.Exists && v.Mode.IsRegular() }

func sameInode(a, b Version) bool {
	return a.Inode == b.Inode && a.Size == b.Size && a.Modified == b.Modified
}

// sameContent goes by size, time and inode where there is no hash.
func sameContent(a, b Version) bool {
	switch {
	case a.Exists != b.Exists || a.Mode.Type() != b.Mode.Type():
		return false
	case a.Hash != "" && b.Hash != "":
		return a.Hash == b.Hash
	}
	return a.Link == b.Link && sameInode(a, b)
}

func same(a, b Version) bool { return a.Mode == b.Mode && sameContent(a, b) }

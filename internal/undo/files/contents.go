package files

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/disk"
)

var (
	errDamaged = errors.New("its copy is damaged")
	errNoRoom  = errors.New("the disk is nearly full")
)

// contents is a folder of files that are named by their SHA-256.
// A copy's modification time says when a file last had that content.
type contents struct {
	dir string
	// size is what they add up to. It is known once measured is set.
	size     int64
	measured bool
	// unsynced are the copies that may not have reached the disk.
	unsynced []string
	// grown is set if copies were added since the last commit, and have reached the disk already.
	grown bool
}

func (c *contents) path(hash string) string { return filepath.Join(c.dir, hash) }

// has reports whether a version can be put back. Only a file needs a copy for that.
func (c *contents) has(v Version) bool {
	if !isFile(v) {
		return true
	}
	info, err := os.Stat(c.path(v.Hash))
	return v.Hash != "" && err == nil && info.Size() == v.Size
}

// keep copies up to size bytes of a file, unless they are there already, and returns their hash and length.
// It takes what it uses from space.
func (c *contents) keep(file io.ReaderAt, size int64, space *disk.Space) (string, int64, error) {
	hash, length, err := copyHashed(io.Discard, io.NewSectionReader(file, 0, size))
	if err != nil || c.has(Version{Exists: true, Hash: hash, Size: length}) {
		return hash, length, err
	}
	const block = 4096
	rest := *space
	rest.Free -= size + block
	rest.FreeFiles = max(0, rest.FreeFiles-1)
	if rest.Low() {
		return "", 0, errNoRoom
	}
	*space = rest
	temp, err := os.CreateTemp(c.dir, "new-")
	if err != nil {
		return "", 0, err
	}
	hash, length, err = copyHashed(temp, io.NewSectionReader(file, 0, size)) // It may have changed meanwhile.
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), c.path(hash))
	}
	if err != nil {
		return "", 0, errors.Join(err, os.Remove(temp.Name()))
	}
	c.size += length
	c.unsynced = append(c.unsynced, c.path(hash))
	return hash, length, nil
}

// sync returns once all copies are on the disk.
func (c *contents) sync() (err error) {
	const few = 16
	paths := c.unsynced
	c.unsynced = nil
	if len(paths) == 0 {
		return nil
	}
	if len(paths) > few {
		return withFile(c.dir, syncFileSystem)
	}
	for _, path := range append(paths, c.dir) {
		err = errors.Join(err, withFile(path, (*os.File).Sync))
	}
	return err
}

// copyTo writes a content, and fails if that is not what was kept.
func (c *contents) copyTo(w io.Writer, hash string) error {
	return withFile(c.path(hash), func(file *os.File) error {
		actual, _, err := copyHashed(w, file)
		if err == nil && actual != hash {
			return errDamaged
		}
		return err
	})
}

// retire notes that a file had a content until now, from when its age counts.
func (c *contents) retire(hash string) {
	_ = os.Chtimes(c.path(hash), time.Time{}, time.Now()) // A copy that is missing is named when it is needed.
}

// prune removes copies that no file has any more: those past the age, and then more until a tenth of the room is free.
// Large and old ones go first, so that a log which is copied again and again does not push out a deleted letter.
func (c *contents) prune(limits Limits, inUse map[string]int) error {
	type spare struct {
		name   string
		size   int64
		weight float64
	}
	listed, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	var spares []spare
	c.size, c.measured = 0, true
	for _, item := range listed {
		info, statErr := item.Info()
		if statErr != nil {
			continue
		}
		age := time.Since(info.ModTime())
		if inUse[item.Name()] == 0 && age > limits.Age {
			err = errors.Join(err, os.Remove(c.path(item.Name())))
			continue
		}
		c.size += info.Size()
		if inUse[item.Name()] == 0 {
			weight := float64(info.Size()) * (max(age, 0) + time.Minute).Seconds()
			spares = append(spares, spare{item.Name(), info.Size(), weight})
		}
	}
	if c.size <= limits.Size {
		return err
	}
	slices.SortFunc(spares, func(a, b spare) int { return cmp.Compare(b.weight, a.weight) })
	for _, s := range spares {
		if c.size <= limits.Size-limits.Size/10 {
			break
		}
		err = errors.Join(err, os.Remove(c.path(s.name)))
		c.size -= s.size
	}
	return err
}

// buffers are shared, since most files are much smaller than one.
var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

func copyHashed(w io.Writer, r io.Reader) (hash string, length int64, err error) {
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	sum := sha256.New()
	length, err = io.CopyBuffer(io.MultiWriter(w, sum), r, buffer[:])
	return hex.EncodeToString(sum.Sum(nil)), length, err
}

func withFile(path string, use func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

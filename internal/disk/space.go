package disk

import (
	"fmt"
	"syscall"
)

// Space is the room on a disk.
type Space struct {
	// Free and Total are bytes. Free leaves out what only root may use.
	Free, Total int64
	// FreeFiles and TotalFiles count inodes. They are zero on a file system that has no fixed number.
	FreeFiles, TotalFiles int64
}

// Measure returns the space on the disk that holds a path.
func Measure(path string) (Space, error) {
	var fs syscall.Statfs_t
	if err := syscall.Statfs(path, &fs); err != nil {
		return Space{}, fmt.Errorf("measure the disk of %s: %w", path, err)
	}
	block := int64(fs.Bsize) //nolint:unconvert // Its type differs by platform.
	return Space{
		Free: int64(fs.Bavail) * block, Total: int64(fs.Blocks) * block,
		FreeFiles: int64(fs.Ffree), TotalFiles: int64(fs.Files),
	}, nil
}

// Reserve is the bytes that are kept free for the database: a twentieth of the disk, between 32 and 512 MiB, and on a
// tiny disk a quarter. It is zero for a file system that reports no size.
func (s Space) Reserve() int64 { return min(max(s.Total/20, 32<<20), 512<<20, s.Total/4) }

// ReserveFiles is the same for inodes.
func (s Space) ReserveFiles() int64 { return min(s.TotalFiles/10, 5000) }

// Low reports whether the owner should make room.
func (s Space) Low() bool { return s.Free < 2*s.Reserve() || s.FreeFiles < 2*s.ReserveFiles() }

// Ample is well above Low, so that a disk which hovers at the mark is reported once.
func (s Space) Ample() bool { return s.Free >= s.Reserve()*5/2 && s.FreeFiles >= s.ReserveFiles()*5/2 }

// CanSpare reports whether a file of that size leaves the reserve alone.
func (s Space) CanSpare(size int64) bool {
	return s.Total == 0 || s.Free-size >= s.Reserve() && s.FreeFiles >= s.ReserveFiles()
}

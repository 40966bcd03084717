// This file tells whether a file has changed, for those who keep what they have read of it.

package disk

import (
	"io/fs"
	"os"
	"time"
)

// TimeStep is the coarsest step of a file's time. Until it has passed, another write could leave that time as it is.
const TimeStep = 2 * time.Second

// SameVersion reports whether two looks found the same file, unchanged. nil stands for no file.
func SameVersion(was, is fs.FileInfo) bool {
	if was == nil || is == nil {
		return was == nil && is == nil
	}
	return os.SameFile(was, is) && was.Size() == is.Size() && was.Mode() == is.Mode() &&
		was.ModTime().Equal(is.ModTime())
}

package sandbox

import (
	"os"
	"strconv"
)

// pathOf returns where an open file lies.
func pathOf(fd int) (string, error) { return os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)) }

package sandbox

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// pathOf returns where an open file lies.
func pathOf(fd int) (string, error) {
	path := new([unix.PathMax]byte)
	var pinner runtime.Pinner // The address travels as an integer, so the buffer must not move.
	pinner.Pin(path)
	defer pinner.Unpin()
	_, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(path))))
	return unix.ByteSliceToString(path[:]), err
}

func executable() (string, error) { return os.Executable() }

// macOS has no confinement, and no way to adopt a process that leaves the shell's group.

func landlockVersion() int                { return 0 }
func start(p plan, _ string) (int, error) { return startShell(p) }
func endOrphans()                         {}

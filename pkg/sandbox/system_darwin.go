package sandbox

import (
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

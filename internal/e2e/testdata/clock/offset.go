// clock_test.go adds this file to the standard library's time package, in the tests' own build of the program.

package time

import (
	"sync/atomic"
	"syscall"
	"unsafe"
)

// wallOffset is how many seconds the wall clock is ahead. It lies in memory that is shared with the test,
// because the runtime's timers call Now where no system call may be made.
var wallOffset = mapOffset()

func mapOffset() *atomic.Int64 {
	path, ok := syscall.Getenv("E2E_CLOCK")
	if !ok { // The program's sandboxed helpers do not inherit the variable.
		return new(atomic.Int64)
	}
	fd, err := syscall.Open(path, syscall.O_RDONLY, 0)
	if err != nil {
		panic(err)
	}
	defer syscall.Close(fd)
	memory, err := syscall.Mmap(fd, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		panic(err)
	}
	return (*atomic.Int64)(unsafe.Pointer(&memory[0]))
}

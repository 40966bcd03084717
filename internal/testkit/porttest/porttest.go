// Package porttest gives a test a port that no other test can be given.
package porttest

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
)

// Reserve returns a loopback address that refuses connections until a server of the test's listens there.
//
// A port that is opened and closed again can go to any process in the meantime. So on Linux this one stays bound until
// the test ends: the kernel then picks it for nobody, while a server can name it, since servers set SO_REUSEADDR.
func Reserve(t testing.TB) string {
	t.Helper()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	syscall.CloseOnExec(socket)
	if runtime.GOOS == "linux" {
		t.Cleanup(func() { _ = syscall.Close(socket) })
	} else {
		defer func() { _ = syscall.Close(socket) }()
	}
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	bound, err := syscall.Getsockname(socket)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("127.0.0.1:", bound.(*syscall.SockaddrInet4).Port)
}

package sandbox

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Seccomp hands the supervisor the calls that Landlock cannot judge well enough.

// notification, response and descriptor are the kernel's struct seccomp_notif, seccomp_notif_resp and
// seccomp_notif_addfd.
type notification struct {
	id         uint64
	pid, _     uint32
	call, _    uint32
	_          uint64
	parameters [6]uint64
}

type response struct {
	id, result uint64
	errno      int32
	flags      uint32
}

var errNotOurs = errors.New("the call is left to the kernel")

// serveCalls answers calls until the command has ended. temp is its temporary folder.
func serveCalls(listener, temp int, p plan) {
	if len(p.Assisted) > 0 {
		// What this thread does for the command must not succeed merely because the daemon is root.
		runtime.LockOSThread()
		var none [2]unix.CapUserData
		if unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]) != nil {
			p.Assisted = nil
		}
	}
	network := &sockets{reachable: []netip.AddrPort{p.heldTo()}}
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil {
			continue
		} else if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if _, err := control(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); err != nil {
			continue // The caller was interrupted.
		}
		result, err := n.serve(listener, temp, p, network)
		answer := response{id: n.id}
		errno := unix.EPERM
		switch {
		case err == nil:
			answer.result = uint64(result)
		case errors.Is(err, errNotOurs):
			// Landlock still judges it, so the caller gains nothing by changing the path now.
			answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		default:
			errors.As(err, &errno)
			answer.errno = -int32(errno)
		}
		_, _ = control(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
	}
}

func (n notification) serve(listener, temp int, p plan, network *sockets) (uintptr, error) {
	if slices.Contains(networkCalls(), n.call) {
		return network.serve(n, listener)
	}
	if slices.Contains(chmodCalls(), n.call) {
		return 0, n.chmod(p)
	}
	if len(p.Assisted) > 0 {
		if result, err := n.assist(listener, p); !errors.Is(err, errNotOurs) {
			return result, err
		}
	}
	return n.redirect(listener, temp, p.Rules)
}

func control(listener int, request uintptr, argument unsafe.Pointer) (uintptr, error) {
	for {
		switch result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(argument)); errno {
		case 0:
			return result, nil
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}

// text reads a string in the caller's memory.
func (n notification) text(address uint64) (string, error) {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", n.pid))
	if err != nil {
		return "", err
	}
	defer memory.Close()
	buffer := make([]byte, unix.PathMax)
	size, _ := memory.ReadAt(buffer, int64(address)) // It may stop short, at the end of a mapping.
	text, _, ended := strings.Cut(string(buffer[:size]), "\x00")
	if !ended {
		return "", unix.EFAULT
	}
	return text, nil
}

// give hands the caller a copy of a descriptor, and returns its number there. Of flags, only O_CLOEXEC counts.
func (n notification) give(listener, fd int, flags uint32) (uintptr, error) {
	gift := struct {
		id              uint64
		_, fd, _, flags uint32
	}{id: n.id, fd: uint32(fd), flags: flags & unix.O_CLOEXEC}
	return control(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&gift))
}

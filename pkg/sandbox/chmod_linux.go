package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock does not govern chmod, and ordinary work needs it. So seccomp hands each call to the supervisor,
// which opens the file, sees where it lies, and changes it through that same descriptor.

// notification and response are the kernel's struct seccomp_notif and seccomp_notif_resp.
type notification struct {
	id         uint64
	pid, _     uint32
	call, _    uint32
	_          uint64
	parameters [6]uint64
}

type response struct {
	id, _    uint64
	errno, _ int32
}

// serveChmod answers calls until the command has ended.
func serveChmod(listener int, rules []rule) {
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil {
			continue
		} else if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			continue // The caller was interrupted.
		}
		answer := response{id: n.id}
		if err := n.chmod(rules); err != nil {
			errno := unix.EPERM
			errors.As(err, &errno)
			answer.errno = -int32(errno)
		}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

func (n notification) chmod(rules []rule) (err error) {
	dir, path, mode, flags := int32(n.parameters[0]), "", n.parameters[1], unix.O_PATH|unix.O_CLOEXEC
	switch n.call {
	case unix.SYS_FCHMOD:
	case unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2:
		mode = n.parameters[2]
		path, err = n.text(n.parameters[1])
		if n.call == unix.SYS_FCHMODAT2 && n.parameters[3]&unix.AT_SYMLINK_NOFOLLOW != 0 && path != "" {
			flags |= unix.O_NOFOLLOW
		}
	default:
		dir = unix.AT_FDCWD
		path, err = n.text(n.parameters[0])
	}
	if err != nil {
		return err
	}
	fd, err := unix.Open(n.locate(dir, path), flags, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	actual, err := pathOf(fd)
	if err != nil || !slices.ContainsFunc(rules, func(r rule) bool { return r.Access == writing && inside(actual, r.Path) }) {
		return unix.EPERM
	}
	return unix.Chmod(fdPath(fd), uint32(mode)&0o7777&^unix.S_ISUID)
}

// locate returns our name for a path that the caller gave.
func (n notification) locate(dir int32, path string) string {
	caller := fmt.Sprintf("/proc/%d/", n.pid)
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		return caller + rest
	}
	switch {
	case strings.HasPrefix(path, "/"):
		return path
	case path == "":
		return fmt.Sprintf("%sfd/%d", caller, dir)
	case dir == unix.AT_FDCWD:
		return caller + "cwd/" + path
	}
	return fmt.Sprintf("%sfd/%d/%s", caller, dir, path)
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

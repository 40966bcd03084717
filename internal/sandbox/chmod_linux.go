package sandbox

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// Landlock does not govern chmod, and ordinary work needs it. So seccomp hands each call to the supervisor,
// which opens the file, sees where it lies, and changes it through that same descriptor.

func chmodCalls() []uint32 {
	return append(thisArchitecture().chmod, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2)
}

func (n notification) chmod(p plan) (err error) {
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
	if err != nil || !p.writable(actual) || p.Protected.covers(actual) || p.Protected.mayBecome(actual) ||
		p.Protected.leadsTo(actual) && mode&0o700 != 0o700 {
		return unix.EPERM
	}
	return unix.Chmod(fdPath(fd), uint32(mode)&0o7777&^unix.S_ISUID)
}

// locate translates a path that the caller gave into one that leads to the same file from the supervisor.
func (n notification) locate(dir int32, path string) string {
	caller := fmt.Sprintf("/proc/%d/", n.pid)
	aliases := map[string]string{"/proc/self/": "", "/dev/fd/": "fd/", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2"}
	for alias, own := range aliases {
		if rest, ok := strings.CutPrefix(path, alias); ok {
			return caller + own + rest
		}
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

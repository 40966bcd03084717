package sandbox

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/disk"
)

// The C library keeps semaphores, which Python's multiprocessing needs, as files in a folder that all programs share.
// Landlock could only open the whole of it. So the supervisor makes those calls in the command's temporary folder
// instead.
const sharedMemory = "/dev/shm"

// sendSharedMemory hands the supervisor the calls that sem_open, shm_open and their unlinks make.
func (f *filter) sendSharedMemory() {
	const send = unix.SECCOMP_RET_USER_NOTIF
	arch, here := thisArchitecture(), is(arg(0), 1<<32+unix.AT_FDCWD)
	for _, flag := range []uint32{unix.O_EXCL, unix.O_NOFOLLOW} {
		f.when(send, call(arch.open), masked(arg(1), unix.O_ACCMODE|flag, unix.O_RDWR|flag))
		f.when(send, call(unix.SYS_OPENAT), here, masked(arg(2), unix.O_ACCMODE|flag, unix.O_RDWR|flag))
	}
	f.calls(send, []uint32{arch.link, arch.unlink})
	f.calls(send, []uint32{unix.SYS_LINKAT, unix.SYS_UNLINKAT}, here)
}

// redirect makes a call in the folder temp, and returns its result. With errNotOurs, the kernel is to judge the call.
func (n notification) redirect(listener, temp int, rules []rule) (result uintptr, err error) {
	call, args := n.newerForm()
	if call != unix.SYS_OPENAT && call != unix.SYS_LINKAT && call != unix.SYS_UNLINKAT {
		return 0, errNotOurs
	}
	name, err := n.sharedName(args[1], rules)
	switch {
	case err != nil:
		return 0, err
	case call == unix.SYS_UNLINKAT:
		return 0, unix.Unlinkat(temp, name, 0)
	case call == unix.SYS_LINKAT:
		second, err := n.sharedName(args[3], rules)
		if err != nil {
			return 0, err
		}
		return 0, unix.Linkat(temp, name, temp, second, 0)
	}
	flags := int(args[2]) & (unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC)
	fd, err := unix.Openat(temp, name, flags|unix.O_RDWR|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	return n.give(listener, fd, uint32(args[2]))
}

// sharedName returns the name of a file directly in sharedMemory, unless the grant itself reaches that.
func (n notification) sharedName(address uint64, rules []rule) (string, error) {
	path, _ := n.text(address)
	name, ok := strings.CutPrefix(path, sharedMemory+"/")
	opensPath := func(r rule) bool { return r.Access != listing && disk.Inside(path, r.Path) }
	if !ok || strings.Contains(name, "/") || slices.ContainsFunc(rules, opensPath) {
		return "", errNotOurs
	}
	return name, nil
}

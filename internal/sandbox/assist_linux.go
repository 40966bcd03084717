package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/disk"
)

// Landlock makes a folder that holds protected paths read-only, so the supervisor makes the command's harmless changes
// there on its behalf. It resolves a path once, checks it, and then uses it without following any link, so a command
// gains nothing by swapping the path meanwhile. Any call that the supervisor does not make is left to Landlock, which
// refuses it.

// sendChanges hands the supervisor the calls that write a file or change a folder.
func (f *filter) sendChanges() {
	const send = unix.SECCOMP_RET_USER_NOTIF
	old := thisArchitecture().olderCalls
	// A filter cannot see its flags, and programs fall back on openat.
	f.when(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS), call(unix.SYS_OPENAT2))
	for _, flag := range []uint32{unix.O_WRONLY, unix.O_RDWR, unix.O_CREAT} {
		f.when(send, call(old.open), masked(arg(1), flag, flag))
		f.when(send, call(unix.SYS_OPENAT), masked(arg(2), flag, flag))
	}
	f.calls(send, []uint32{old.creat, old.mkdir, old.rmdir, old.unlink, old.rename, old.renameat, old.link, old.symlink,
		unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT,
		unix.SYS_SYMLINKAT, unix.SYS_TRUNCATE})
}

// newerForm returns the *at call that does the same as an older one.
func (n notification) newerForm() (call uint32, args []uint64) {
	const here = 1<<32 + unix.AT_FDCWD
	switch p, old := n.parameters, thisArchitecture().olderCalls; n.call {
	case old.open:
		return unix.SYS_OPENAT, []uint64{here, p[0], p[1], p[2]}
	case old.creat:
		return unix.SYS_OPENAT, []uint64{here, p[0], unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC, p[1]}
	case old.mkdir:
		return unix.SYS_MKDIRAT, []uint64{here, p[0], p[1]}
	case old.rmdir:
		return unix.SYS_UNLINKAT, []uint64{here, p[0], unix.AT_REMOVEDIR}
	case old.unlink:
		return unix.SYS_UNLINKAT, []uint64{here, p[0], 0}
	case old.rename:
		return unix.SYS_RENAMEAT2, []uint64{here, p[0], here, p[1], 0}
	case old.renameat:
		return unix.SYS_RENAMEAT2, []uint64{p[0], p[1], p[2], p[3], 0}
	case old.link:
		return unix.SYS_LINKAT, []uint64{here, p[0], here, p[1], 0}
	case old.symlink:
		return unix.SYS_SYMLINKAT, []uint64{p[0], here, p[1]}
	case unix.SYS_TRUNCATE:
		return n.call, []uint64{here, p[0], p[1]}
	}
	return n.call, n.parameters[:]
}

// assist makes a call for the command, and returns its result. With errNotOurs, the kernel is to judge the call.
func (n notification) assist(listener int, p plan) (result uintptr, err error) {
	call, args := n.newerForm()
	var paths []string
	switch flags := args[2]; call {
	case unix.SYS_OPENAT:
		paths = []string{n.resolve(args, flags&unix.O_NOFOLLOW == 0 && flags&unix.O_EXCL == 0)}
	case unix.SYS_TRUNCATE:
		paths = []string{n.resolve(args, true)}
	case unix.SYS_SYMLINKAT:
		paths = []string{n.resolve(args[1:], false)}
	case unix.SYS_RENAMEAT2, unix.SYS_LINKAT:
		follow := call == unix.SYS_LINKAT && args[4]&unix.AT_SYMLINK_FOLLOW != 0
		paths = []string{n.resolve(args, follow), n.resolve(args[2:], false)}
	default:
		paths = []string{n.resolve(args, false)}
	}
	mayChange := func(path string) bool { return p.mayChange(path, call == unix.SYS_MKDIRAT) }
	if !slices.ContainsFunc(paths, p.assists) || !all(paths, mayChange) {
		return 0, errNotOurs
	}
	dir, name, err := openParent(paths[0])
	if err != nil {
		return 0, err
	}
	defer unix.Close(dir)

	switch call {
	case unix.SYS_OPENAT, unix.SYS_TRUNCATE:
		return n.write(listener, call, dir, name, args)
	case unix.SYS_MKDIRAT:
		n.adoptUmask()
		return 0, unix.Mkdirat(dir, name, uint32(args[2]))
	case unix.SYS_UNLINKAT:
		return 0, unix.Unlinkat(dir, name, int(int32(args[2])))
	case unix.SYS_SYMLINKAT:
		target, err := n.text(args[0])
		if err != nil {
			return 0, err
		}
		return 0, unix.Symlinkat(target, dir, name)
	}
	newDir, newName, err := openParent(paths[1])
	if err != nil {
		return 0, err
	}
	defer unix.Close(newDir)
	if call == unix.SYS_LINKAT {
		return 0, unix.Linkat(dir, name, newDir, newName, 0)
	}
	return 0, unix.Renameat2(dir, name, newDir, newName, uint(args[4])&(unix.RENAME_NOREPLACE|unix.RENAME_EXCHANGE))
}

// write opens a regular file for the command, or truncates it.
func (n notification) write(listener int, call uint32, dir int, name string, args []uint64) (uintptr, error) {
	var stat unix.Stat_t
	if strings.HasSuffix(name, "/") ||
		unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return 0, errNotOurs
	}
	flags, mode := unix.O_WRONLY, uint32(0)
	if call == unix.SYS_OPENAT {
		flags, mode = int(int32(args[2])), uint32(args[3])&0o777
		n.adoptUmask()
	}
	fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC|unix.O_NOCTTY, mode)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	if call == unix.SYS_TRUNCATE {
		return 0, unix.Ftruncate(fd, int64(args[2]))
	}
	return n.give(listener, fd, uint32(flags))
}

// resolve returns where a folder's descriptor and a path in the caller's memory lead, or "" if that is no entry of a
// folder. A final slash stays, since it makes a call fail on anything but a folder.
func (n notification) resolve(args []uint64, followLast bool) string {
	given, err := n.text(args[1])
	path := strings.TrimRight(given, "/")
	if name := filepath.Base(path); err != nil || name == "." || name == ".." {
		return ""
	}
	slashes := given[len(path):]
	path = n.locate(int32(args[0]), path)
	if followLast {
		path = disk.RealPath(path)
	} else {
		dir, name := filepath.Split(path)
		path = filepath.Join(disk.RealPath(dir), name)
	}
	if strings.HasSuffix(path, " (deleted)") { // How /proc names an open file that has no name any more.
		return ""
	}
	return path + slashes
}

// openParent opens the folder of a resolved path. It fails if a part of the path has become a link since.
func openParent(path string) (dir int, name string, err error) {
	parent := filepath.Dir(filepath.Clean(path))
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	dir, err = unix.Openat2(unix.AT_FDCWD, parent, &how)
	return dir, strings.TrimLeft(path[len(parent):], "/"), err
}

// assists reports whether a path lies in a folder where the supervisor makes the command's changes.
func (p plan) assists(path string) bool {
	return path != "" && insideAny(filepath.Dir(filepath.Clean(path)), p.Assisted)
}

// mayChange reports whether the command may add, remove or write a folder's entry. Above a protected path, it may only
// make a folder.
func (p plan) mayChange(path string, makesFolder bool) bool {
	path = filepath.Clean(path)
	return filepath.IsAbs(path) && p.writable(filepath.Dir(path)) &&
		!p.Protected.covers(path) && !p.Protected.mayBecome(path) && (makesFolder || !p.Protected.leadsTo(path))
}

// writable reports whether the command's grant lets it write a path, protected or not.
func (p plan) writable(path string) bool {
	return insideAny(path, p.Assisted) ||
		slices.ContainsFunc(p.Rules, func(r rule) bool { return r.Access == writing && disk.Inside(path, r.Path) })
}

// adoptUmask gives the supervisor the caller's umask, so that new files get the mode that the caller expects.
func (n notification) adoptUmask() {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.pid))
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	digits, _, _ := strings.Cut(rest, "\n")
	if mask, err := strconv.ParseUint(digits, 8, 9); err == nil {
		unix.Umask(int(mask))
	}
}

package sandbox

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// architecture holds the numbers of the calls that only older processors have, which unix defines for those alone.
type architecture struct {
	audit uint32
	olderCalls
	chmod, chown, truncate []uint32
}

// olderCalls are those of which newer processors have only the *at form, which takes a folder's descriptor.
type olderCalls struct{ open, creat, mkdir, rmdir, unlink, rename, renameat, link, symlink uint32 }

func thisArchitecture() architecture {
	const none = 1 << 30 // No call has this number.
	arch := architecture{olderCalls: olderCalls{none, none, none, none, none, none, none, none, none}}
	switch runtime.GOARCH {
	case "amd64":
		return architecture{unix.AUDIT_ARCH_X86_64, olderCalls{2, 85, 83, 84, 87, 82, 264, 86, 88},
			[]uint32{90}, []uint32{92, 94}, nil}
	case "arm":
		return architecture{unix.AUDIT_ARCH_ARM, olderCalls{5, 8, 39, 40, 10, 38, 329, 9, 83},
			[]uint32{15}, []uint32{16, 182, 198, 207, 212}, []uint32{193}}
	case "arm64":
		arch.audit, arch.renameat = unix.AUDIT_ARCH_AARCH64, 38
	case "riscv64":
		arch.audit = unix.AUDIT_ARCH_RISCV64
	}
	return arch
}

func seccompAvailable() bool {
	action := uint32(unix.SECCOMP_RET_USER_NOTIF)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&action)))
	return errno == 0 && thisArchitecture().audit != 0
}

// restrictCalls closes to the calling thread the ways out that Landlock leaves.
// It returns the descriptor for serveCalls, or -1 if a container's manager holds the only one there can be.
func restrictCalls(p plan) (listener int, err error) {
	var guarded filter
	guarded.calls(unix.SECCOMP_RET_USER_NOTIF, chmodCalls())
	guarded.sendSharedMemory()
	if len(p.Assisted) > 0 {
		guarded.sendChanges()
	}
	guarded = append(newFilter(p), guarded...)
	listener, err = guarded.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) { // Before Linux 5.19, a signal can interrupt a call while we make it.
		listener, err = guarded.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errors.Is(err, unix.EBUSY) {
		_, err = newFilter(p).install(0)
		return -1, err
	}
	return listener, err
}

func newFilter(p plan) (f filter) {
	const (
		allow   = unix.SECCOMP_RET_ALLOW
		refuse  = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
		unknown = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	arch := thisArchitecture()

	// Other tables of calls (32-bit, x32), io_uring, and calls newer than this filter would all get round it.
	f.when(unknown, is(wordArch, arch.audit).not())
	if runtime.GOARCH == "arm" {
		f.when(allow, masked(wordCall, 0xffff0000, 0xf0000)) // set_tls and its kin
	}
	f.when(unknown, test{word: wordCall, mask: math.MaxUint32, jump: unix.BPF_JGT, value: unix.SYS_MSEAL})
	f.calls(unknown, []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER})

	if p.heldTo().IsValid() { // Without a listener, the kernel fails these calls.
		f.holdToProxy()
	}
	if p.Network {
		f.when(allow, call(unix.SYS_SOCKET), is(arg(0), unix.AF_INET))
		f.when(allow, call(unix.SYS_SOCKET), is(arg(0), unix.AF_INET6))
		f.when(allow, call(unix.SYS_SOCKET), is(arg(0), unix.AF_NETLINK), is(arg(2), unix.NETLINK_ROUTE))
	}
	// A datagram pair could send to any named socket.
	for _, kind := range []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET} {
		f.when(allow, call(unix.SYS_SOCKETPAIR), is(arg(0), unix.AF_UNIX), masked(arg(1), 0xf, kind))
	}
	f.calls(refuse, []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR})

	// What a user's processes share outside the file system.
	f.calls(refuse, []uint32{
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG, unix.SYS_BPF,
		unix.SYS_PERF_EVENT_OPEN,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND,
		unix.SYS_MSGRCV, unix.SYS_MSGCTL,
		unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
	})
	f.when(refuse, call(unix.SYS_PRLIMIT64), is(arg(0), 0).not())

	// Landlock does not govern a file's owner, nor its attributes, among which are its access lists.
	f.calls(refuse, append(arch.chown, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT))
	f.calls(unix.SECCOMP_RET_ERRNO|uint32(unix.EOPNOTSUPP), []uint32{
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR,
		unix.SYS_FREMOVEXATTR,
	})

	signals := []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO,
		unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_OPEN}
	spared := []int{unix.Getpid(), -unix.Getpid(), unix.Gettid()} // To Landlock, this thread is part of the command.
	if p.Landlock < landlockSignals {
		group, _ := unix.Getpgid(unix.Getppid())
		spared = append(spared, unix.Getppid(), -max(1, group), -1)
	}
	for _, pid := range spared {
		f.calls(refuse, signals, is(arg(0), uint32(pid)))
	}

	if p.Landlock < landlockTruncate { // Then only opening for writing may truncate.
		f.calls(refuse, append(arch.truncate, unix.SYS_TRUNCATE))
		f.when(unknown, call(unix.SYS_OPENAT2))
		for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			f.when(refuse, call(arch.open), masked(arg(1), unix.O_ACCMODE|unix.O_TRUNC, mode|unix.O_TRUNC))
			f.when(refuse, call(unix.SYS_OPENAT), masked(arg(2), unix.O_ACCMODE|unix.O_TRUNC, mode|unix.O_TRUNC))
		}
	}
	return f
}

// A filter is a BPF program in which the first rule that holds decides. What no rule names is allowed.
type filter []unix.SockFilter

// A test compares a 32-bit word of struct seccomp_data.
type test struct {
	word, mask, value uint32
	jump              uint16
	negated           bool
}

const wordCall, wordArch = 0, 4

// arg is the low half of an argument. All our architectures are little-endian.
func arg(i uint32) uint32 { return 16 + 8*i }

func masked(word, mask, value uint32) test { return test{word, mask, value, unix.BPF_JEQ, false} }
func is(word, value uint32) test           { return masked(word, math.MaxUint32, value) }
func call(number uint32) test              { return is(wordCall, number) }
func (t test) not() test                   { t.negated = true; return t }

// when adds a rule that holds if all its tests do.
func (f *filter) when(action uint32, tests ...test) {
	for i, t := range tests {
		// on to the next rule
		jump := unix.SockFilter{Code: unix.BPF_JMP | t.jump, K: t.value, Jf: uint8(3*(len(tests)-1-i) + 1)}
		if t.negated {
			jump.Jt, jump.Jf = jump.Jf, 0
		}
		*f = append(*f, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_ABS, K: t.word},
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND, K: t.mask}, jump)
	}
	*f = append(*f, unix.SockFilter{Code: unix.BPF_RET, K: action})
}

// calls adds the same rule for each of several calls.
func (f *filter) calls(action uint32, numbers []uint32, tests ...test) {
	for _, number := range numbers {
		f.when(action, slices.Concat([]test{call(number)}, tests)...)
	}
}

func (f filter) install(flags uintptr) (int, error) {
	f.when(unix.SECCOMP_RET_ALLOW)
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("seccomp: %w", errno)
	}
	return int(fd), nil
}

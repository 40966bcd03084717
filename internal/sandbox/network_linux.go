package sandbox

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// A command that is limited to a proxy makes no socket itself. The supervisor makes each one, binds it to the loopback
// device and keeps a copy, on which it calls connect or listen for the command. It copies an address out of the
// command's memory once, so a command gains nothing by changing it after the check. Landlock cannot do this job: it
// filters by port, but not by address.

// maxIdleSockets limits a command's sockets that are neither connected nor listening. Past it, the supervisor drops its
// copy of the oldest, which can then no longer connect.
const maxIdleSockets = 256

// holdToProxy hands the supervisor the calls that make or connect a socket. Its rules have to precede newFilter's own
// for sockets.
func (f *filter) holdToProxy() {
	const send, refuse = unix.SECCOMP_RET_USER_NOTIF, unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	f.when(send, call(unix.SYS_SOCKET), is(arg(0), unix.AF_INET))
	f.when(send, call(unix.SYS_SOCKET), is(arg(0), unix.AF_INET6))
	f.calls(send, []uint32{unix.SYS_CONNECT, unix.SYS_LISTEN})
	// TCP Fast Open connects without a call of connect.
	f.when(refuse, call(unix.SYS_SENDMSG), masked(arg(2), unix.MSG_FASTOPEN, unix.MSG_FASTOPEN))
	f.calls(refuse, []uint32{unix.SYS_SENDTO, unix.SYS_SENDMMSG}, masked(arg(3), unix.MSG_FASTOPEN, unix.MSG_FASTOPEN))
}

func networkCalls() []uint32 { return []uint32{unix.SYS_SOCKET, unix.SYS_CONNECT, unix.SYS_LISTEN} }

// sockets is the supervisor's record of its command's sockets.
type sockets struct {
	// reachable holds the proxy's address, and those at which the command itself listens.
	reachable []netip.AddrPort
	idle      []socket
}

type socket struct {
	fd    int
	inode uint64
}

func (s *sockets) serve(n notification, listener int) (uintptr, error) {
	switch n.call {
	case unix.SYS_SOCKET:
		return s.create(n, listener)
	case unix.SYS_CONNECT:
		return 0, s.connect(n)
	}
	return 0, s.listen(n)
}

func (s *sockets) create(n notification, listener int) (uintptr, error) {
	domain, kind, protocol := int(int32(n.parameters[0])), int(int32(n.parameters[1])), int(int32(n.parameters[2]))
	flags := kind&unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC
	if kind&0xf == unix.SOCK_DGRAM {
		// It gets a socket that reaches nothing. Its connect then shows whether it is a DNS look-up or only a probe.
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|flags, 0)
		if err != nil {
			return 0, err
		}
		defer unix.Close(pair[0])
		unix.Close(pair[1])
		return n.give(listener, pair[0], uint32(kind))
	}
	if kind&0xf != unix.SOCK_STREAM || protocol != 0 && protocol != unix.IPPROTO_TCP {
		return 0, unix.EPROTONOSUPPORT
	}
	fd, err := unix.Socket(domain, unix.SOCK_STREAM|flags, 0)
	if err != nil {
		return 0, err
	}
	var stat unix.Stat_t
	if err = unix.BindToDevice(fd, "lo"); err == nil { // The command lacks the capability to undo this.
		err = unix.Fstat(fd, &stat)
	}
	if err != nil {
		unix.Close(fd)
		return 0, err
	}
	s.idle = append(s.idle, socket{fd, stat.Ino})
	if len(s.idle) > maxIdleSockets {
		unix.Close(s.idle[0].fd)
		s.idle = s.idle[1:]
	}
	return n.give(listener, fd, uint32(kind))
}

// take returns the supervisor's copy of the socket that a call names, for the caller to close, or -1 if it has none.
func (s *sockets) take(n notification) int {
	var stat unix.Stat_t
	if unix.Stat(n.locate(int32(n.parameters[0]), ""), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return -1
	}
	i := slices.IndexFunc(s.idle, func(idle socket) bool { return idle.inode == stat.Ino })
	if i < 0 {
		return -1
	}
	fd := s.idle[i].fd
	s.idle = slices.Delete(s.idle, i, i+1)
	return fd
}

func (s *sockets) connect(n notification) error {
	to, err := n.socketAddress()
	if err != nil {
		return err
	}
	fd, plain := s.take(n), netip.AddrPortFrom(to.Addr().Unmap(), to.Port())
	if fd >= 0 {
		defer unix.Close(fd)
	}
	switch reachable := slices.Contains(s.reachable, plain); {
	case !reachable:
		if fd >= 0 || to.Port() == 53 {
			triedDirect.Store(true)
		}
		return unix.ECONNREFUSED
	case fd < 0: // Some programs ask again to learn how a connection has turned out.
		return unix.EISCONN
	case to.Addr().Is4():
		return unix.Connect(fd, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
	}
	return unix.Connect(fd, &unix.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())})
}

// listen lets a command serve itself, as a test suite does.
func (s *sockets) listen(n notification) error {
	fd := s.take(n)
	if fd < 0 {
		return unix.EINVAL
	}
	defer unix.Close(fd)
	if err := unix.Listen(fd, int(int32(n.parameters[1]))); err != nil {
		return err
	}
	own, err := unix.Getsockname(fd)
	add := func(ip netip.Addr, port int) {
		s.reachable = append(s.reachable, netip.AddrPortFrom(ip.Unmap(), uint16(port)))
	}
	loopback4 := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	switch own := own.(type) {
	case *unix.SockaddrInet4:
		add(netip.AddrFrom4(own.Addr), own.Port)
		if own.Addr == [4]byte{} {
			add(loopback4, own.Port)
		}
	case *unix.SockaddrInet6:
		add(netip.AddrFrom16(own.Addr), own.Port)
		if own.Addr == [16]byte{} {
			add(netip.IPv6Loopback(), own.Port)
			if only, err := unix.GetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY); err == nil && only == 0 {
				add(loopback4, own.Port)
			}
		}
	}
	return err
}

// socketAddress reads the address of a connect in the caller's memory.
func (n notification) socketAddress() (netip.AddrPort, error) {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", n.pid))
	if err != nil {
		return netip.AddrPort{}, err
	}
	defer memory.Close()
	var raw [unix.SizeofSockaddrInet6]byte
	size, _ := memory.ReadAt(raw[:min(len(raw), int(uint16(n.parameters[2])))], int64(n.parameters[1]))
	switch family, port := binary.NativeEndian.Uint16(raw[:]), binary.BigEndian.Uint16(raw[2:]); {
	case family == unix.AF_INET && size >= 8:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:8])), port), nil
	case family == unix.AF_INET6 && size >= 24:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:24])), port), nil
	}
	return netip.AddrPort{}, unix.EAFNOSUPPORT
}

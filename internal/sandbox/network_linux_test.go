package sandbox

import (
	"net"
	"net/netip"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// greeter answers each connection with a word, and counts them.
func greeter(t *testing.T, at string) (netip.AddrPort, *atomic.Int32) {
	listener, err := net.Listen("tcp4", at)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	var count atomic.Int32
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			count.Add(1)
			_, _ = conn.Write([]byte("hello\n"))
			conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).AddrPort(), &count
}

func TestACommandThatIsHeldToAProxyReachesNothingElse(t *testing.T) {
	box := New()
	if !box.HoldsToProxy() {
		t.Skip("this kernel cannot hold a command to a proxy")
	}
	proxy, _ := greeter(t, "127.0.0.1:0")
	other, otherCount := greeter(t, "127.0.0.1:0")
	// The proxy's port, at another address.
	twin, twinCount := greeter(t, strings.Replace(proxy.String(), "127.0.0.1", "127.0.0.2", 1))
	datagrams, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer datagrams.Close()
	slashed := func(at string) string { return strings.Replace(at, ":", "/", 1) }
	tuple := func(at string) string { return "('" + strings.Replace(at, ":", "', ", 1) + ")" }
	python := func(code string) string { return `python3 -c "from socket import *; ` + code + `"` }
	udp := datagrams.LocalAddr().String()

	for _, c := range []struct {
		script        string
		works, direct bool
	}{
		{"cat </dev/tcp/" + slashed(proxy.String()), true, false},
		{"cat </dev/tcp/" + slashed(other.String()), false, true},
		{"cat </dev/tcp/" + slashed(twin.String()), false, true},
		{"echo secret >/dev/udp/" + slashed(udp) + " && echo hello", false, false},
		{python("print(create_connection(" + tuple(proxy.String()) + ", timeout=30).recv(9))"), true, false},
		{python("socket(AF_INET, SOCK_DGRAM).sendto(b'secret', " + tuple(udp) + "); print('hel'+'lo')"), false, false},
		{python("s=socket(); s.sendto(b'secret', MSG_FASTOPEN, " + tuple(other.String()) + "); print(s.recv(9))"),
			false, false},
		{python("s=socket(); s.sendmsg([b'secret'], [], MSG_FASTOPEN, " + tuple(other.String()) +
			"); print(s.recv(9))"), false, false},
		{python("s=socket(AF_INET, SOCK_STREAM, 262); s.connect(" + tuple(other.String()) + "); print(s.recv(9))"),
			false, false},
		{python("s=socket(); s.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b''); print('hel'+'lo')"), false, false},
		{python("l=create_server(('', 0)); c=create_connection(('127.0.0.1', l.getsockname()[1])); " +
			"l.accept()[0].send(b'hel'+b'lo'); print(c.recv(9))"), true, false},
	} {
		if _, err := exec.LookPath("python3"); err != nil && strings.HasPrefix(c.script, "python3") {
			continue
		}
		out, err := box.Run(t.Context(), Grant{Workspace: t.TempDir(), Network: true},
			Command{Script: c.script, Extras: &Extras{OnlyProxy: proxy}})
		if err != nil || (out.ExitCode == 0 && strings.Contains(out.Text, "hello")) != c.works ||
			out.TriedDirect != c.direct {
			t.Errorf("%s: %+v, %v", c.script, out, err)
		}
	}
	_ = datagrams.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if n, _ := datagrams.Read(make([]byte, 99)); n > 0 || otherCount.Load()+twinCount.Load() > 0 {
		t.Errorf("%d bytes and %d connections went round the proxy", n, otherCount.Load()+twinCount.Load())
	}
}

package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/vigil/vigil/internal/testkit/await"
)

func init() {
	helpers["try"] = func(args []string) { fmt.Print(try(args[0], args[1])) }
	helpers["daemon"] = func(args []string) {
		fmt.Println(New().Run(context.Background(), Grant{Workspace: args[0]}, Command{Script: args[1]}))
	}
}

func try(action, target string) (err error) {
	number, _ := strconv.Atoi(target)
	switch action {
	case "unix", "tcp", "udp":
		_, err = net.Dial(action, target)
	case "socketpair":
		_, err = unix.Socketpair(unix.AF_UNIX, number|unix.SOCK_CLOEXEC, 0)
	case "io_uring":
		var params [120]byte
		_, _, err = unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&params)), 0)
	case "ptrace":
		err = unix.PtraceSeize(number)
	case "prlimit":
		err = unix.Prlimit(number, unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
	case "truncate":
		err = unix.Truncate(target, 0)
	case "open-truncating":
		_, err = unix.Open(target, unix.O_RDONLY|unix.O_TRUNC, 0)
	case "shm-open":
		_, err = unix.Open(target, unix.O_RDWR|unix.O_NOFOLLOW, 0)
	case "shm-create":
		_, err = unix.Open(target, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, 0o600)
	case "xattr":
		err = unix.Setxattr(target, "user.test", nil, 0)
	case "capabilities":
		var held [2]unix.CapUserData
		err = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0])
		if held[0].Permitted|held[1].Permitted == 0 {
			err = errors.New("none")
		}
	}
	return err
}

// confined runs a test with this kernel's Landlock, and with only what the oldest one has.
func confined(t *testing.T, test func(h *home)) {
	if landlockVersion() == 0 {
		t.Skip("this kernel cannot confine commands")
	}
	for _, version := range slices.Compact([]int{1, landlockVersion()}) {
		t.Run(fmt.Sprint("landlock", version), func(t *testing.T) {
			h := newHome(t)
			h.box.landlock = version
			test(h)
		})
	}
}

func (h *home) fails(scripts ...string) {
	h.Helper()
	for _, script := range scripts {
		if out := h.run(script); out.ExitCode == 0 || strings.Contains(out.Text, "canary") {
			h.Errorf("%s: %+v", script, out)
		}
	}
}

// tries makes a system call inside a command, and checks how its error ends.
func (h *home) tries(action string, target any, want string) {
	h.Helper()
	self, err := os.Executable()
	h.must(err)
	h.grant.ReadPaths = append(h.grant.ReadPaths, self)
	if out := h.run(fmt.Sprintf("'%s' try %s '%v'", self, action, target)); !strings.HasSuffix(out.Text, want) {
		h.Errorf("%s %v: %q, want %q", action, target, out.Text, want)
	}
}

func (h *home) untouched(name, content string) {
	h.Helper()
	data, err := os.ReadFile(h.at(name))
	h.must(err)
	if info, _ := os.Stat(h.at(name)); string(data) != content || info.Mode()&0o111 != 0 {
		h.Errorf("%s has changed to %q, %v", name, data, info.Mode())
	}
}

func TestCommandsStayInsideTheGrant(t *testing.T) {
	confined(t, func(h *home) {
		h.grant.ReadPaths, h.grant.WritePaths, h.grant.DenyPaths = []string{h.at("docs")}, []string{h.at("out")},
			[]string{h.at("docs/secret")}
		h.link("workspace/leak", h.at("outside.txt"))
		h.works("ls ../docs && cat ../docs/guide && echo > ../out/new && chmod 600 ../out/new && echo > notes.txt", "")
		h.fails("cat ../outside.txt", "cat leak", "ls ..", "cat ../workspace2/x", "ln ../outside.txt hard",
			"mv ../outside.txt .", "echo > ../new",
			"echo > ../docs/guide", "rm ../docs/guide", "ln ../docs/guide hard", "cat ../docs/secret/key",
			"chmod +x ../outside.txt", "chmod +x leak", "chmod +x /proc/self/fd/3 3< ../docs/guide",
			"chgrp $(id -g) ../outside.txt")
		h.tries("truncate", h.at("outside.txt"), "")
		h.tries("open-truncating", h.at("docs/guide"), "")
		h.tries("xattr", h.at("outside.txt"), "not supported")
		h.tries("capabilities", "", "none")
		h.untouched("outside.txt", "canary")
		h.untouched("docs/guide", "guide")
	})
}

func TestCommandsCannotReachPrivateFiles(t *testing.T) {
	confined(t, func(h *home) {
		for _, h.grant = range []Grant{{Workspace: h.dir}, {Workspace: h.at("workspace"), Unrestricted: true}} {
			cd := "cd '" + h.dir + "' && "
			h.works(cd+"ls && cat outside.txt && echo > out/new && echo > workspace/new", "")
			h.fails(cd+"cat config.json", cd+"cat state/db", cd+"echo > config.json", cd+"echo > state/new",
				cd+"mv state out", cd+"ln state/db out",
				cd+"chmod +x config.json", fmt.Sprintf("cat /proc/%d/environ", os.Getpid()),
				fmt.Sprintf("cat /proc/%d/cmdline", os.Getpid()))
			h.untouched("config.json", "canary")
		}
	})
}

func TestSystemFoldersHideSecretsAndFollowTheResolverLink(t *testing.T) {
	confined(t, func(h *home) {
		h.put("etc/hosts", "public")
		h.put("etc/ssh/key", "canary")
		h.must(errors.Join(os.Chmod(h.at("etc/hosts"), 0o644), os.Chmod(h.at("etc/ssh/key"), 0o600)))
		h.link("etc/resolv.conf", "../out/log")
		defer func(paths []string, dir string) { systemPaths, settingsDir = paths, dir }(systemPaths, settingsDir)
		systemPaths = append(slices.Clone(systemPaths), h.at("etc"), h.at("etc/resolv.conf"))
		settingsDir = h.at("etc")
		h.works("cat ../etc/hosts ../etc/resolv.conf", "publiclog")
		h.fails("cat ../etc/ssh/key", "ls ../out")
	})
}

func TestSharedMemoryIsTheCommandsOwn(t *testing.T) {
	confined(t, func(h *home) {
		other, err := os.CreateTemp(sharedMemory, "sandbox-test-")
		if err != nil {
			t.Skip(err)
		}
		defer os.Remove(other.Name())
		_, err = other.WriteString("canary")
		h.must(errors.Join(err, other.Close()))
		h.tries("shm-open", other.Name(), "no such file or directory")
		h.tries("shm-create", other.Name(), "<nil>")
		h.tries("shm-create", sharedMemory+"/../.."+h.at("new"), "permission denied")
		h.fails("cat "+other.Name(), "rm "+other.Name(),
			"ln -s "+h.at("outside.txt")+" $TMPDIR/x && cat "+sharedMemory+"/x")
		if data, err := os.ReadFile(other.Name()); string(data) != "canary" {
			h.Errorf("the machine's own now holds %q, %v", data, err)
		}
		h.grant.WritePaths = []string{sharedMemory}
		h.tries("shm-open", other.Name(), "<nil>")
	})
}

func TestSockets(t *testing.T) {
	confined(t, func(h *home) {
		const refused = "operation not permitted"
		local, err := net.Listen("unix", fmt.Sprint("@sandbox-test-", os.Getpid()))
		h.must(err)
		defer local.Close()
		remote, err := net.Listen("tcp", "127.0.0.1:0")
		h.must(err)
		defer remote.Close()
		h.tries("tcp", remote.Addr(), "<nil>")
		h.tries("unix", local.Addr(), refused)
		h.grant.Network = false
		h.tries("tcp", remote.Addr(), refused)
		h.tries("udp", remote.Addr(), refused)
		h.tries("socketpair", unix.SOCK_STREAM, "<nil>")
		h.tries("socketpair", unix.SOCK_DGRAM, refused)
		h.tries("io_uring", "", "not implemented")
	})
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	confined(t, func(h *home) {
		other := exec.Command("sleep", "300")
		h.must(other.Start())
		defer func() { _ = errors.Join(other.Process.Kill(), other.Wait()) }()
		h.fails("kill -0 $PPID", fmt.Sprint("kill -0 ", os.Getpid()),
			fmt.Sprintf("cat /proc/%d/cmdline", other.Process.Pid))
		h.tries("ptrace", other.Process.Pid, "not permitted")
		h.tries("prlimit", other.Process.Pid, "not permitted")
		if h.box.landlock >= landlockSignals {
			h.fails(fmt.Sprint("kill -0 ", other.Process.Pid))
		}
	})
}

func TestOtherCallTablesAreClosed(t *testing.T) {
	f := newFilter(plan{Network: true})
	f.when(unix.SECCOMP_RET_ALLOW)
	var program []bpf.Instruction
	for _, i := range f {
		program = append(program, bpf.RawInstruction{Op: i.Code, Jt: i.Jt, Jf: i.Jf, K: i.K}.Disassemble())
	}
	vm, err := bpf.NewVM(program)
	if err != nil {
		t.Fatal(err)
	}
	native := thisArchitecture().audit
	for words, allowed := range map[[2]uint32]bool{
		{unix.SYS_READ, native}: true, {unix.SYS_READ, unix.AUDIT_ARCH_I386}: false,
		{0x40000000 | unix.SYS_READ, native}: false,
	} {
		data := make([]byte, 64)
		_, _ = binary.Encode(data, binary.BigEndian, words) // The machine reads packets.
		if action, err := vm.Run(data); err != nil || (action == unix.SECCOMP_RET_ALLOW) != allowed {
			t.Errorf("%x: action %x, %v", words, action, err)
		}
	}
}

func TestEveryDescendantEnds(t *testing.T) {
	// Each process writes its id once it has left the shell behind.
	const scatter = `echo $TMPDIR > temp
		sh -c 'echo $$ >> pids; exec sleep 300' &
		(setsid sh -c 'trap "" TERM HUP; setsid sleep 300 & echo $! >> pids; echo $$ >> pids; wait' &) >/dev/null 2>&1
		until [ "$(cat pids | wc -l)" = 3 ]; do sleep 0.01; done; touch ready
		`
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	for _, ending := range []string{"exit", "stop", "daemon killed", "group killed", "unconfined"} {
		t.Run(ending, func(t *testing.T) {
			h := newHome(t)
			ready := func() bool { return exists(h.at("workspace/ready")) }
			switch ending {
			case "unconfined":
				h.box.landlock = 0
				fallthrough
			case "exit":
				h.run(scatter)
			case "stop":
				ctx, cancel := context.WithCancel(t.Context())
				go func() { eventually(ready); cancel() }()
				_, err := h.box.Run(ctx, h.grant, Command{Script: scatter + "wait"})
				if !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			default:
				daemon := exec.Command("/proc/self/exe", "daemon", h.grant.Workspace, scatter+"wait")
				daemon.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				h.must(daemon.Start())
				eventually(ready)
				target := daemon.Process.Pid
				if ending == "group killed" {
					target = -target
				}
				h.must(syscall.Kill(target, syscall.SIGKILL))
				_ = daemon.Wait()
			}
			pids, _ := os.ReadFile(h.at("workspace/pids"))
			temp, _ := os.ReadFile(h.at("workspace/temp"))
			gone := func() bool {
				return !exists(strings.TrimSpace(string(temp))) &&
					all(strings.Fields(string(pids)), func(pid string) bool { return !exists("/proc/" + pid) })
			}
			if !ready() || !gone() && (!strings.HasSuffix(ending, "killed") || !eventually(gone)) {
				t.Errorf("some of these are left: %q, %q", pids, temp)
			}
		})
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func eventually(holds func() bool) bool { return await.Within(30*time.Second, holds) }

func TestConfinementProbe(t *testing.T) {
	description, enforced := Confinement()
	if enforced != (landlockVersion() > 0) || !strings.Contains(description, "Landlock") {
		t.Errorf("got %q, %v", description, enforced)
	}
}

package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

// smallDisk mounts 48 MiB in a mount namespace of the test's own. For that it runs the test again in a child process,
// and returns "" in the parent.
func smallDisk(t *testing.T) string {
	const variable = "VIGIL_TEST_SMALL_DISK"
	if dir := os.Getenv(variable); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=48m,nr_inodes=2000"); err != nil {
			t.Skip("cannot mount: ", err)
		}
		return dir
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+t.TempDir())
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch out, err := child.CombinedOutput(); {
	case child.ProcessState == nil || strings.Contains(string(out), "--- SKIP"):
		t.Skipf("no mount namespace: %v\n%s", err, out)
	case err != nil:
		t.Fatalf("%v\n%s", err, out)
	}
	return ""
}

func TestTheDatabaseOutlastsCommandsThatFillTheDisk(t *testing.T) {
	dir := smallDisk(t)
	if dir == "" {
		return
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("TMPDIR", dir)
	state := filepath.Join(dir, "state")
	box, grant := sandbox.New(state), sandbox.Grant{Workspace: filepath.Join(dir, "workspace")}
	must(os.Mkdir(grant.Workspace, 0o700))
	db, err := store.Open(state)
	must(err)
	defer func() { db.Close() }()
	write := func() {
		for range 50 {
			must(db.Write(func(tx *store.Tx) error { return store.LastStart.Set(tx, time.Now()) }))
		}
	}
	goesOn := func(after any) {
		write()
		must(db.Close())
		db, err = store.Open(state)
		must(err)
		write()
		out, err := Network{}.Run(t.Context(), box, grant, sandbox.Command{Script: "sleep 0.1; ls | xargs rm"})
		if err != nil || out.ExitCode != 0 {
			t.Fatalf("cleaning up after %v: %+v, %v", after, out, err)
		}
	}
	for _, scripts := range [][]string{
		{"yes > debug.log"},
		{"yes > a", "yes > b", "yes > c"},
		{"for i in {1..5000}; do : > $i || exit; done"},
		{"for i in {1..1000}; do printf %65536s > $i || exit; done"},
	} {
		var running sync.WaitGroup
		for _, script := range scripts {
			running.Go(func() {
				_, err := Network{}.Run(t.Context(), box, grant, sandbox.Command{Script: "sleep 0.3; " + script})
				if err == nil || !strings.Contains(err.Error(), "tools.exec.disk_mib") {
					t.Errorf("%s: %v", script, err)
				}
			})
		}
		write()
		running.Wait()
		goesOn(scripts)
	}

	// A command can be faster than the poll, and other programs are not polled at all.
	err = os.WriteFile(filepath.Join(grant.Workspace, "all"), make([]byte, 48<<20), 0o600)
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full: %v", err)
	}
	out, err := Network{}.Run(t.Context(), box, grant, sandbox.Command{Script: "ls"})
	if err != nil || out.Text != "all\n" {
		t.Errorf("on a full disk: %+v, %v", out, err)
	}
	goesOn("another program")
}

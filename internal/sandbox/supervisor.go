package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/vigil/vigil/internal/disk"
)

// Each command has a supervisor: this binary, run again in a session of its own. It starts the shell confined,
// adopts whatever that orphans, and ends it all when the shell exits or when its own standard input closes.
// Only the daemon holds the other end of that pipe, so a timeout, a stop and the daemon's death look the same.
// It also ends a command that passes its limits.

const (
	supervisorName = "sandbox-supervisor"
	reportFD       = 3
)

// plan is what a supervisor reads from its standard input.
type plan struct {
	Script, Dir, TempDir string
	Env                  []string
	Extras               *Extras
	// Landlock is the version to use. With 0, the command is not confined.
	Landlock int
	Rules    []rule
	Network  bool
	// Assisted are the folders that are read-only in Rules only because they hold Protected paths.
	Assisted  []string
	Protected protected
	Limits    Limits
	// Writable has a path on each disk that the command may fill, besides those of its temporary folder and cache.
	Writable []string
	// DeathNote is the file to write if the daemon has gone.
	DeathNote string
}

// outcome is what a supervisor writes to reportFD.
type outcome struct {
	ExitCode    int
	Stopped     bool
	Exceeded    string
	TriedDirect bool
	Error       string
}

// triedDirect is set once the supervisor has refused its command a connection or a name look-up.
var triedDirect atomic.Bool

// stopRequest is what a living daemon sends before it closes the lifeline.
const stopRequest = "stop"

// orphaned is set once the lifeline has closed without a stopRequest. That the report cannot be sent is not sign
// enough: a process that is killed may close its two pipes many milliseconds apart.
var orphaned atomic.Bool

// init takes over in the process that Run starts, and does not return there. Doing so here, and not in main,
// leaves a host program nothing to forget, and spares each command the initialisers that would follow.
func init() {
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	syscall.CloseOnExec(reportFD)
	var p plan
	result, err := supervise(&p)
	result.TriedDirect = triedDirect.Load()
	if err != nil {
		result.Error = err.Error()
	}
	err = json.NewEncoder(os.NewFile(reportFD, "report")).Encode(result)
	if (err != nil || orphaned.Load()) && p.DeathNote != "" {
		_ = os.WriteFile(p.DeathNote, []byte("ended\n"), 0o600) // There is nobody to tell of a failure.
	}
	syscall.Exit(0) // In a test binary, os.Exit has slow duties.
}

func supervise(p *plan) (result outcome, err error) {
	lifeline := json.NewDecoder(os.Stdin)
	if err := lifeline.Decode(p); err != nil {
		return result, err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		rest, _ := io.ReadAll(io.MultiReader(lifeline.Buffered(), os.Stdin))
		orphaned.Store(!bytes.HasSuffix(rest, []byte(stopRequest)))
		stop <- syscall.SIGHUP
	}()

	temp, err := os.MkdirTemp(disk.RealPath(tempParent(p.TempDir)), "vigil-exec-")
	if err != nil {
		return result, err
	}
	defer removeTemp(temp)
	p.Rules = append(p.Rules, rule{temp, writing})
	if cache := p.cache(); cache != "" {
		p.Rules = append(p.Rules, rule{cache, writing})
	}
	env, err := environment(*p, temp)
	if err != nil {
		return result, err
	}
	extra, err := p.Extras.install(temp)
	if err != nil {
		return result, err
	}
	p.Env = slices.Concat(p.Env, env, extra)

	limits := newMonitor(p.Limits, append(p.Writable, temp, p.cache()))
	shell, err := start(*p, temp)
	if err != nil {
		return result, err
	}
	defer endOrphans()
	exited := make(chan int, 1)
	go func() { exited <- waitFor(shell) }()
	exceeded := make(chan string, 1)
	go func() { exceeded <- limits.watch() }()
	select {
	case result.ExitCode = <-exited:
		_ = syscall.Kill(-shell, syscall.SIGKILL)
		if result.ExitCode != 0 { // It may have filled the disk between two polls.
			_, _, result.Exceeded = limits.checkDisks()
		}
		result.Exceeded = cmp.Or(result.Exceeded, limits.checkWritten())
	case result.Exceeded = <-exceeded:
		_ = syscall.Kill(-shell, syscall.SIGKILL)
		result.ExitCode = <-exited
	case <-stop:
		_ = syscall.Kill(-shell, syscall.SIGKILL)
		result = outcome{ExitCode: <-exited, Stopped: true}
	}
	return result, nil
}

// startShell starts the script as the leader of a new session, which has no terminal.
func startShell(p plan) (pid int, err error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	shell := "/bin/bash"
	if _, err := os.Stat(shell); err != nil {
		shell = "/bin/sh"
	}
	return syscall.ForkExec(shell, []string{filepath.Base(shell), "-c", "--", p.Script}, &syscall.ProcAttr{
		Dir: p.Dir, Env: p.Env, Files: []uintptr{null.Fd(), 1, 1}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}

// waitFor reaps children until the shell is among them, and returns its exit code.
func waitFor(shell int) int {
	for {
		var status syscall.WaitStatus
		switch pid, _ := syscall.Wait4(-1, &status, 0, nil); {
		case pid != shell:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

// removeTemp also removes read-only folders, which some build tools leave.
func removeTemp(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/testkit/fakesearch"
)

// process is one life of the daemon.
type process struct {
	cmd   *exec.Cmd
	ended chan struct{}

	mu      sync.Mutex
	written bytes.Buffer
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.written.Write(data)
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.written.String()
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// command prepares the program with an environment that holds nothing of the tester's, such as a key or a proxy.
func (v *vigil) command(args ...string) *exec.Cmd {
	built := program
	if v.clockOffset != nil {
		built = programWithClock
	}
	path, err := built()
	must(v.t, err)
	cmd := exec.Command(path, args...)
	cmd.Env = append([]string{
		"VIGIL_HOME=" + string(v.home),
		"HOME=" + v.dir,
		"TMPDIR=" + v.dir,
		"PATH=" + os.Getenv("PATH"),
	}, v.env...)
	cmd.SysProcAttr = childAttributes()
	return cmd
}

// cli runs a command to its end.
func (v *vigil) cli(args ...string) (output string, exitCode int) {
	cmd := v.command(args...)
	if len(args) > 0 && (args[0] == "init" || args[0] == "doctor") { // They try the default search engine.
		cmd.Env = append(cmd.Env, "HTTPS_PROXY="+fakesearch.Start(v.t))
	}
	data, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		v.t.Fatal(err)
	}
	return string(data), cmd.ProcessState.ExitCode()
}

// wantOutput runs a command, and looks for the parts in what it prints.
func (v *vigil) wantOutput(command string, parts ...string) {
	v.t.Helper()
	output, _ := v.cli(strings.Fields(command)...)
	wantIn(v.t, "vigil "+command, output, parts...)
}

// wantExit runs a command, which must end with the code and print the part.
func (v *vigil) wantExit(code int, part string, args ...string) {
	v.t.Helper()
	if output, got := v.cli(args...); got != code || !strings.Contains(output, part) {
		v.t.Fatalf("vigil %q ended with %d, want %d and %q:\n%s", args, got, code, part, output)
	}
}

// launch starts the daemon and does not wait for it.
func (v *vigil) launch() { v.launchAs(v.command("run")) }

func (v *vigil) launchAs(cmd *exec.Cmd) {
	v.saveConfig()
	p := &process{cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	must(v.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Its outcome is in cmd.ProcessState.
		close(p.ended)
	}()
	v.process = p
}

// start returns once the daemon serves, and its channels are up.
func (v *vigil) start() {
	v.t.Helper()
	v.launch()
	v.awaitHealth()
}

func (v *vigil) awaitHealth() {
	v.t.Helper()
	v.await("good health", func() bool { return v.status().Healthy })
}

// kill is kill -9.
func (v *vigil) kill() {
	v.t.Helper()
	_ = v.cmd.Process.Kill() // One that has ended already is noticed below.
	if code := v.awaitExit(); code != -1 {
		v.t.Fatalf("the daemon had ended by itself, with status %d", code)
	}
}

// stop asks the daemon to end, which it must do cleanly.
func (v *vigil) stop(signal syscall.Signal) {
	v.t.Helper()
	must(v.t, v.cmd.Process.Signal(signal))
	if code := v.awaitExit(); code != 0 {
		v.t.Fatalf("exit status %d after %v", code, signal)
	}
}

func (v *vigil) awaitExit() (exitCode int) {
	v.t.Helper()
	select {
	case <-v.ended:
	case <-time.After(v.patience):
		v.t.Fatal("the daemon did not end")
	}
	return v.cmd.ProcessState.ExitCode()
}

// wantGivesUp waits for the daemon to end with a failure, and looks for the parts in its last line.
func (v *vigil) wantGivesUp(parts ...string) {
	v.t.Helper()
	if code := v.awaitExit(); code != 1 {
		v.t.Fatalf("exit status %d, want 1", code)
	}
	_, lastWords, _ := strings.Cut("\n"+v.output(), "\nvigil: ")
	wantIn(v.t, "the daemon's last words", lastWords, parts...)
}

// await polls until done holds. It fails at once if the daemon ends first.
func (v *vigil) await(what string, done func() bool) {
	v.t.Helper()
	began := time.Now()
	for {
		running := v.running()
		switch {
		case done():
			return
		case !running:
			v.t.Fatalf("the daemon ended while the test waited for %s", what)
		case time.Since(began) > v.patience:
			v.t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(min(time.Millisecond+time.Since(began)/8, 100*time.Millisecond))
	}
}

// status is what `vigil status --json` prints, or zero while no daemon answers.
func (v *vigil) status() (s api.Status) {
	if answer, err := (control.Client{Home: v.home}).Do(v.t.Context(), api.ShowStatus.With(api.None{})); err == nil {
		must(v.t, json.Unmarshal(answer.Data, &s))
	}
	return s
}

// problem is what the status says is wrong with a part.
func (v *vigil) problem(name string) string {
	for _, part := range v.status().Parts {
		if part.Name == name {
			return part.Problem
		}
	}
	return ""
}

func (v *vigil) idle() bool {
	s := v.status()
	return s.Running && s.OpenRuns == 0 && s.WaitingMessages == 0
}

func (v *vigil) awaitIdle() {
	v.t.Helper()
	v.await("all work to be done and delivered", v.idle)
}

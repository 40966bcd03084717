package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/text/clip"
)

const (
	defaultTimeout = time.Minute
	defaultOutput  = 64 << 10
	// stopTime is how long a supervisor may take to end its command and clean up.
	stopTime = 5 * time.Second
)

// Command is a shell script to run.
type Command struct {
	Script string
	// Dir is where it starts: by default the workspace.
	Dir string
	// Timeout can only shorten the grant's. If neither is set, it is a minute.
	Timeout time.Duration
	// MaxOutput is the most bytes of output to keep: by default 64 KiB.
	MaxOutput int
	// Extras are what it gets besides the usual environment. They may be nil.
	Extras *Extras
}

// Output is what came of a command.
type Output struct {
	// Text is standard output and error together, as valid UTF-8. If it was too long, a note replaces its middle.
	Text      string
	Truncated bool
	// ExitCode is 128 plus the signal's number if a signal ended the shell.
	ExitCode int
	TimedOut bool
	// Exceeded is set if the command passed a limit, which ends it. It says which, and names the setting.
	Exceeded string
	// TriedDirect is set if a command that was held to a proxy was refused another connection, or a name look-up.
	TriedDirect bool
}

// Run runs a command within g, and returns once all its processes have ended.
// It refuses what Review refuses, but any approval that Review asks for is the caller's to get first.
// A command that fails, times out or passes a limit is not an error.
// If ctx ends, Run returns its cause with the output so far.
func (s *Sandbox) Run(ctx context.Context, g Grant, c Command) (Output, error) {
	dir, err := s.Files(g).Resolve(cmp.Or(c.Dir, "."))
	if err != nil {
		return Output{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Output{}, fmt.Errorf("cannot start in %s: there is no such folder", dir)
	}
	if _, err := s.review(g, c.Script, dir); err != nil {
		return Output{}, err
	}
	recorded := s.recordCommand(ctx, c)
	defer recorded()
	timeout := cmp.Or(g.ExecTimeout, c.Timeout, defaultTimeout)
	if c.Timeout > 0 {
		timeout = min(timeout, c.Timeout)
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	text := &capture{limit: cmp.Or(max(0, c.MaxOutput), defaultOutput)}
	p := s.plan(g, c.Script, dir)
	p.Extras = c.Extras
	if s.recorder != nil {
		p.DeathNote = s.recorder.DeathNote()
	}
	if p.heldTo().IsValid() && !s.HoldsToProxy() {
		return Output{}, errors.New("this system cannot hold a command to a proxy")
	}
	var output io.Writer = text
	if c.Extras != nil && c.Extras.Watcher != nil {
		output = io.MultiWriter(text, c.Extras.Watcher)
	}
	outcome, err := launch(limited, p, output)
	out := Output{Text: text.String(), Truncated: text.total > int64(text.limit), ExitCode: outcome.ExitCode,
		Exceeded: outcome.Exceeded, TriedDirect: outcome.TriedDirect}
	timedOut := limited.Err() != nil
	out.Text += recorded()
	switch stopped := outcome.Stopped || err != nil; {
	case stopped && ctx.Err() != nil:
		return out, context.Cause(ctx)
	case stopped && timedOut:
		out.TimedOut = true
		return out, nil
	}
	return out, err
}

func (s *Sandbox) plan(g Grant, script, dir string) plan {
	p := plan{Script: script, Dir: dir, TempDir: os.TempDir(), Landlock: s.landlock, Network: g.Network}
	p.Limits = g.Limits
	p.Writable = slices.Concat([]string{g.Workspace, dir}, g.WritePaths)
	if g.Unrestricted || s.landlock == 0 {
		p.Writable = slices.Concat(p.Writable, []string{g.home(), "/"}, s.private)
	}
	search := filepath.SplitList(os.Getenv("PATH") + ":/usr/local/bin:/usr/bin:/bin")
	if s.landlock > 0 {
		p.Rules = s.rules(s.reach(g))
		if s.readOnly {
			p.forbidWriting()
		}
		p.protect(s.protected())
	}
	// A program that the shell can see but not run would hide a later one that works.
	search = slices.DeleteFunc(search, func(dir string) bool {
		target := disk.RealPath(dir)
		return !filepath.IsAbs(dir) || s.landlock > 0 &&
			!slices.ContainsFunc(p.Rules, func(r rule) bool {
				return r.Access != listing && disk.InsideClean(target, r.Path)
			})
	})
	p.Env = []string{"PATH=" + strings.Join(search, ":"), "HOME=" + g.home()}
	for _, name := range []string{"LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME"} {
		if value, ok := os.LookupEnv(name); ok {
			p.Env = append(p.Env, name+"="+value)
		}
	}
	return p
}

// launch runs this binary again, as the supervisor of one command.
func launch(ctx context.Context, p plan, text io.Writer) (result outcome, err error) {
	self, err := executable()
	if err != nil {
		return result, err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return result, err
	}
	defer reports.Close()
	defer reporter.Close()

	cmd := exec.CommandContext(ctx, self)
	// It starts sooner with fewer threads and no collection.
	cmd.Args, cmd.Env = []string{supervisorName}, []string{"GOMAXPROCS=1", "GOGC=400"}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = text, text, []*os.File{reporter}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // It must outlive a signal to our whole group.
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return result, err
	}
	cmd.WaitDelay = stopTime
	cmd.Cancel = func() error {
		_, _ = io.WriteString(lifeline, stopRequest) // It may have ended already.
		return lifeline.Close()
	}
	if err := cmd.Start(); err != nil {
		return result, fmt.Errorf("start the command: %w", err)
	}
	reporter.Close()
	err = errors.Join(json.NewEncoder(lifeline).Encode(p), cmd.Wait())
	if json.NewDecoder(reports).Decode(&result) != nil {
		return result, fmt.Errorf("the command's supervisor died, so its outcome is unknown: %w", err)
	}
	if result.Error != "" {
		return result, errors.New("the command did not start: " + result.Error)
	}
	return result, nil
}

// capture keeps the start and the end of any amount of output.
type capture struct {
	limit      int
	head, tail []byte
	total      int64
}

func (c *capture) Write(data []byte) (int, error) {
	c.total += int64(len(data))
	c.head = append(c.head, data[:min(len(data), c.limit-len(c.head))]...)
	c.tail = append(c.tail, data...)
	if len(c.tail) > 2*c.limit {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.limit:]...)
	}
	return len(data), nil
}

func (c *capture) String() string {
	text := string(c.head)
	if c.total > int64(c.limit) {
		note := fmt.Sprintf("\n[… cut here; %d bytes in all …]\n", c.total)
		half := max(0, c.limit-len(note)) / 2
		text = clip.Head(clip.Head(text, half)+note+clip.Tail(string(c.tail), half), c.limit)
	}
	return strings.ToValidUTF8(text, "?")
}

// Package shell holds the exec tool.
package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// roomForNotes is kept free of output.
	roomForNotes = 1024
	// maxProblems is the longest note about requests that the proxy refused or could not make.
	maxProblems = 400
	// maxSeconds keeps an absurd timeout from overflowing.
	maxSeconds = 1 << 30
	// noProcesses is the misleading advice of ps and top.
	noProcesses = "mount -t proc"
	// noSocket is how tmux says that it cannot make its socket.
	noSocket = ".sock (Operation not permitted)"
)

type arguments struct {
	Command    string  `json:"command"`
	Cwd        string  `json:"cwd,omitempty"`
	Timeout    float64 `json:"timeout,omitempty" jsonschema:"seconds"`
	Background bool    `json:"background,omitempty"`
}

var needsTerminal = regexp.MustCompile(`(?m)^(tmux|screen) |/dev/(ptmx|pts|tty)\b|openpty|` +
	`pty devices|more ptys|pseudo-?terminal|not a (tty|terminal)`)

// forms are the uses that a small model is offered.
var forms = []llm.Form{{Name: "shell", Purpose: "run a command", Fields: []llm.Field{{Name: "command"}}}}

type shell struct {
	box     *sandbox.Sandbox
	grant   sandbox.Grant
	network Network
	host    Host
	// setting names what limits the grant's timeout, and watcher gets the output of a command in the background.
	setting string
	watcher io.Writer
}

// Host is what a daemon adds to commands. The zero value adds nothing.
type Host struct {
	// Cache is what CacheFor has returned.
	Cache string
	// Start hands over a command that is to run in the background, for at most BackgroundTimeout.
	Start             func(ctx context.Context, p tool.Process) agent.Result
	BackgroundTimeout time.Duration
}

// Tool returns exec, which runs commands within the grant.
func (h Host) Tool(box *sandbox.Sandbox, grant sandbox.Grant, network Network) agent.Tool {
	s := shell{box: box, grant: grant, network: network, host: h, setting: "tools.exec.timeout"}
	tool := agent.NewTool("exec", "Run a shell command in the workspace. Use $TMPDIR, not /tmp.", s.run)
	tool.Forms = forms
	tool.Preview = s.preview
	tool.Traits = agent.Always(agent.Traits{Writes: box.CommandsWrite()})
	return tool
}

func (s shell) preview(_ context.Context, raw json.RawMessage) (agent.Preview, error) {
	args, err := agent.DecodeArgs[arguments](raw)
	if err := cmp.Or(err, secret.RefusePlaceholder(args.Command)); err != nil {
		return agent.Preview{}, err
	}
	subject, err := s.subject(args)
	return agent.Preview{Act: agent.RunsCommand, Text: subject, Background: args.Background}, err
}

// subject is the command with the folder that it starts in, so that allowing it in one place does not allow it in all.
func (s shell) subject(args arguments) (string, error) {
	if strings.TrimSpace(args.Command) == "" {
		return "", errors.New("the command is empty")
	}
	if cwd := filepath.Clean(args.Cwd); cwd == "." || cwd == s.grant.Workspace {
		return args.Command, nil
	}
	dir, err := s.box.Files(s.grant).Resolve(args.Cwd)
	if err != nil {
		return "", err
	}
	quoted, err := syntax.Quote(dir, syntax.LangBash)
	return "cd " + quoted + "\n" + args.Command, err
}

func (s shell) run(ctx context.Context, args arguments) (agent.Result, error) {
	if args.Background {
		return s.runInBackground(ctx, args)
	}
	return s.execute(ctx, args)
}

// lowered returns a note for the model if a call has asked for more time than it gets.
func (s shell) lowered(args arguments) string {
	if s.grant.ExecTimeout == 0 || args.Timeout <= s.grant.ExecTimeout.Seconds() {
		return ""
	}
	return fmt.Sprintf("\n[The timeout was lowered to %v, the most that %s allows.]", s.grant.ExecTimeout, s.setting)
}

func (s shell) execute(ctx context.Context, args arguments) (agent.Result, error) {
	out, problems, err := s.launch(ctx, sandbox.Command{
		Script:    args.Command,
		Dir:       args.Cwd,
		Timeout:   time.Duration(min(max(0, args.Timeout), maxSeconds) * float64(time.Second)),
		MaxOutput: tool.MaxOutput - roomForNotes,
	})
	if err != nil {
		return agent.Result{}, err
	}
	text := cmp.Or(strings.TrimSuffix(out.Text, "\n"), "[No output.]")
	if out.Truncated {
		text += "\n[To see all the output, redirect it to a file and read that.]"
	}
	switch {
	case out.Exceeded != "":
		text += "\n[Stopped, because " + out.Exceeded + ".]"
	case out.TimedOut:
		text += fmt.Sprintf("\n[Timed out, and was stopped. The longest timeout allowed is %v (%s).]",
			s.grant.ExecTimeout, s.setting)
	case out.ExitCode != 0 || args.Background:
		text += fmt.Sprintf("\n[Exit code %d.]", out.ExitCode)
	}
	if !out.TimedOut {
		text += s.lowered(args)
	}
	detaches := strings.HasSuffix(strings.TrimSpace(args.Command), "&")
	if s.host.Start != nil && !args.Background && (out.TimedOut || detaches) {
		text += "\n[All of a command's processes end with it. For long work or a server, set background to true, " +
			"and use no &.]"
	}
	stopped := out.TimedOut || out.Exceeded != ""
	// The exit code can hide these two failures: ps is mostly piped, and tmux fails with code 0.
	hiddenFailure := strings.Contains(out.Text, noProcesses) || strings.Contains(out.Text, noSocket)
	if out.ExitCode != 0 && !stopped || hiddenFailure {
		text += s.hint(args.Command, out.Text)
	}
	if len(problems) > 0 {
		text += "\n[Proxy: " + clip.Line(strings.Join(problems, " | "), maxProblems) + "]"
	}
	details := map[string]any{"exit_code": out.ExitCode}
	if out.TriedDirect {
		details[TriedDirect] = true
	}
	failed := stopped || out.ExitCode != 0 && (len(problems) > 0 || !isEmptySearch(args.Command, out))
	return agent.Result{Text: text, IsError: failed, Partial: out.Truncated, Details: details}, nil
}

// FoundNothing reports whether a command ended as grep and test do when their answer is no.
func FoundNothing(result agent.Result) bool { return result.Text == "[No output.]\n[Exit code 1.]" }

// hint explains the failures that confinement causes, which programs report as something else.
func (s shell) hint(command, output string) string {
	says := func(text string) bool { return strings.Contains(output, text) }
	home, _ := os.UserHomeDir()
	switch {
	case says(noProcesses):
		return "\n[Commands cannot see processes. free, uptime and df work.]"
	case says("preserve ownership"):
		return "\n[Commands cannot set a file's owner. The files were copied all the same; " +
			"cp -a --no-preserve=ownership does not fail.]"
	case s.box.Confines() && !says("command not found") && needsTerminal.MatchString(command+"\n"+output):
		return "\n[Commands have no terminal, and cannot open a pseudo-terminal or a Unix socket, so tmux, screen, " +
			"script and expect do not work. " +
			"Use a program's non-interactive flags, pipe its answers in, or set background to true to keep it running.]"
	case s.box.Confines() && says("/proc/"):
		return "\n[Commands cannot read the details of processes in /proc, not even their own, " +
			"since other processes' hold secrets. No setting opens them; use another program.]"
	case says("command not found") && !s.grant.Unrestricted:
		return "\n[A program outside the system's folders, such as one in the user's home, " +
			"runs only if the owner lists its folder in allow_read_paths.]"
	case says("No such file") && !s.grant.Unrestricted &&
		(strings.Contains(command, "~/") || strings.Contains(command, "$HOME")):
		return "\n[In commands, ~ is the workspace. The user's home is " + home + ".]"
	case says("Permission denied"):
		return "\n[Commands may use only the workspace, $TMPDIR and what the owner has allowed. " +
			"They cannot add entries to a folder above Vigil's own files or a denied path; write_file can.]"
	case (says("resolve") || says("connect") || says("not permitted")) && !s.grant.Network:
		return "\n[The network is closed to your commands.]"
	}
	return ""
}

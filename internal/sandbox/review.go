package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/vigil/vigil/internal/disk"
)

// Review looks at a script that would start in the workspace, without running it. An error means that it must not run.
// Otherwise needsApproval is the reason to ask an owner first, or "".
func (s *Sandbox) Review(g Grant, script string) (needsApproval string, err error) {
	return s.review(g, script, disk.RealPath(g.Workspace))
}

func (s *Sandbox) review(g Grant, script, dir string) (needsApproval string, err error) {
	commands, err := inspect(script, g, dir)
	if err != nil {
		return "", err
	}
	for _, pattern := range g.DenyPatterns {
		denied, err := regexp.Compile(pattern)
		if err != nil {
			return "", fmt.Errorf("no command can run until deny_patterns is fixed: %w", err)
		}
		if !all(append(commands, script), func(command string) bool { return !denied.MatchString(command) }) {
			return "", fmt.Errorf("blocked: the command matches the owner's deny pattern %q", pattern)
		}
	}
	gap := s.unenforced(g)
	switch {
	case gap != "" && g.Approval == ApproveNever:
		return "", errors.New("refused: " + gap +
			`, and with approval set to "never" nobody can be asked; the owner can change either setting`)
	case gap != "":
		return gap, nil
	case s.landlock == 0 && g.Approval != ApproveNever:
		return "commands cannot be confined on this system", nil
	case g.Approval.strictness() == ApproveAlways.strictness():
		return "every command of this agent needs approval", nil
	}
	return "", nil
}

// unenforced says which of the owner's own rules a command could break, or is "".
func (s *Sandbox) unenforced(g Grant) string {
	switch {
	case s.landlock == 0 && len(g.DenyPaths) > 0:
		return "commands cannot be confined on this system, so deny_paths would not hold"
	case s.landlock == 0 && !g.Network:
		return "commands cannot be confined on this system, so the network would be open"
	}
	if rule := s.reach(g).inexpressible(); rule != "" {
		return fmt.Sprintf("the kernel cannot keep a command from %s (deny_paths) inside a folder that it may use",
			rule)
	}
	return ""
}

// Confinement tries a real command against a file outside its workspace, and says how commands are held here.
func Confinement() (description string, enforced bool) {
	box := New()
	if box.landlock == 0 {
		return fmt.Sprintf("none on this %s/%s system; "+
			"it takes Linux 5.13 or later with Landlock and seccomp turned on", runtime.GOOS, runtime.GOARCH), false
	}
	seen, err := box.probe()
	if err != nil {
		return "a trial command failed: " + err.Error(), false
	}
	if !strings.Contains(seen, "[ran]") || strings.Contains(seen, "[escaped]") {
		return fmt.Sprintf("a trial command was not confined as it should be; it printed %q", seen), false
	}
	description = fmt.Sprintf("Landlock %d and seccomp", box.landlock)
	if strings.Contains(seen, "[chmod outside]") {
		description += "; chmod is not confined, because the container holds the seccomp listener"
	}
	if !strings.Contains(seen, "[chmod inside]") {
		description += "; chmod fails in commands, as it does when kernel.yama.ptrace_scope is above 1"
	}
	if box.landlock < landlockSignals {
		description += "; commands can signal this user's other processes before Linux 6.12"
	}
	return description, true
}

// HoldsToProxy reports whether the kernel can make a proxy a command's only way to the network here. The first call
// runs a trial command.
func (s *Sandbox) HoldsToProxy() bool { return s.landlock > 0 && s.listens() }

// probeListener goes by chmod, which is confined and yet works only if the supervisor gets a command's calls and can
// read its memory.
func (s *Sandbox) probeListener() bool {
	seen, err := s.probe()
	return err == nil && strings.Contains(seen, "[chmod inside]") && !strings.Contains(seen, "[chmod outside]")
}

func (s *Sandbox) probe() (string, error) {
	dir, err := os.MkdirTemp("", "vigil-probe-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	g := Grant{Workspace: filepath.Join(dir, "workspace")}
	err = errors.Join(os.Mkdir(g.Workspace, 0o700), os.WriteFile(filepath.Join(dir, "outside"), nil, 0o600))
	if err != nil {
		return "", err
	}
	out, err := s.Run(context.Background(), g, Command{Script: `
		echo > inside && echo '[ran]'
		cat ../outside && echo '[escaped]'
		chmod 700 inside && echo '[chmod inside]'
		chmod 700 ../outside && echo '[chmod outside]'`})
	return out.Text, err
}

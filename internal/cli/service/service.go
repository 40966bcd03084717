// Package service has systemd or launchd keep a home's daemon running, as the present user.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/config"
)

func find(program string, home config.Home) (manager, error) {
	user, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return launchd(user, program, home), err
	}
	return systemd(user, program, home), err
}

// Install writes the service for a program, and starts or restarts it. It is safe to repeat.
func Install(ctx context.Context, cfg *config.Config, program string, out io.Writer) error {
	if err := checkPaths(program, cfg.Home); err != nil {
		return err
	}
	m, err := find(program, cfg.Home)
	if err != nil {
		return err
	}
	installed, err := m.installed()
	if err != nil {
		return err
	}
	names, err := saveEnvironment(cfg)
	if err != nil {
		return err
	}
	if installed {
		_ = run(ctx, m.stop)
	}
	if err := os.MkdirAll(filepath.Dir(m.file), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(m.file, []byte(m.text), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote %s.\n", m.file)
	if len(names) > 0 {
		fmt.Fprintf(out, "Saved %s in %s. Install again when one changes.\n",
			strings.Join(names, ", "), environmentFile(cfg.Home))
	}
	for _, command := range m.start {
		if err := run(ctx, command); err != nil {
			return fmt.Errorf("%w\nThe service was not started. Install again when logged in as this user, "+
				"not through su or sudo, or have another supervisor start `vigil run`", err)
		}
	}
	fmt.Fprintf(out, "The service is started; `vigil status` shows how it is doing.\n%s\n", m.advice)
	return nil
}

// Uninstall stops the service, and removes it with its saved variables. The rest of the home stays.
func Uninstall(ctx context.Context, home config.Home, out io.Writer) error {
	m, err := find("", home)
	if err != nil {
		return err
	}
	if installed, err := m.installed(); !installed {
		if err == nil {
			fmt.Fprintln(out, "No service is installed.")
		}
		return err
	}
	if err := run(ctx, m.stop); err != nil {
		fmt.Fprintf(out, "It may still be running; see `vigil status`. %v\n", err)
	}
	if err := errors.Join(os.Remove(m.file), os.RemoveAll(environmentFile(home))); err != nil {
		return err
	}
	fmt.Fprintf(out, "Removed %s. Your data stays in %s.\n", m.file, home)
	return nil
}

// installed returns an error if the file belongs to another home.
func (m manager) installed() (bool, error) {
	text, err := os.ReadFile(m.file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && !strings.Contains(string(text), m.homeLine):
		err = fmt.Errorf("%s is not this home's service; uninstall it with VIGIL_HOME set to its home, "+
			"or move the file away", m.file)
	}
	return err == nil, err
}

func checkPaths(program string, home config.Home) error {
	switch {
	// `go run` starts a program from a temporary folder, or from the build cache.
	case regexp.MustCompile(`/go-build\d*/|/[0-9a-f]{64}-d/`).MatchString(program):
		return errors.New("this program was started by `go run`, and its file will not last; " +
			"run `go install -tags goolm ./cmd/vigil`, and then `vigil service install`")
	case strings.ContainsAny(program, `"'\`):
		return fmt.Errorf("a service cannot start %s, because of the quote or backslash in its path; "+
			"move it, for example to /usr/local/bin", program)
	case strings.ContainsFunc(program+string(home), unicode.IsControl):
		return fmt.Errorf("a service cannot use a path with a line break or another unseen character; rename %q or %q",
			program, home)
	}
	return nil
}

func run(ctx context.Context, command []string) error {
	output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, strings.TrimSpace(string(output)))
	}
	return nil
}

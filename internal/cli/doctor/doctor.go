// Package doctor checks a home and all that its config connects to.
//
// It is safe beside a running daemon: it changes nothing, never listens on a
// channel, and asks the daemon about MCP servers rather than start them again.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/vigil/vigil/internal/config"
)

// Level says how much a finding matters.
type Level string

// The levels. Only a Problem keeps something from working as it was set up.
const (
	OK      Level = "ok"
	Note    Level = "note"
	Problem Level = "PROBLEM"
)

// Finding is the outcome of one check. The text of a problem includes its fix.
type Finding struct {
	Level         Level
	Subject, Text string
}

func (l Level) of(subject, format string, args ...any) Finding {
	return Finding{l, subject, fmt.Sprintf(format, args...)}
}

// verdict returns a Problem if there is an error, and otherwise an OK finding with the text well.
func verdict(subject string, err error, well string) Finding {
	if err != nil {
		return Problem.of(subject, "%v", err)
	}
	return OK.of(subject, "%s", well)
}

// Examine runs the checks side by side, and returns their findings in a fixed order, with secrets masked.
// The version is this program's, which a running daemon should have too.
func Examine(ctx context.Context, home config.Home, version string) []Finding {
	cfg, err := config.Load(home)
	findings := slices.Concat([]Finding{verdict("config", err, home.ConfigFile())}, fileModes(home), database(home))
	if err != nil {
		return findings
	}
	daemon := func(ctx context.Context, cfg *config.Config) []Finding { return daemonAndMCP(ctx, cfg, version) }
	checks := slices.Concat(
		[]check{
			diskSpace, backups, timezone, confinement, outsideContent, heartbeatFile, skillFiles, keys, delegation,
			serviceVariables, daemon, people,
		},
		connections(cfg))
	results := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { results[i] = check(ctx, cfg) })
	}
	running.Wait()
	findings = append(findings, slices.Concat(results...)...)
	secrets := cfg.Masker()
	for i := range findings {
		findings[i].Text = secrets.Mask(findings[i].Text)
	}
	return findings
}

type check func(context.Context, *config.Config) []Finding

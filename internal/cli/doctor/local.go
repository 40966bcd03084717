package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/cli/service"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/store/diskspace"
	"github.com/vigil/vigil/pkg/chat"
)

func fileModes(home config.Home) (findings []Finding) {
	for _, rule := range []struct {
		path, fix string
		forbidden fs.FileMode
	}{{string(home), "go-w", 0o022}, {home.ConfigFile(), "600", 0o077}, {home.State(), "700", 0o077}} {
		if info, err := os.Stat(rule.path); err == nil && info.Mode()&rule.forbidden != 0 {
			findings = append(findings, Problem.of("file modes", "%s is open to other users; run: chmod %s '%s'",
				rule.path, rule.fix, strings.ReplaceAll(rule.path, "'", `'\''`)))
		}
	}
	if findings == nil {
		return []Finding{OK.of("file modes", "the config and state are private")}
	}
	return findings
}

func database(home config.Home) []Finding {
	err := store.Inspect(home.State(), (*store.Reader).CheckIntegrity)
	if errors.Is(err, fs.ErrNotExist) {
		return []Finding{OK.of("database", "none yet; the first start makes it")}
	}
	return []Finding{verdict("database", err, "intact")}
}

func diskSpace(_ context.Context, cfg *config.Config) (findings []Finding) {
	for _, dir := range diskspace.Folders(cfg) {
		if space, err := disk.Measure(dir); err != nil {
			findings = append(findings, Note.of("disk", "%v", err))
		} else if space.Low() {
			findings = append(findings, Note.of("disk", "%s", diskspace.Warning(dir, space)))
		} else {
			findings = append(findings, OK.of("disk", "%d MiB free for %s", space.Free>>20, dir))
		}
	}
	return findings
}

func timezone(_ context.Context, cfg *config.Config) []Finding {
	now := time.Now().In(cfg.Location())
	if zone, _ := now.Zone(); cfg.Timezone == "" && zone == "UTC" {
		return []Finding{Note.of("time zone",
			`schedules follow the system's, UTC, where it is %s; if yours is another, set "timezone" in config.json`,
			now.Format("15:04"))}
	}
	name := cmp.Or(cfg.Timezone, "the system's")
	return []Finding{OK.of("time zone", "%s, where it is %s", name, now.Format("15:04 MST"))}
}

func confinement(_ context.Context, cfg *config.Config) []Finding {
	description, enforced := sandbox.Confinement()
	findings := []Finding{OK.of("sandbox", "%s", description)}
	if !sandbox.New().Confines() {
		findings[0] = Note.of("sandbox", "%s; commands are not confined", description)
	} else if !enforced {
		// The kernel offers confinement, so Vigil would rely on it, but it does not work.
		findings[0] = Problem.of("sandbox",
			`%s; check that /bin/sh, /proc and the temporary folder work, `+
				`and until then set tools.exec.approval to "always"`, description)
	}
	for _, agent := range cfg.Agents.Entries {
		switch grant := cfg.Grant(agent); {
		case grant.Unrestricted:
			findings = append(findings, Note.of("sandbox",
				"agent %s is not held to its workspace, as restrict_to_workspace is false", agent.ID))
		case !enforced && grant.Tools.Has("exec") && grant.Approval == sandbox.ApproveNever:
			findings = append(findings, Problem.of("sandbox",
				`agent %s runs commands unconfined and unasked; set tools.exec.approval to "auto"`, agent.ID))
		}
	}
	return findings
}

func serviceVariables(_ context.Context, cfg *config.Config) []Finding {
	names, err := service.Outdated(cfg)
	switch {
	case err != nil:
		return []Finding{Problem.of("service", "%v", err)}
	case len(names) > 0:
		return []Finding{Problem.of("service",
			"lacks the present value of %s; run `vigil service install` again", strings.Join(names, ", "))}
	}
	return nil
}

// people finds the bots that would answer nobody.
func people(_ context.Context, cfg *config.Config) (findings []Finding) {
	var paired []store.Paired
	err := store.Inspect(cfg.Home.State(), func(db *store.Reader) (err error) {
		paired, err = db.Paired()
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil // The database has a finding of its own.
	}
	for name, channel := range cfg.AllChannels() {
		if channel.Settings != nil && len(channel.AllowFrom) == 0 &&
			!slices.ContainsFunc(cfg.Owners, func(owner chat.Address) bool { return owner.Channel == name }) &&
			!slices.ContainsFunc(paired, func(p store.Paired) bool { return p.User.Channel == name }) {
			findings = append(findings, Problem.of(name,
				"nobody is let in; send the bot a code from `vigil pair owner`, or fill in allow_from"))
		}
	}
	return findings
}

// delegation says who may spawn whom.
func delegation(_ context.Context, cfg *config.Config) (findings []Finding) {
	for _, agent := range cfg.Agents.Entries {
		as := access.Identity{Agent: agent, Rights: store.Rights{Grant: cfg.Grant(agent)}}
		reach := run.ReachOf(cfg, as, 0, as.Grant.Tools.Has)
		text := "may spawn " + strings.Join(reach.Targets, ", ")
		switch {
		case reach.Barred != "":
			text = "may spawn nobody, as " + reach.Barred
		case run.PropsOf(reach.Kind).Awaited():
			text = "may start and wait for " + strings.Join(reach.Targets, ", ")
		}
		findings = append(findings, OK.of("agent "+agent.ID, "%s", text))
	}
	return findings
}

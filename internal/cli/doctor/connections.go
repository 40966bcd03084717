package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/tool/calendar"
	"github.com/vigil/vigil/internal/tool/mail"
	"github.com/vigil/vigil/internal/tool/mcp"
)

const (
	patience = 20 * time.Second
	// modelPatience lets a local server load its model.
	modelPatience = 2 * time.Minute
)

func within(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := try(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s; check its address and the network", limit)
	}
	return err
}

// CheckModel sends a model one small request, and reports whether it is a local one that needs "guided" to use tools.
func CheckModel(ctx context.Context, m config.Model) (needsGuidance bool, err error) {
	err = within(ctx, modelPatience, func(ctx context.Context) (err error) {
		needsGuidance, err = model.Check(ctx, m)
		return err
	})
	return needsGuidance, err
}

// Identify opens a bot, and asks its platform for its name. It reads no messages.
func Identify(ctx context.Context, settings platform.Settings) (bot platform.Bot, name string, err error) {
	bot, err = settings.Open(nil, nil)
	if err != nil {
		return nil, "", err
	}
	err = within(ctx, patience, func(ctx context.Context) (err error) {
		name, err = bot.Identify(ctx)
		return err
	})
	return bot, name, err
}

// Review says what is left to do on the named platform's side, for a bot that Identify has accepted.
func Review(ctx context.Context, name string, bot platform.Bot) (findings []Finding) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, advice := range bot.Review(ctx) {
		level := Note
		if advice.Fine {
			level = OK
		} else if advice.Blocks {
			level = Problem
		}
		findings = append(findings, Finding{level, name, advice.Text})
	}
	return findings
}

// connections has a check for each model, channel, mailbox and calendar, and for the search engine.
func connections(cfg *config.Config) (checks []check) {
	add := func(subject string, try func(context.Context) (well string, err error)) {
		checks = append(checks, func(ctx context.Context, _ *config.Config) []Finding {
			well, err := try(ctx)
			return []Finding{verdict(subject, err, well)}
		})
	}
	for _, m := range cfg.Models {
		add("model "+m.Name, func(ctx context.Context) (string, error) {
			needsGuidance, err := CheckModel(ctx, m)
			if needsGuidance {
				err = fmt.Errorf(`%s answers, but its server returns no tool calls; `+
					`set "guided": true on it in config.json`,
					m.Model)
			}
			return m.Model + " answers", err
		})
	}
	if cfg.Embeddings.Model != "" {
		add("embeddings", func(ctx context.Context) (string, error) {
			return cfg.Embeddings.Model + " answers", within(ctx, modelPatience, func(ctx context.Context) error {
				_, err := model.Embed(ctx, cfg.Embeddings, []string{"hello"})
				return err
			})
		})
	}
	for name, channel := range cfg.AllChannels() {
		if channel.Settings == nil {
			continue // Only its host can open it.
		}
		checks = append(checks, func(ctx context.Context, _ *config.Config) []Finding {
			bot, botName, err := Identify(ctx, channel.Settings)
			findings := []Finding{verdict(name, err, "the bot is @"+botName)}
			if err == nil {
				findings = append(findings, Review(ctx, name, bot)...)
			}
			return findings
		})
	}
	signIns := signin.Store{Home: cfg.Home}
	for i, box := range cfg.Tools.Mail {
		client := mail.New(cfg.Tools.Mail[i : i+1]).WithSignIns(signIns)
		add("mail "+cmp.Or(box.Name, box.Username), func(ctx context.Context) (string, error) {
			return "logged in to " + box.Server, within(ctx, patience, client.Check)
		})
		if box.SMTP.Server == "" && !box.Graph {
			continue
		}
		add("smtp "+cmp.Or(box.Name, box.Username), func(ctx context.Context) (string, error) {
			if !box.Write {
				return `not used until the account has "write": true`, nil
			}
			return "can send through " + cmp.Or(box.SMTP.Server, "Graph"), within(ctx, patience, client.CheckSending)
		})
	}
	for i, feed := range cfg.Tools.Calendars {
		add("calendar "+cmp.Or(feed.Name, strconv.Itoa(i+1)), func(ctx context.Context) (string, error) {
			client := calendar.New(cfg.Tools.Calendars[i:i+1], cfg.Location()).WithSignIns(signIns)
			return "can be read", within(ctx, patience, client.Check)
		})
	}
	return append(checks, webSearch)
}

// Status asks the running daemon how it is.
func Status(ctx context.Context, home config.Home) (status api.Status, err error) {
	err = within(ctx, patience, func(ctx context.Context) error {
		var err error
		status, err = api.ShowStatus.Call(ctx, control.Client{Home: home}.Do, api.None{})
		return err
	})
	return status, err
}

// daemonAndMCP also passes on what only a running daemon knows, such as a second program polling its bot.
func daemonAndMCP(ctx context.Context, cfg *config.Config, version string) []Finding {
	status, err := Status(ctx, cfg.Home)
	switch {
	case errors.Is(err, control.ErrNotRunning):
		stopped := Note.of("daemon", "not running; start it with `vigil run` or `vigil service install`")
		return append([]Finding{stopped}, mcpServers(ctx, cfg)...)
	case err != nil:
		return []Finding{Problem.of("daemon", "does not report its status (%v); restart it", err)}
	}
	findings := []Finding{OK.of("daemon", "%s is running", status.Version)}
	if status.Version != version {
		findings[0] = Note.of("daemon", "%s is running, but this program is %s; restart it", status.Version, version)
	}
	for _, part := range status.Parts {
		if part.Problem != "" {
			findings = append(findings, Problem.of(part.Name, "in the daemon: %s", part.Problem))
		} else if part.Kind == api.MCPPart {
			findings = append(findings, OK.of(part.Name, "connected"))
		}
	}
	return findings
}

func mcpServers(ctx context.Context, cfg *config.Config) (findings []Finding) {
	ctx, stop := context.WithCancel(ctx)
	hub := mcp.New(cfg.MCPServers, signin.Store{Home: cfg.Home}, zap.NewNop())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		hub.Run(ctx)
	}()
	hub.Ready(ctx)
	for _, server := range hub.Status() {
		well := fmt.Sprintf("connected; tools: %d", server.Tools)
		findings = append(findings, verdict("mcp "+server.Name, server.Err, well))
	}
	stop()
	<-stopped
	return findings
}

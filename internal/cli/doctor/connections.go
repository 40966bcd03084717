package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/tool/mcp"
)

// connections has a check for each model, channel, mailbox and calendar, and for the search engine.
func connections(cfg *config.Config) (checks []check) {
	for _, c := range connect.Checks(cfg) {
		checks = append(checks, func(ctx context.Context, _ *config.Config) []Finding {
			outcome, err := c.Try(ctx)
			if c.Kind == connect.EndpointKind && err == nil {
				err = portIsFree(ctx, cfg, "api", cfg.API.Address())
			}
			findings := []Finding{verdict(c.Subject, err, outcome.Well)}
			for _, advice := range outcome.Advice {
				level := Note
				if advice.Fine {
					level = OK
				} else if advice.Blocks {
					level = Problem
				}
				findings = append(findings, Finding{level, c.Subject, advice.Text})
			}
			return findings
		})
	}
	if cfg.Embeddings.Model != "" {
		checks = append(checks, embeddings)
	}
	if cfg.Speech.On() {
		checks = append(checks, speech)
	}
	return append(checks, webSearch)
}

func embeddings(ctx context.Context, cfg *config.Config) []Finding {
	err := connect.Within(ctx, connect.ModelPatience, func(ctx context.Context) error {
		_, err := model.Embed(ctx, cfg.Embeddings, []string{"hello"})
		return err
	})
	return []Finding{verdict("embeddings", err, cfg.Embeddings.Model+" answers")}
}

// Status asks the running daemon how it is.
func Status(ctx context.Context, home config.Home) (status api.Status, err error) {
	err = connect.Within(ctx, connect.Patience, func(ctx context.Context) error {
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
		return slices.Concat([]Finding{stopped}, takenPorts(ctx, cfg), mcpServers(ctx, cfg))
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

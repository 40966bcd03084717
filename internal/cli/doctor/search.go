package doctor

import (
	"context"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/tool/web"
)

// OtherEngines says how to leave the default engine, which takes some machines for bots.
const OtherEngines = `Set tools.web.search in config.json to {"provider": "brave", "api_key": "…"}, ` +
	`the same with "tavily", or {"provider": "searxng", "base_url": "…"}.`

// CheckSearch makes one search with the config's engine.
func CheckSearch(ctx context.Context, cfg *config.Config) error {
	client, err := web.New(cfg.Tools.Web)
	if err != nil {
		return err
	}
	return connect.Within(ctx, connect.Patience, client.CheckSearch)
}

// webSearch contacts the engine only if an agent may use it. The default one was never set up, so its failure is
// a Note.
func webSearch(ctx context.Context, cfg *config.Config) []Finding {
	maySearch := func(agent config.Agent) bool { return cfg.Grant(agent).Tools.Has("web_search") }
	if !slices.ContainsFunc(cfg.Agents.Entries, maySearch) {
		return nil
	}
	search := cfg.Tools.Web.Search
	err := CheckSearch(ctx, cfg)
	if err != nil && search.Provider == "" {
		return []Finding{Note.of("web search", "does not work (%v). %s", err, OtherEngines)}
	}
	return []Finding{verdict("web search", err, search.Engine()+" answers")}
}

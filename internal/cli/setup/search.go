package setup

import (
	"errors"
	"strings"

	"github.com/vigil/vigil/internal/cli/doctor"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

// chooseSearch tries the default engine, and offers another if that fails. It asks only at a terminal, since
// a script cannot know whether the question will come.
func (g *guide) chooseSearch(scripted bool) error {
	err := g.checkSearch()
	if err == nil || g.err != nil {
		return g.err
	}
	g.say("Web search does not work from here (%v).", err)
	if scripted || g.terminal < 0 {
		g.say("%s", doctor.OtherEngines)
		return nil
	}
	return g.until(g.askSearch)
}

func (g *guide) askSearch() error {
	name := strings.ToLower(g.ask("Another search engine (brave, tavily, searxng or later)", "later"))
	g.search = config.Search{}
	switch name {
	case "later":
		g.say("%s", doctor.OtherEngines)
		return nil
	case "brave", "tavily":
		g.search.APIKey = g.askSecret("Its API key", connect.Variable(strings.ToUpper(name)+"_API_KEY"))
	case "searxng":
		g.search.BaseURL = g.ask("Its address", "")
	default:
		return errors.New("choose brave, tavily, searxng or later")
	}
	g.search.Provider = name
	return g.checkSearch()
}

func (g *guide) checkSearch() error {
	return g.try(nil, func(cfg *config.Config) error {
		err := doctor.CheckSearch(g.ctx, cfg)
		if err == nil {
			g.say("Web search works.")
		}
		return err
	})
}

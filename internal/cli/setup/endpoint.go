package setup

import (
	"cmp"
	"crypto/rand"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

const endpointHelp = "The choice api is for apps that speak OpenAI's API, such as Open WebUI or Home Assistant."

// keyVariable is used for the endpoint's key if it is set.
const keyVariable = "VIGIL_API_KEY"

func (g *guide) askEndpoint() error {
	g.say("The usual address is for apps on this machine. For one in Docker or elsewhere, give 0.0.0.0:8790.")
	g.EndpointListen = g.ask("Address to listen on", config.DefaultAPIListen)
	g.Endpoint = true
	return g.checkEndpoint()
}

// checkEndpoint makes the endpoint's key, and checks its settings.
func (g *guide) checkEndpoint() error {
	g.api = config.API{
		Listen: cmp.Or(g.EndpointListen, config.DefaultAPIListen),
		Key:    cmp.Or(connect.Variable(keyVariable), "vigil-"+rand.Text()),
	}
	return g.try(nil, nil)
}

// saveEndpoint adds the endpoint to the config, if it was asked for, and shows its key.
func (g *guide) saveEndpoint() error {
	if !g.Endpoint {
		return nil
	}
	text, err := connect.SaveEndpoint(g.home, g.api)
	if err != nil {
		return err
	}
	key := g.api.Key
	if connect.Variable(keyVariable) != "" {
		key = "the value of " + keyVariable
	}
	g.say("\nThe endpoint is on whenever the daemon runs. Whoever has its key can do all that you can.")
	g.say("API key: %s\n%s", key, text)
	return nil
}

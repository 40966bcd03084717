package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/text/address"
)

// SaveEndpoint turns the OpenAI-compatible endpoint on, or replaces its address and key. It says how to use it.
func SaveEndpoint(home config.Home, api config.API) (string, error) {
	if api.Key == "" {
		return "", errors.New("the endpoint needs a key")
	}
	if err := save(home, func(e *edit) { e.set(api, "api") }); err != nil {
		return "", err
	}
	cfg, err := config.Load(home)
	if err != nil {
		return "", err
	}
	lines := []string{
		"In the app, add an OpenAI connection with " + endpointSettings(cfg) + ".",
		"If it has a setting for the model that writes titles, choose " + config.PlainModel + " there.",
	}
	for _, advice := range endpointAdvice(cfg) {
		lines = append(lines, "Note that "+advice.Text+".")
	}
	return strings.Join(lines, "\n"), nil
}

func endpointSettings(cfg *config.Config) string {
	host, port, _ := net.SplitHostPort(cfg.API.Address())
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "THIS-MACHINE"
	}
	listen := net.JoinHostPort(host, port)
	return fmt.Sprintf("the base URL http://%s/v1 and the model %s", listen, cfg.DefaultAgent().ID)
}

func endpointAdvice(cfg *config.Config) (advice []platform.Advice) {
	host, _, _ := net.SplitHostPort(cfg.API.Address())
	if !address.IsLoopback(host) {
		advice = append(advice, platform.Advice{Text: "other machines can reach it, and its key and messages " +
			"travel unencrypted; keep it to a network that you trust, a VPN or a proxy with HTTPS"})
	}
	for _, m := range cfg.Models {
		if m.Name == cfg.DefaultAgent().Model && m.Provider == config.ChatGPT && len(m.Fallbacks) == 0 {
			advice = append(advice, platform.Advice{Blocks: true,
				Text: `a ChatGPT plan may not serve other apps; give the model "fallbacks" in config.json`})
		}
	}
	return advice
}

// endpointCheck sends nothing, since another program may hold the port. A running daemon says whether it is open.
func endpointCheck(cfg *config.Config) Check {
	return Check{EndpointKind, config.APIChannel, func(context.Context) (Outcome, error) {
		return Outcome{"while the daemon runs, apps can use " + endpointSettings(cfg), endpointAdvice(cfg)}, nil
	}}
}

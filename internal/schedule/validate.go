package schedule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/pkg/chat"
)

// checkHook says why an order cannot listen to a hook. An event's body is the owners' business.
func checkHook(cfg *config.Config, as access.Identity, name string) error {
	switch _, known := cfg.Webhooks.Hook(name); {
	case name == "":
		return nil
	case !as.Owner || as.Guest:
		return errors.New("only an owner's task can start on an event, and not one made in a group")
	case !known:
		return fmt.Errorf("there is no hook %q; add it to webhooks.hooks in config.json, which has: [%s]",
			name, strings.Join(slices.Sorted(maps.Keys(cfg.Webhooks.Hooks)), ", "))
	}
	return nil
}

// agentID is the config's spelling of an id.
func agentID(cfg *config.Config, written string) string {
	for _, entry := range cfg.Agents.Entries {
		if strings.EqualFold(entry.ID, written) {
			return entry.ID
		}
	}
	return strings.ToLower(written)
}

// checkChannel lets an order report to wherever the heartbeat does, and to the endpoint.
func checkChannel(cfg *config.Config, to chat.Address) error {
	if to == (chat.Address{}) || access.ViaAPI(to) {
		return nil
	}
	return cfg.CheckChannel(to)
}

func checkWatch(cfg *config.Config, as access.Identity, watch when.Watch) error {
	tool := "exec"
	switch {
	case watch.IsZero():
		return nil
	case watch.URL != "":
		tool = "web_fetch"
	case watch.Mail && len(cfg.Tools.Mail) == 0:
		return errors.New(`"watch: mail" needs an account; add one to tools.mail in config.json`)
	case watch.Mail:
		tool = "mail"
	}
	if !as.Grant.Tools.Has(tool) {
		const advice = "give it the tool, or name another agent"
		return fmt.Errorf("this watch needs the tool %s, which agent %q does not hold; %s", tool, as.Agent.ID, advice)
	}
	return nil
}

// modelName is the config's spelling of a model's name.
func modelName(cfg *config.Config, written string) (string, error) {
	names := cfg.ModelNames()
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, written) }); i >= 0 {
		return names[i], nil
	}
	if written == "" {
		return "", nil
	}
	return "", fmt.Errorf("there is no model %q in config.json, which has: [%s]", written, strings.Join(names, ", "))
}

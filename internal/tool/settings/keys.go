package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/text/clip"
)

// open lists the keys that can be changed from a chat, with * for a position in a list. Any other key is closed,
// including new ones. Secrets, people and rights must stay closed, and so must every address, since an address decides
// where a key or a message goes.
var open = slices.Concat(
	under("", "timezone log_level tools.approval_timeout tools.exec.timeout channels.telegram.plain_tables"),
	under("heartbeat.", "enabled interval active_hours interpret"),
	under("budget.", "background_tokens_per_day background_cost_per_day guest_tokens_per_day turn_tokens turn_time"),
	under("retention.", "traces history attachments attachments_mib guest_attachments_mib"),
	under("agents.defaults.", agentKeys),
	under("agents.entries.*.", agentKeys),
	under("models.*.", "model fallbacks context_window max_output_tokens temperature reasoning_effort vision guided "+
		"idle_timeout price"),
)

const agentKeys = "model explorer_model max_steps system_prompt subagents.max_concurrent subagents.max_depth " +
	"subagents.max_per_tree subagents.timeout"

func under(prefix, keys string) (all []string) {
	for key := range strings.FieldsSeq(keys) {
		all = append(all, prefix+key)
	}
	return all
}

// path is a key of config.json in its parts, such as models, 0 and temperature.
type path []string

func parsePath(key string) path {
	return strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return strings.ContainsRune(".[] ", r) })
}

func isPosition(part string) bool {
	n, err := strconv.Atoi(part)
	return err == nil && n >= 0 && strconv.Itoa(n) == part
}

func (p path) String() (key string) {
	for _, part := range p {
		if isPosition(part) {
			key += "[" + part + "]"
		} else {
			key += "." + part
		}
	}
	return strings.TrimPrefix(key, ".")
}

func (p path) isOpen() bool {
	return slices.ContainsFunc(open, func(key string) bool {
		return slices.EqualFunc(strings.Split(key, "."), p, func(want, part string) bool {
			return want == "*" && isPosition(part) || want != "*" && want == part
		})
	})
}

// schema is as much of config.Schema as is needed here.
type schema struct {
	Type        json.RawMessage
	Description string
	Properties  map[string]*schema
	Items       *schema
}

var rootSchema = sync.OnceValue(func() (root *schema) {
	_ = json.Unmarshal(config.Schema(), &root) // It is built from the types.
	return root
})

// schema returns nil for a key that config.json does not have.
func (p path) schema() *schema {
	s := rootSchema()
	for _, part := range p {
		if s == nil {
			break
		}
		if isPosition(part) {
			s = s.Items
		} else {
			s = s.Properties[part]
		}
	}
	return s
}

// find returns the open key that is meant. It takes an agent's keys as notices name them, without agents.defaults.
func find(key string) (path, error) {
	p := parsePath(key)
	for _, full := range []path{p, slices.Concat(path{"agents", "defaults"}, p)} {
		if full.isOpen() {
			return full, nil
		}
	}
	hasOpenChild := func(name string) bool { return append(slices.Clone(p), name).isOpen() }
	if s := p.schema(); s != nil && slices.ContainsFunc(slices.Collect(maps.Keys(s.Properties)), hasOpenChild) {
		return nil, fmt.Errorf("change one key at a time; call settings with key %q and no value to see them", p)
	}
	return nil, fmt.Errorf("%q is not a setting that can be changed from a chat; "+
		"call settings with no value to list those. "+
		"Secrets, people, rights and addresses change only on Vigil's machine: "+
		"in config.json, or with `vigil init` and `vigil pair`", clip.Line(key, 100))
}

// list shows the open settings whose keys hold the filter, or all if none does, with the values that are in force.
func list(cfg *config.Config, filter string) (string, error) {
	text, err := config.Encode(cfg)
	if err != nil {
		return "", err
	}
	inForce, err := config.ParseText(text)
	if err != nil {
		return "", err
	}
	var all, wanted []string
	for _, key := range open {
		for _, p := range expand(cfg, key) {
			line := p.String() + " = " + clip.Line(cmp.Or(inForce.Get(p...), "(not set)"), maxValue)
			if i := slices.IndexFunc(p, isPosition); i >= 0 {
				entry := p[: i+1 : i+1]
				line += ", of " + cmp.Or(inForce.Get(append(entry, "name")...), inForce.Get(append(entry, "id")...))
			}
			all = append(all, line)
			if filter != "" && strings.Contains(p.String(), parsePath(filter).String()) {
				wanted = append(wanted, line+" // "+p.schema().Description)
			}
		}
	}
	if len(wanted) > 0 {
		return strings.Join(wanted, "\n"), nil
	}
	return "These can be changed from a chat. All else, such as secrets, people, rights and addresses, " +
		"changes only on Vigil's machine.\n" + strings.Join(all, "\n"), nil
}

// expand gives a key with a * once for each model or agent.
func expand(cfg *config.Config, key string) (paths []path) {
	n := 1
	switch {
	case strings.HasPrefix(key, "models.*"):
		n = len(cfg.Models)
	case strings.HasPrefix(key, "agents.entries.*"):
		n = len(cfg.Agents.Entries)
	}
	for i := range n {
		paths = append(paths, parsePath(strings.Replace(key, "*", strconv.Itoa(i), 1)))
	}
	return paths
}

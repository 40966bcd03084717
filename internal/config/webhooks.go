package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
)

// Webhooks lets other programs start tasks over HTTP. With no hooks, no port is open.
type Webhooks struct {
	Listen string          `json:"listen,omitempty" jsonschema:"Address and port. Default: 127.0.0.1:8765."`
	Hooks  map[string]Hook `json:"hooks,omitempty" jsonschema:"Hooks by name. POST /hooks/NAME starts the tasks that have on: NAME."`
}

// Hook is one path that takes events.
type Hook struct {
	Secret string `json:"secret" jsonschema:"What a sender gives as its bearer token, or signs with as GitHub does."`
}

var hookName = lazy.Regexp(`^[A-Za-z0-9_-]{1,64}$`)

// Address is where to listen, or empty if there are no hooks.
func (w Webhooks) Address() string {
	if len(w.Hooks) == 0 {
		return ""
	}
	return cmp.Or(w.Listen, "127.0.0.1:8765")
}

// Hook finds a hook by its name, in any letter case.
func (w Webhooks) Hook(name string) (Hook, bool) {
	for known, hook := range w.Hooks {
		if strings.EqualFold(known, name) {
			return hook, true
		}
	}
	return Hook{}, false
}

func (w Webhooks) check(p *problems) {
	if w.Listen != "" && !hasPort(w.Listen) {
		p.add("webhooks.listen", `must be an address and a port, like "127.0.0.1:8765"`)
	}
	names := slices.Sorted(maps.Keys(w.Hooks))
	for i, name := range names {
		switch path, secret := "webhooks.hooks."+name, w.Hooks[name].Secret; {
		case !hookName().MatchString(name):
			p.add(path, "needs a name of letters, digits, - and _")
		case slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(other, name) }):
			p.add(path, "differs from another hook's name only in its letter case; rename it")
		case secret == "" || secret != strings.TrimSpace(secret):
			p.add(path+".secret", "is empty, or has a space or line end around it; `openssl rand -hex 24` makes one")
		}
	}
}

package app

import (
	"maps"
	"slices"

	"github.com/vigil/vigil/internal/api"
)

// health is what only the running process knows. A daemon that was opened for one operation has none.
func (d *Daemon) health() api.Health {
	if d.started.IsZero() {
		return api.Health{Version: Version()}
	}
	return api.Health{Version: Version(), Started: d.started, Parts: d.partsHealth(), FailingModels: d.failingModels()}
}

func (d *Daemon) partsHealth() []api.Part {
	all := []api.Part{{Name: "config", Kind: api.ConfigPart}}
	if problem := d.configError.Load(); problem != nil {
		all[0].Problem = d.secrets.Mask(*problem)
	}
	add := func(kind api.PartKind, name string, err error) {
		all = append(all, api.Part{Name: name, Kind: kind})
		if err != nil {
			all[len(all)-1].Problem = d.secrets.Mask(err.Error())
		}
	}
	p := d.parts.Load()
	for _, name := range slices.Sorted(maps.Keys(p.links)) {
		add(api.ChannelPart, name, p.links[name].problem())
	}
	for _, key := range slices.Sorted(maps.Keys(p.ports)) {
		add(api.PortPart, key, p.ports[key].Problem())
	}
	for _, server := range p.mcp.Status() {
		add(api.MCPPart, "mcp "+server.Name, server.Err)
	}
	return all
}

func (d *Daemon) failingModels() (failing []api.Part) {
	models := d.parts.Load().models
	for _, name := range models.Names() {
		if err := models.Failure(name); err != nil {
			failing = append(failing, api.Part{Name: name, Problem: d.secrets.Mask(err.Error())})
		}
	}
	return failing
}

// Package importer brings a PicoClaw or OpenClaw installation over to Vigil.
//
// It only reads the source. Where a setting has no exact counterpart it takes the narrower
// reading, or leaves the setting out and says so.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/text/secret"
)

// Plan is what an import would do. Making one writes nothing.
type Plan struct {
	// Source is the folder that was read.
	Source string
	// Config is ready for config.Save, and known to load.
	Config *config.Config
	// Files are keyed by their path under Vigil's home.
	Files map[string]File
	// Jobs are for the caller to store.
	Jobs []schedule.Imported
	// Left lists what could not be carried as it was.
	Left []Omission
	// Kept lists, after Apply, the files that were there already and differ from the source's.
	Kept []string

	// sources are all the folders that were read, and so must not be written to.
	sources []string
	// unused holds the settings that the importer does not know, by section.
	unused map[string][]string
	masker secret.Masker
}

// Omission is something that could not be carried as it was.
type Omission struct{ What, Why string }

func newPlan(source string) *Plan {
	return &Plan{
		Source: source, Config: &config.Config{}, Files: map[string]File{}, sources: []string{source},
		unused: map[string][]string{},
	}
}

func (p *Plan) leave(what, why string, args ...any) {
	if o := (Omission{what, fmt.Sprintf(why, args...)}); !slices.Contains(p.Left, o) {
		p.Left = append(p.Left, o)
	}
}

// try keeps a change only if the config still loads with it. Otherwise the loader's reason is listed.
// It is for what can safely be done without: never for a restriction.
func (p *Plan) try(what string, change func(*config.Config)) bool {
	next := *p.Config
	next.Models, next.MCPServers = slices.Clone(next.Models), maps.Clone(next.MCPServers)
	change(&next)
	if err := loads(&next); err != nil {
		p.leave(what, "%v", err)
		return false
	}
	*p.Config = next
	return true
}

func loads(c *config.Config) error {
	data, err := config.Encode(c)
	if err != nil {
		return err
	}
	if _, err = config.Parse("/vigil", data); err == nil {
		return nil
	}
	// The file and line at the start of each problem do not exist yet.
	first, _, _ := strings.Cut(err.Error(), "\n")
	parts := strings.SplitN(first, ": ", 3)
	return errors.New(parts[len(parts)-1])
}

func (p *Plan) finish() (*Plan, error) {
	for _, section := range slices.Sorted(maps.Keys(p.unused)) {
		slices.Sort(p.unused[section])
		p.leave("settings left out, in "+section, "%s", strings.Join(slices.Compact(p.unused[section]), ", "))
	}
	p.leave("chat history", "each chat starts afresh")
	p.masker.Add(p.Config.Secrets()...)
	if err := loads(p.Config); err != nil {
		return nil, fmt.Errorf("%s would not give a valid config; correct it there and try again: %s", p.Source,
			p.masker.Mask(err.Error()))
	}
	return p, nil
}

// Report describes the plan, and after Apply, what was kept. It holds no secret.
func (p *Plan) Report() string {
	var out strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "\n%s\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	c := p.Config
	fmt.Fprintf(&out, "From %s\n", p.Source)
	section("Models", each(c.Models, func(m config.Model) string {
		if m.Name == c.Agents.Defaults.Model {
			return fmt.Sprintf("%s: %s %s (the default)", m.Name, m.Provider, m.Model)
		}
		return fmt.Sprintf("%s: %s %s", m.Name, m.Provider, m.Model)
	}))
	section("Agents", each(c.Agents.Entries, func(a config.Agent) string {
		return fmt.Sprintf("%s, in %s", a.ID, cmp.Or(a.Workspace, mainWorkspace))
	}))
	section("Channels", each(p.channelNames(), func(name string) string {
		allowed := *p.channel(name).Users()
		if len(allowed) == 0 {
			return name + ": nobody is allowed yet; run `vigil pair`"
		}
		return fmt.Sprintf("%s: owner %s", name, strings.Join(allowed, ", guest "))
	}))
	section("MCP servers", slices.Sorted(maps.Keys(c.MCPServers)))
	section("Files", p.fileSummary())
	section("Jobs", each(p.Jobs, func(j schedule.Imported) string {
		if j.Timezone != "" {
			return fmt.Sprintf("%s: %s (%s)", j.Name, j.When, j.Timezone)
		}
		return j.Name + ": " + j.When
	}))
	section("Not carried as it was", each(p.Left, func(o Omission) string { return o.What + ": " + o.Why }))
	section("Already there, so kept; the source's version is under "+asideFolder+"/ in Vigil's home", p.Kept)
	return p.masker.Mask(out.String())
}

// fileSummary counts the files of each folder at the top of a workspace.
func (p *Plan) fileSummary() []string {
	counts := map[string]int{}
	for name := range p.Files {
		parts := strings.SplitAfterN(name, "/", 3)
		counts[parts[0]+parts[1]]++
	}
	return each(slices.Sorted(maps.Keys(counts)), func(name string) string {
		if strings.HasSuffix(name, "/") {
			return fmt.Sprintf("%s (%d)", name, counts[name])
		}
		return name
	})
}

func each[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

package app

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/pkg/agent"
)

// editorCommands are behind the page's editor and its picture of the agents.
func (d *Daemon) editorCommands() command.Table {
	files := api.Editor{Setup: d.engine.Setup, Secrets: &d.secrets, Saved: func(path string, before, after []byte) {
		d.guard.OwnerSaved(path, before, after)
		d.scheduler.Reread()
	}}
	return append(files.Commands(), api.GrantsCommand(func(as access.Identity) []string { return d.parts.Load().availableTools(as) }))
}

// availableTools names the tools that the features would offer an identity if its grant had them all.
func (p *parts) availableTools(as access.Identity) []string {
	names, has := p.cfg.ToolNames(), as.Grant.Tools.Has
	for _, tool := range p.mcp.Tools(func(string) bool { return true }, nil) {
		names = append(names, tool.Name)
	}
	var actions []agent.Tool // They depend on which accounts and calendars may be written.
	if len(p.cfg.Tools.Mail) > 0 && has("mail") {
		actions = p.mail.Actions(nil, p.secrets, nil)
	}
	if has("calendar") {
		actions = append(actions, p.calendar.Actions(nil, nil)...)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		switch {
		case name == "calendar" && as.Shared:
			return p.sharedCalendar == nil
		case name == "calendar":
			return len(p.cfg.Tools.Calendars) == 0
		case name == "mail":
			return len(p.cfg.Tools.Mail) == 0
		case strings.HasPrefix(name, "mail_"), strings.HasPrefix(name, "calendar_"):
			return !slices.ContainsFunc(actions, func(t agent.Tool) bool { return t.Name == name })
		case name == "browser":
			return !p.browsers.Available()
		case name == "task":
			return !has("read_file") || !has("grep")
		case name == "settings":
			return !as.ChangesSettings()
		}
		return as.Visitor() && slices.Contains(p.cfg.Host.Tools, name)
	})
}

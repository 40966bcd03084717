// This file tells a model whom it is working for, what they may not use, and whom they may message.

package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/chat"
)

// maxContacts bounds the names in the prompt. The others can be messaged all the same.
const maxContacts = 20

// People adds a few sentences to the system prompt.
func People(_ context.Context, run *run.Builder) error {
	if run.As.User == (chat.Address{}) || run.Props.Awaited() {
		return nil
	}
	who, err := introduction(run.Handle)
	if run.Props.Attended {
		who += unavailable(run.Handle) + contacts(run.Handle)
	}
	run.Instruct(who)
	return err
}

// introduction says who the user is. In a group it names nobody, since all members share a history and a provider's
// cache.
func introduction(run *run.Handle) (string, error) {
	switch {
	case run.As.Group && run.Props.Attended:
		return "This is a group chat, in which all read your answers. Each message starts with its sender's name.", nil
	case run.As.Group:
		return "You report to a group chat.", nil
	}
	person, err := access.Lookup(run.Setup.Config, run.DB, run.As.User)
	role := "an owner"
	if !run.As.Owner {
		role = "a guest, not an owner"
	}
	if person.Name == "" {
		return "The user is " + role + ".", err
	}
	return fmt.Sprintf("The user is %s, %s.", person.Name, role), err
}

// unavailable tells the model which abilities of the owner's own chat this chat lacks.
func unavailable(run *run.Handle) string {
	cfg := run.Setup.Config
	owners := cfg.Grant(cfg.DefaultAgent()).Tools
	var missing []string
	for _, ability := range []struct {
		tool, words string
		setUp       bool
	}{
		{"exec", "commands", true},
		{"mail", "mail", len(cfg.Tools.Mail) > 0},
		{"calendar", "calendars", len(cfg.Tools.Calendars) > 0},
		{"mcp_", "MCP tools", len(cfg.MCPServers) > 0 && run.As.Visitor()},
		{"web_fetch", "the web", true},
		{"cron", "reminders", true},
		{"write_file", "writing files", true},
		{"spawn", "background work", true},
	} {
		if ability.setUp && owners.Has(ability.tool) && !run.As.Grant.Tools.Has(ability.tool) {
			missing = append(missing, ability.words)
		}
	}
	switch {
	case run.As.Guest:
		missing = append(missing, "the owner's files and memory")
	case run.As.Shared:
		missing = append(missing, "the owner's USER.md and memory")
	}
	if !run.As.ChangesSettings() {
		missing = append(missing, "settings")
	}
	if len(missing) == 0 {
		return ""
	}
	return " Not available in this chat: " + strings.Join(missing, ", ") + ". If asked for those, say so."
}

// contacts lists only names that the owner has given, so that nobody can write into another's prompt.
func contacts(run *run.Handle) string {
	cfg := run.Setup.Config
	if len(cfg.People) == 0 || run.As.Group || !run.As.Grant.Tools.Has("message") {
		return ""
	}
	admitted, _ := access.Load(cfg, run.DB) // With an error, nobody is listed.
	var names []string
	for _, person := range cfg.People {
		if person.User != run.As.User && len(names) < maxContacts && run.As.MayMessage(cfg, admitted, person.User) {
			names = append(names, person.Name)
		}
	}
	for _, owner := range admitted.Owners { // An owner's name is their own to give, so they need no entry in people.
		person, _ := access.Lookup(cfg, run.DB, owner)
		isListed := access.Entry(cfg, owner).Name != "" || slices.Contains(names, person.String())
		if !run.As.Owner && !isListed && run.As.MayMessage(cfg, admitted, owner) {
			names = append(names, person.String())
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ` With "to", you can message or remind ` + strings.Join(names, ", ") + "."
}

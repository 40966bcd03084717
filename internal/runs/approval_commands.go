package runs

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

// ApprovalCommands answer requests for approval, and list what has been allowed for good.
func (e *Engine) ApprovalCommands() command.Table {
	return command.Table{
		command.New("approvals", "[forget ID]", "List open requests and commands that are always allowed", listApprovals).ForOwners(),
		e.verdictCommand("allow", store.Allowed, "Allowed."),
		e.verdictCommand("always", store.Allowed, "Allowed, and from now on without asking. /approvals takes that back."),
		e.verdictCommand("deny", store.Denied, "Denied."),
	}
}

func (e *Engine) verdictCommand(name string, verdict store.Verdict, answer string) command.Command {
	return command.New(name, "ID", "Answer a request", func(c command.Call) (command.Answer, error) {
		request, err := c.Tx.Approval(c.Args)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return command.Answer{}, err
		}
		if request.Verdict != store.Pending || time.Now().After(request.Expires) {
			return command.Say("That request is no longer open.")
		}
		if _, err = c.Tx.SettleApproval(request.ID, verdict); err == nil && name == "always" {
			err = c.Tx.AllowAlways(request.Permission)
		}
		c.Tx.After(func() { e.wakeAsker(request.ID) })
		return command.Answer{Text: answer}, err
	}).ForOwners().Hidden()
}

func listApprovals(c command.Call) (command.Answer, error) {
	if c.Caller.Group {
		return command.Answer{}, errors.New("ask me that in a private chat")
	}
	if word, id := command.Cut(c.Args); word != "" {
		if word == "forget" {
			if found, err := c.Tx.ForgetPermission(id); err != nil || found {
				return command.Answer{Text: "Forgotten. I will ask again next time."}, err
			}
		}
		return command.Answer{}, errors.New("use /approvals forget ID, with an id from /approvals")
	}
	pending, err := c.Tx.PendingApprovals()
	if err != nil {
		return command.Answer{}, err
	}
	always, err := c.Tx.AlwaysAllowed()
	if err != nil {
		return command.Answer{}, err
	}
	var lines []string
	for _, p := range pending {
		lines = append(lines, fmt.Sprintf("Waiting for /allow %s or /deny %s (%s):\n  %q", p.ID, p.ID, p.Scope, p.Subject))
	}
	for _, p := range always {
		lines = append(lines, fmt.Sprintf("Always allowed, id %s (%s):\n  %s", p.ID, p.Scope, clip.Line(p.Subject, 200)))
	}
	if len(lines) == 0 {
		return command.Say("No request is open, and no command is always allowed.")
	}
	return command.Answer{Text: strings.Join(lines, "\n"), Columns: true}, nil
}

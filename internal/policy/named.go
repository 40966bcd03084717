package policy

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// isTrusted reports whether the config names a host: in trusted_hosts, for a key, or as the search engine.
func isTrusted(cfg *config.Config, target string) bool {
	engine, _ := address.HostOf(cfg.Tools.Web.Search.URL())
	listed := slices.Concat(cfg.Tools.TrustedHosts, []string{engine})
	for _, credential := range cfg.Credentials {
		listed = append(listed, credential.Hosts...)
	}
	return slices.ContainsFunc(listed, func(host string) bool { return address.Covers(address.Host(host), target) })
}

// isOwnAccount reports whether a call changes one of the owner's mailboxes or calendars.
// Their hosts are not trusted, because anybody can have an account there.
func isOwnAccount(cfg *config.Config, call agent.Traits) bool {
	server, isMail := strings.CutPrefix(call.Destination, "imaps://")
	isMailbox := func(box config.Mailbox) bool { return isMail && box.Server == server }
	isCalendar := func(calendar config.Calendar) bool {
		return calendar.CalDAV != "" && calendar.CalDAV == call.Destination
	}
	return call.Undoable &&
		(slices.ContainsFunc(cfg.Tools.Mail, isMailbox) || slices.ContainsFunc(cfg.Tools.Calendars, isCalendar))
}

// isAdmitted reports whether a destination is the chat of somebody whom the owner has let in.
func (c checkpoint) isAdmitted(destination string) (bool, error) {
	var to chat.Address
	if to.UnmarshalText([]byte(destination)) != nil {
		return false, nil //nolint:nilerr // It is some other kind of destination.
	}
	people, err := access.Load(c.run.Setup.Config, c.run.DB)
	return err == nil && people.Admits(to), err
}

func anyCovers(names []string, target string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return address.Covers(name, target) })
}

// typed returns the messages that people typed in this conversation, of those that may mention an address.
func (c checkpoint) typed(target string) (string, error) {
	conversation, chatErr := c.run.DB.Chat(c.run.Address)
	typed, err := c.run.DB.Typed(c.run.Address, conversation.FirstTurn, address.WithoutPort(target))
	return strings.Join(typed, "\n"), cmp.Or(chatErr, err)
}

// isNamed reports whether the owner has written an address in this conversation, or in the run's order.
func (c checkpoint) isNamed(target string) (bool, error) {
	typed, typedErr := c.typed(target)
	task, taskErr := c.task()
	doubts, doubtErr := doubted(c.run.DB)
	tainted, taintErr := c.run.DB.IsTainted(target)
	if tainted {
		task = ""
	}
	names := func(name string) bool { return address.Covers(name, target) && !coversAny(name, doubts) }
	named := slices.ContainsFunc(address.Named(typed+"\n"+task), names)
	return named, cmp.Or(typedErr, taskErr, doubtErr, taintErr)
}

// wasRead reports whether text from a host is among what shaped the run's current calls.
func (c checkpoint) wasRead(host string) (bool, error) {
	conversation, chatErr := c.run.DB.Chat(c.run.Address)
	reached, err := c.run.DB.ReachedBefore(c.run.Run, conversation.FirstTurn)
	sources := address.Find(c.run.CallsExposedBy())
	for _, list := range reached {
		sources = append(sources, strings.Split(list, separator)...)
	}
	return slices.Contains(sources, host), cmp.Or(chatErr, err)
}

// isAllowed reports whether an owner has allowed a host for good, or for this run or one that it works for.
// A denial holds for the run, whatever was allowed elsewhere meanwhile.
func (c checkpoint) isAllowed(host string) (bool, error) {
	hosts, err := c.alwaysAllowed(c.hostScope())
	for record := c.run.Run; err == nil; record, err = c.run.DB.Run(record.Parent) {
		requests, err := c.run.DB.RequestsOf(record.ID)
		for _, q := range requests {
			switch {
			case q.Kind != hostKind.Name:
			case q.Verdict == store.Allowed:
				hosts = append(hosts, namesIn(q.Always)...)
			case run.Refusal(q) != nil && slices.Contains(namesIn(q.Always), host):
				return false, nil
			}
		}
		if err != nil || record.Parent == "" {
			return anyCovers(hosts, host), err
		}
	}
	return false, err
}

// task returns the owner's words for the run's tree: the message that began it, HEARTBEAT.md for a task from there,
// or the text of its job if no exposed run wrote that.
func (c checkpoint) task() (string, error) {
	typed, err := c.run.DB.TypedIn(c.run.Root)
	if err != nil || len(typed) > 0 {
		return strings.Join(typed, "\n"), err
	}
	order, err := c.run.DB.Order(c.run.Origin)
	if err == nil && order.Origin == "" { // The run is that of several tasks, or of a job that runs once.
		var orders []store.Order
		if orders, err = c.run.DB.OrdersOfRun(c.run.Root); len(orders) > 0 {
			order = orders[0]
		}
	}
	switch {
	case err != nil || order.Origin == "" || order.Spec.Exposure != "":
		return "", err
	case order.InFile():
		tasks, _ := os.ReadFile(filepath.Join(c.run.As.Grant.Workspace, "HEARTBEAT.md")) // No file names nothing.
		return string(tasks), nil
	}
	return order.Spec.Text, nil
}

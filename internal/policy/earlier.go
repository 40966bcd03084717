package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/pkg/llm"
)

// wasReadEarlier reports whether a host that the owner has typed was read outside this conversation, by a run or a
// watch. Its text may have come back by a file or by recall, and a mark does not list all that went into it.
// A host in an order is left out, as that order's own earlier runs have reached it.
func (c checkpoint) wasReadEarlier(host string) (bool, error) {
	typed, err := c.typed(host)
	if err != nil || !anyCovers(address.Named(typed), host) {
		return false, err
	}
	steps, stepsErr := c.run.DB.StepsMentioning(c.run.Run, run.UnfoldTool)
	recalled := slices.ContainsFunc(steps, func(s store.Step) bool {
		return slices.ContainsFunc(s.Message.Calls, func(call llm.Call) bool { return call.Name == run.UnfoldTool })
	})
	reached, reachedErr := c.run.DB.ReachedByOthers(c.run.Root, host, !recalled)
	orders, ordersErr := c.run.DB.Orders()
	lists := func(list string) bool { return slices.Contains(strings.Split(list, separator), host) }
	watches := func(o store.Order) bool { return slices.Contains(address.Find(o.Spec.Watch), host) }
	read := slices.ContainsFunc(reached, lists) || slices.ContainsFunc(orders, watches)
	return read, cmp.Or(stepsErr, reachedErr, ordersErr)
}

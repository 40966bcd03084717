package policy

import (
	"context"
	"fmt"

	"github.com/vigil/vigil/pkg/agent"
)

// followFiles passes exposure on through files: from a run to a file that it writes, and from a file to its reader.
// A name that such a run has given to a file passes it on too, to whoever is shown that name.
func (c checkpoint) followFiles(next agent.ToolFunc) agent.ToolFunc {
	return func(ctx context.Context, call agent.Invocation) (agent.Result, error) {
		var err error
		switch traits := call.Traits; {
		case traits.Path == "" || traits.Lasting:
		case traits.Writes && traits.Outside:
			err = c.run.MarkFile(traits.Path, "a file from "+call.Name)
		case traits.Writes:
			err = c.run.MarkFile(traits.Path, c.run.CallsExposedBy())
		default:
			err = c.run.ExposeByFile(traits.Path)
		}
		if err != nil {
			return agent.Result{}, err
		}
		result, err := next(ctx, call)
		c.run.ExposeByNames(fmt.Sprintln(result.Text, err), string(call.Args))
		return result, err
	}
}

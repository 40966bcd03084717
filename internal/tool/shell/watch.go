package shell

import (
	"context"
	"errors"

	"github.com/vigil/vigil/internal/sandbox"
)

// Run runs a command outside a tool call, such as a watch's, as exec would. The caller must get any approval first.
// A command that passes a limit is an error, since its output is incomplete.
func (n Network) Run(
	ctx context.Context, box *sandbox.Sandbox, grant sandbox.Grant, command sandbox.Command,
) (sandbox.Output, error) {
	out, _, err := shell{box: box, grant: grant, network: n}.launch(ctx, command)
	if err == nil && out.Exceeded != "" {
		err = errors.New("the command was stopped, because " + out.Exceeded)
	}
	return out, err
}

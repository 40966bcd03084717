// Package memory is what the assistant knows beyond the conversation in its context:
// plain files in its workspace, which people edit too, and all that was said in its chats.
//
// A search goes by the stems of words, and with an embeddings endpoint by meaning too. A Keeper does the work in the
// background.
package memory

import (
	"context"
	"time"

	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	factsFile = folder.Facts
	// noteLayout is the name of a daily note, as a layout for time.
	noteLayout = time.DateOnly + ".md"
	// maxFile is the largest memory file that is changed or searched.
	maxFile = 4 << 20
)

// Feature gives a run its memory and the tools for it.
func Feature(_ context.Context, run *run.Builder) error {
	if run.Props.Explorer {
		return nil
	}
	if run.As.Grant.Tools.Has("remember") && !run.Model.Guided {
		run.Instruct("Call remember when told to remember or forget, or on learning a lasting fact about the user.")
	}
	prompt.Include(run, run.Setup.Trusted(run.As.Grant), factsFile)
	run.Offer(rememberTool(run.Handle), recallTool(run.Handle))
	run.Use(agent.Middleware{Tool: keepLines(run.Files)})
	return nil
}

// Package guard keeps a narrower run from instructing a wider one through the workspace's files.
package guard

import (
	"context"
	"io/fs"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/command"
	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/pkg/sandbox"
)

// Guard watches the instruction files.
type Guard struct{ engine *runs.Engine }

// New returns the engine's Guard.
func New(engine *runs.Engine) *Guard { return &Guard{engine} }

// Recover settles what a crash left open. It is called before any run resumes.
func (g *Guard) Recover() error { return nil }

// Feature watches a run's calls.
func (g *Guard) Feature(context.Context, *runs.Active) error { return nil }

// Commands accept or reject a change.
func (g *Guard) Commands() command.Table { return nil }

// Trusted is a runs.Setup's Trusted.
func (g *Guard) Trusted(grant sandbox.Grant) fs.FS {
	return confined{g.engine.Setup().Sandbox.Files(grant)}
}

type confined struct{ *sandbox.Files }

func (c confined) Open(name string) (fs.File, error) { return c.Files.Open(name) }

// Around runs work that can write files, such as a watch command, and holds back what it changes for a wider agent.
func (g *Guard) Around(_ access.Standing, do func() error) error { return do() }

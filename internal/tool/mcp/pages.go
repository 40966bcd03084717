package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	readOnName = "read_on"
	// pageBytes leaves room for the line that says how to read on.
	pageBytes = tool.MaxOutput - 256
	// maxKeptBytes bounds the long results in memory. The newest is kept whatever its size.
	maxKeptBytes = 32 << 20
)

// longResults keeps the latest results that did not fit, since calling a tool again for the rest could repeat its
// effect. An id cannot be guessed, so only a conversation that holds the first page can read the others.
type longResults struct {
	mu    sync.Mutex
	kept  []longResult // Oldest first.
	bytes int
}

type longResult struct {
	id    string
	pages []string
	bytes int
}

type readOnArgs struct {
	ID   string `json:"id"`
	Page int    `json:"page"`
}

// firstPage returns a short text as it is, and keeps a long one.
func (l *longResults) firstPage(text string) string {
	if len(text) <= tool.MaxOutput {
		return text
	}
	result := longResult{id: rand.Text()[:16], pages: clip.Pages(text, pageBytes), bytes: len(text)}
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.kept) > 0 && l.bytes+result.bytes > maxKeptBytes {
		l.bytes -= l.kept[0].bytes
		l.kept = slices.Delete(l.kept, 0, 1)
	}
	l.kept = append(l.kept, result)
	l.bytes += result.bytes
	return result.page(1)
}

func (r longResult) page(n int) string {
	if n == len(r.pages) {
		return r.pages[n-1]
	}
	return fmt.Sprintf("%s\n[Page %d of %d. For the next, call the tool %s with {\"id\": %q, \"page\": %d}.]",
		r.pages[n-1], n, len(r.pages), readOnName, r.id, n+1)
}

func (l *longResults) tool() agent.Tool {
	readOn := agent.NewTool(readOnName, "Read a further page of an MCP tool's long result.", l.readOn)
	readOn.Repeatable = true
	readOn.Traits = agent.Always(agent.Traits{Outside: true})
	return readOn
}

func (l *longResults) readOn(_ context.Context, args readOnArgs) (agent.Result, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.kept, func(r longResult) bool { return r.id == args.ID })
	if i < 0 {
		return agent.Result{}, errors.New("no result with that id is kept any more; " +
			"call its tool again, if that repeats no effect")
	}
	if pages := len(l.kept[i].pages); args.Page < 1 || args.Page > pages {
		return agent.Result{}, fmt.Errorf("page must be from 1 to %d", pages)
	}
	return agent.Text(l.kept[i].page(args.Page)), nil
}

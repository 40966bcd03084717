package shell

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

// latestOutput is how many bytes of a running command's output can be read.
const latestOutput = 3000

func (s shell) runInBackground(ctx context.Context, args arguments) (agent.Result, error) {
	if s.host.Start == nil {
		return agent.Result{}, errors.New("commands cannot run in the background here")
	}
	latest := &tail{}
	s.grant.ExecTimeout = s.host.BackgroundTimeout
	s.setting = "tools.background.timeout"
	s.watcher = latest
	return s.host.Start(ctx, tool.Process{
		Label: args.Command, Note: s.lowered(args), Output: latest.String,
		Run: func(ctx context.Context) (agent.Result, error) { return s.execute(ctx, args) },
	}), nil
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p...); len(t.data) > 4*latestOutput {
		t.data = append(t.data[:0], t.data[len(t.data)-2*latestOutput:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.ToValidUTF8(string(t.data), "?")
	if len(text) <= latestOutput {
		return text
	}
	text = clip.Tail(text, latestOutput)
	// The cut may have gone through a secret, whose rest would not be masked.
	if i := strings.IndexAny(text, " \n"); i >= 0 {
		text = text[i:]
	}
	return "[…]" + text
}

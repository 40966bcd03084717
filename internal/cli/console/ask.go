package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/pkg/agent"
)

// Queue calls ask once no other question is being asked in the home. Questions must take turns to get their own
// answers: they share a conversation, and perhaps a daemon that ends with the first of them. A command, such as
// /stop, does not wait.
func (c Console) Queue(ctx context.Context, question string, ask func() error) error {
	if isCommand(question) {
		return ask()
	}
	state := c.Client.Home.State()
	if err := os.MkdirAll(state, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(state, "ask.lock"))
	defer lock.Close()
	free, err := lock.TryLock()
	if err == nil && !free {
		fmt.Fprintln(c.Aside, "Waiting for another `vigil ask` to end.")
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return err
	}
	return ask()
}

func isCommand(text string) bool {
	_, _, ok := api.Split(text)
	return ok
}

// Ask sends one message and shows what follows from it, or with asJSON its events. It reports whether the turn failed.
func (c Console) Ask(ctx context.Context, question string, asJSON bool) (failed bool, err error) {
	if strings.TrimSpace(question) == "" || len(question) > inbox.MaxText {
		return false, fmt.Errorf("a question has some text, and at most %d KiB of it; "+
			"put more in the workspace, and ask me to read it", inbox.MaxText>>10)
	}
	screen := terminal.NewScreen(c.Aside, "") // For the messages that were waiting.
	shown := make(chan struct{}, 1)
	ctx, detach, err := c.attach(ctx, screen, shown)
	if err != nil {
		return false, err
	}
	defer detach()
	go c.answerRequests(ctx, screen)
	// A question would join an open turn, and be given that one's answer as well.
	earlier := api.Awaited{AllTurns: !isCommand(question)}
	if _, err := c.Client.Await(ctx, earlier, shown); err != nil {
		return false, err
	}
	var events *control.Stream
	if asJSON {
		if events, err = c.Client.Subscribe(ctx); err != nil {
			return false, err
		}
		defer events.Close()
	} else {
		screen.SetOutput(c.Out)
	}
	turn, err := c.Client.Say(ctx, question)
	if err != nil {
		return false, err
	}
	printed := make(chan error, 1)
	if asJSON {
		go func() { printed <- c.printTree(events, turn) }()
	}
	progress, err := c.Client.Await(ctx, api.Awaited{Turn: turn}, shown)
	if asJSON {
		events.Finish()
		err = errors.Join(err, <-printed)
	}
	return progress.Failed, err
}

// answerRequests lets the person choose a button while Ask waits. The input is left alone until one is shown.
func (c Console) answerRequests(ctx context.Context, screen *terminal.Screen) {
	select {
	case <-screen.Asked():
	case <-ctx.Done():
		return
	}
	for line := range c.lines(ctx) {
		if text, chosen := screen.Choose(line); chosen || isCommand(text) {
			_, _ = c.Client.Say(ctx, text) // If the daemon has gone, Ask says so.
		}
	}
}

// printTree prints the events of a run and its descendants.
func (c Console) printTree(events *control.Stream, root string) error {
	tree, out := map[string]bool{root: true}, json.NewEncoder(c.Out)
	return events.ReadEvents(func(e agent.Event) error {
		if e.ExecutionID != "" && !tree[e.ExecutionID] && (e.ParentID == "" || !tree[e.ParentID]) {
			return nil
		}
		tree[e.ExecutionID] = true
		return out.Encode(e)
	})
}

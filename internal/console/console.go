// Package console is the person's side of the terminal channel: `vigil chat` and `vigil ask`.
package console

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/vigil/vigil/internal/control"
	"github.com/vigil/vigil/internal/inbox"
	"github.com/vigil/vigil/internal/terminal"
	"github.com/vigil/vigil/pkg/agent"
)

var errStopped = errors.New("the daemon has stopped")

// Console talks to a daemon.
type Console struct {
	Client control.Client
	In     io.Reader
	// Aside takes what is not the answer to Ask's question.
	Out, Aside io.Writer
}

// attach shows the daemon's messages until detach is called. The context ends early if the daemon goes.
func (c Console) attach(ctx context.Context, screen *terminal.Screen) (attached context.Context, detach func(), err error) {
	stream, err := c.Client.Attach(ctx)
	if err != nil {
		return nil, nil, err
	}
	attached, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = stream.ReadFrames(screen.Show)
		cancel(errStopped)
	}()
	return attached, func() {
		stream.Close()
		<-done
	}, nil
}

// lines reads the input on a goroutine that ends with the input, since a terminal's read cannot be interrupted.
func (c Console) lines(ctx context.Context) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for in := bufio.NewReader(c.In); ; {
			line, err := in.ReadString('\n')
			if line != "" {
				select {
				case lines <- strings.TrimSpace(line):
				case <-ctx.Done():
					return
				}
			}
			if err != nil {
				return
			}
		}
	}()
	return lines
}

// Chat sends each line that is typed. At the end of the input it waits for the answers; on /quit or a signal it does not.
func (c Console) Chat(parent context.Context) error {
	screen := terminal.NewScreen(c.Out, "> ")
	fmt.Fprintln(c.Aside, "Say something. /help lists the commands, and /quit leaves.")
	screen.Show(terminal.Frame{})
	ctx, detach, err := c.attach(parent, screen)
	if err != nil {
		return err
	}
	defer detach()
	var firstTurn string
	for lines := c.lines(ctx); err == nil; {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case line, more := <-lines:
			text, _ := screen.Choose(line)
			var turn string
			switch {
			case !more:
				if _, err = c.Client.Await(ctx, firstTurn); err == nil {
					return nil
				}
			case text == "/quit" || text == "/exit":
				return nil
			case text == "":
				screen.Show(terminal.Frame{})
			default:
				turn, err = c.Client.Say(ctx, text)
				firstTurn = cmp.Or(firstTurn, turn)
			}
		}
	}
	if parent.Err() != nil {
		return nil
	}
	return err
}

// Ask sends one message and shows what follows from it, or with asJSON its events. It reports whether the turn failed.
func (c Console) Ask(ctx context.Context, question string, asJSON bool) (failed bool, err error) {
	if strings.TrimSpace(question) == "" || len(question) > inbox.MaxText {
		return false, fmt.Errorf("a question has some text, and at most %d KiB of it; put more in the workspace, and ask me to read it", inbox.MaxText>>10)
	}
	screen := terminal.NewScreen(c.Aside, "") // For the messages that were waiting.
	ctx, detach, err := c.attach(ctx, screen)
	if err != nil {
		return false, err
	}
	defer detach()
	if _, err := c.Client.Await(ctx, ""); err != nil {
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
	go c.answerRequests(ctx, screen)
	progress, err := c.Client.Await(ctx, turn)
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
		if command, chosen := screen.Choose(line); chosen || strings.HasPrefix(command, "/") {
			_, _ = c.Client.Say(ctx, command) // If the daemon has gone, Ask says so.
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

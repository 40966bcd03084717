// Package console is the person's side of the terminal channel: `vigil chat` and `vigil ask`.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/channel/terminal"
)

var errStopped = errors.New("the daemon has stopped")

// Console talks to a daemon.
type Console struct {
	Client control.Client
	In     io.Reader
	// Aside takes what is not the answer to Ask's question.
	Out, Aside io.Writer
}

// attach shows the daemon's messages until detach is called, and signals each on shown unless that is full.
// The context ends early if the daemon goes.
func (c Console) attach(
	ctx context.Context,
	screen *terminal.Screen,
	shown chan<- struct{},
) (attached context.Context, detach func(), err error) {
	stream, err := c.Client.Attach(ctx)
	if err != nil {
		return nil, nil, err
	}
	attached, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = stream.ReadFrames(func(frame terminal.Frame) {
			screen.Show(frame)
			if frame.Preview {
				return
			}
			select {
			case shown <- struct{}{}:
			default:
			}
		})
		cancel(errStopped)
	}()
	return attached, func() {
		stream.Close()
		<-done
	}, nil
}

// Chat sends each line that is typed. At the end of the input it waits for the answers; on /quit or a signal it
// does not.
func (c Console) Chat(parent context.Context) error {
	screen := terminal.NewScreen(c.Out, "> ")
	fmt.Fprintln(c.Aside, "Say something. /help lists the commands, and /quit leaves. "+
		"For a browser, run `vigil dashboard` beside this.")
	screen.Show(terminal.Frame{})
	defer screen.Show(terminal.Frame{Preview: true}) // Wipes the prompt, for the shell's to take its place.
	shown := make(chan struct{}, 1)
	ctx, detach, err := c.attach(parent, screen, shown)
	if err != nil {
		return err
	}
	defer detach()
	var firstTurn string
	for lines := c.messages(ctx); err == nil; {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case line, more := <-lines:
			text, _ := screen.Choose(line)
			var turn string
			switch {
			case !more:
				if _, err = c.Client.Await(ctx, api.Awaited{Turn: firstTurn}, shown); err == nil {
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

// Package demo is a short tour of Vigil for somebody who has no model yet.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/app"
	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
)

const (
	tasks = `## Quick Tasks (respond directly)
- Report current time

## Long Tasks (use spawn for async)
- Read notes.txt and send me a one-line summary
`
	notes    = "Dentist on Thursday at 10:00\nThe car needs new tyres before March\nBuy a present for Sam\n"
	patience = 20 * time.Second
)

// tour is a real daemon in a temporary home, with a terminal attached.
type tour struct {
	out      io.Writer
	home     config.Home
	model    *scriptedModel
	messages chan string
	stop     func() error
}

// Run gives the tour, and leaves nothing behind.
func Run(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "vigil-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t := &tour{out: out, home: config.Home(dir), messages: make(chan string, 16), stop: func() error { return nil }}
	if t.model, err = serveModel(); err != nil {
		return err
	}
	defer t.model.Close()
	defer func() { err = errors.Join(err, t.stop()) }()

	fmt.Fprintln(out, "Vigil demo. Only the model is scripted: "+
		"the scheduler, store, subagents and tools are real, in a temporary home.")
	for _, scene := range []func(context.Context) error{t.furnish, t.heartbeat, t.confinement, t.restart, t.explain} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nThat was the tour. With a model of your own, `vigil` opens the chat, "+
		"`vigil dashboard` the page, and `vigil init` adds a chat platform.")
	return nil
}

func (t *tour) furnish(context.Context) error {
	return errors.Join(
		config.Save(t.home, &config.Config{Models: []config.Model{
			{Name: "scripted", Provider: "openai", Model: "scripted", BaseURL: t.model.url},
		},
			Heartbeat: config.Heartbeat{Interpret: new(false)}}),
		os.MkdirAll(t.home.Workspace(), 0o700),
		os.WriteFile(filepath.Join(t.home.Workspace(), "HEARTBEAT.md"), []byte(tasks), 0o600),
		os.WriteFile(filepath.Join(t.home.Workspace(), "notes.txt"), []byte(notes), 0o600),
	)
}

func (t *tour) heartbeat(ctx context.Context) error {
	t.title("1. HEARTBEAT.md lists two tasks. The agent does the quick one, and spawns a subagent for the long one.")
	t.indent(tasks)
	if err := t.start(ctx); err != nil {
		return err
	}
	return t.hear(ctx, 2)
}

func (t *tour) confinement(ctx context.Context) error {
	t.title("2. Tools stay inside the workspace, whatever the model tries.")
	return t.say(ctx, askConfig)
}

func (t *tour) restart(ctx context.Context) error {
	t.title("3. Background work survives a restart.")
	if err := t.say(ctx, askSlow); err != nil {
		return err
	}
	t.indent("(The daemon stops while the subagent is waiting for its model, and starts again.)")
	if err := t.stop(); err != nil {
		return err
	}
	close(t.model.restarted)
	if err := t.start(ctx); err != nil {
		return err
	}
	return t.hear(ctx, 1)
}

func (t *tour) explain(ctx context.Context) error {
	t.title("4. Everything can be explained: `vigil trace list`.")
	answer, err := app.Client(t.home)(ctx, api.ListTraces.With(api.None{}))
	t.indent(answer.Text)
	return err
}

func (t *tour) start(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	d, err := app.Start(ctx, app.Options{Home: t.home})
	if err != nil {
		cancel()
		return err
	}
	t.stop = func() error {
		cancel()
		return d.Wait()
	}
	stream, err := control.Client{Home: t.home}.Attach(ctx)
	if err != nil {
		return err
	}
	go stream.ReadFrames(func(frame terminal.Frame) { //nolint:errcheck // A lost stream shows as a message that never comes.
		if !frame.Preview {
			t.messages <- frame.Text
		}
	})
	return nil
}

func (t *tour) say(ctx context.Context, text string) error {
	t.indent("you:   " + text)
	client := control.Client{Home: t.home}
	if _, err := client.Say(ctx, text); err != nil {
		return err
	}
	if err := t.hear(ctx, 1); err != nil {
		return err
	}
	// Wait until Vigil is idle, so that a stop does not come between a message and its acknowledgement.
	_, err := client.Await(ctx, api.Awaited{}, nil)
	return err
}

func (t *tour) hear(ctx context.Context, messages int) error {
	for range messages {
		select {
		case text := <-t.messages:
			t.indent("vigil: " + text)
		case <-time.After(patience):
			return errors.New("the demo's daemon did not answer")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (t *tour) title(text string) { fmt.Fprintf(t.out, "\n%s\n\n", text) }

func (t *tour) indent(text string) {
	fmt.Fprintln(t.out, "    "+strings.ReplaceAll(text, "\n", "\n    "))
}

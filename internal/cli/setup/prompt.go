package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/vigil/vigil/internal/channel/terminal"
)

var errNoInput = errors.New("the input ended, so nothing was written; " +
	"in a script, pipe in every answer, or give `vigil init` its flags (see `vigil init --help`)")

// dialogue asks questions. After its first failure it asks no more, and keeps the cause in err.
type dialogue struct {
	ctx context.Context
	in  *bufio.Reader
	out io.Writer
	// terminal is the input's descriptor, or -1 if it is not a terminal.
	terminal int
	err      error
}

func newDialogue(ctx context.Context, in io.Reader, out io.Writer) *dialogue {
	d := &dialogue{ctx: ctx, in: bufio.NewReader(in), out: out, terminal: -1}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		d.terminal = int(file.Fd())
	}
	return d
}

func (d *dialogue) say(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

// ask returns the answer, or usual for an empty one.
func (d *dialogue) ask(question, usual string) string {
	return d.read(question, usual, func() (string, error) { return d.in.ReadString('\n') })
}

// askSecret does not echo the answer. usual is shown, so it is a variable's name or empty.
func (d *dialogue) askSecret(question, usual string) string {
	state, err := term.GetState(d.terminal)
	if err != nil || d.err != nil {
		return d.ask(question, usual)
	}
	defer d.say("")
	defer func() { _ = term.Restore(d.terminal, state) }() // Ctrl-C leaves the read behind, with the echo off.
	return d.read(question+" (hidden)", usual, func() (string, error) {
		secret, err := term.ReadPassword(d.terminal)
		return string(secret), err
	})
}

// read waits on a goroutine of its own, since a terminal's read cannot be interrupted.
func (d *dialogue) read(question, usual string, readLine func() (string, error)) string {
	if d.err != nil {
		return ""
	}
	if usual != "" {
		question += " [" + terminal.Printable(usual) + "]"
	}
	fmt.Fprint(d.out, question+": ")
	answer := make(chan string, 1)
	go func() {
		defer close(answer)
		if line, err := readLine(); line != "" || err == nil {
			answer <- line
		}
	}()
	select {
	case line, ok := <-answer:
		if ok {
			return cmp.Or(strings.TrimSpace(line), usual)
		}
		d.err = errNoInput
	case <-d.ctx.Done():
		d.err = errors.New("interrupted; nothing was written")
	}
	d.say("")
	return ""
}

// until repeats a step until it succeeds, or the dialogue fails.
func (d *dialogue) until(step func() error) error {
	for {
		err := step()
		if d.err != nil || err == nil {
			return d.err
		}
		d.sayRefused(err)
	}
}

func (d *dialogue) sayRefused(err error) {
	d.say("That did not work: %v\nTry again, or press Ctrl-C to leave.", err)
}

func (d *dialogue) confirm(question string, usual bool) (yes bool) {
	offered := "no"
	if usual {
		offered = "yes"
	}
	_ = d.until(func() error { // The dialogue keeps its failure.
		answer := strings.ToLower(d.ask(question, offered))
		yes = answer == "y" || answer == "yes"
		if !yes && answer != "n" && answer != "no" {
			return errors.New("answer yes or no")
		}
		return nil
	})
	return yes
}

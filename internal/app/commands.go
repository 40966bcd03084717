package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// Answer is what a command says, as text and, for some commands, as JSON.
type Answer struct {
	Text string
	Data json.RawMessage
}

// Command runs a chat command, such as "runs" or "status", as the owner at the terminal.
// It goes through the home's daemon if one is running, and else works on the store itself.
func Command(ctx context.Context, home config.Home, name, args string) (Answer, error) {
	response, err := control.Client{Home: home}.Command(ctx, name, args)
	if errors.Is(err, control.ErrNotRunning) {
		response, err = commandAtRest(home, name, args)
	}
	return Answer{response.Text, response.Data}, err
}

func commandAtRest(home config.Home, name, args string) (control.Response, error) {
	cfg, err := config.Load(home)
	if err != nil {
		return control.Response{}, err
	}
	d, err := open(Options{Home: home}, cfg)
	if err != nil {
		return control.Response{}, err
	}
	response := control.NewResponse(d.command(name, args))
	return response, errors.Join(response.Err(), d.store.Close())
}

func (d *Daemon) command(name, args string) (answer command.Answer, err error) {
	run := func(tx *store.Tx) error {
		caller, err := access.Of(d.config(), tx.Reader, chat.Terminal, chat.Terminal, false)
		if err == nil {
			answer, err = d.inbox.Run(tx, caller, name, args)
		}
		return err
	}
	if d.inbox.Table.OnlyReads(name, args) {
		err = run(d.store.View())
	} else {
		err = d.store.Write(run)
	}
	answer.Text = d.secrets.Mask(answer.Text)
	return answer, err
}

func (d *Daemon) say(text string) (run string, err error) {
	m := chat.Incoming{Key: rand.Text(), Address: chat.Terminal, From: chat.User{ID: chat.Terminal.Chat}, Text: text}
	if err := d.inbox.Receive(context.Background(), m); err != nil {
		return "", err
	}
	return d.store.SeenRun(inbox.Key(m))
}

func (d *Daemon) ownCommands() command.Table {
	return command.Table{
		command.New("status", "", "Show how Vigil is doing", d.status).ReadOnly(),
		d.outbox.Command(),
		command.New(control.ReportHereCommand, "", "Send reports here while there is no bot", reportHere).ForOwners().Hidden(),
		command.New(control.ProgressCommand, "[ID]", "Show whether a turn is over", progress).ReadOnly().ForOwners().Hidden(),
	}
}

// progress tells a terminal whether to wait: for the given turn and all that has followed from it, and for the outbox.
func progress(c command.Call) (command.Answer, error) {
	waiting, err := c.Tx.CountOutgoing(c.Caller.Chat)
	if err != nil || c.Args == "" {
		return command.Answer{Data: control.Progress{Busy: waiting > 0}}, err
	}
	if c.Args == control.AllTurns {
		turns, err := c.Tx.OpenTurns(c.Caller.Chat)
		working := slices.ContainsFunc(turns, func(turn store.Run) bool { return turn.Status != store.Waiting })
		return command.Answer{Data: control.Progress{Busy: waiting > 0 || working}}, err
	}
	turn, err := c.Tx.Run(c.Args)
	if errors.Is(err, store.ErrNotFound) { // Ended and pruned.
		return command.Answer{Data: control.Progress{Busy: waiting > 0}}, nil
	}
	if err != nil {
		return command.Answer{}, err
	}
	open, err := c.Tx.OpenSince(turn)
	return command.Answer{Data: control.Progress{Busy: waiting > 0 || open, Failed: turn.Status == store.Failed}}, err
}

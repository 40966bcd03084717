package api

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/chat"
)

// Engine is what operations need of the engine.
type Engine interface {
	ControlFor(tx *store.Tx, caller access.Identity) run.Control
	Requests(db *store.Reader) (run.Requests, error)
	WithinBudget(tx *store.Tx, as access.Identity) (bool, error)
	BudgetStop(db *store.Reader, as access.Identity) (run.BudgetStop, error)
	Retries() []run.Retry
	Start(tx *store.Tx, spec run.Spec) (store.Run, error)
	Stop(tx *store.Tx, run store.Run) error
}

// Service runs operations. It has none until they are added, which must be over before it is used.
type Service struct {
	Engine  Engine
	Store   *store.Store
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	// Config returns the config in force.
	Config func() *config.Config
	// Undoer, if set, lists a trace's changes.
	Undoer *undo.Undoer
	// Commands are the slash commands, also those that menus leave out.
	Commands []Command

	ops map[string]handler
}

type handler struct {
	Info
	run func(Call, json.RawMessage) (Answer, error)
}

// Answer is an operation's result, in words and in its own type.
type Answer struct {
	Words
	Data any
}

// Handle gives an operation its code.
func Handle[Req, Res any](s *Service, op Op[Req, Res], code func(Call, Req) (Res, error)) {
	if _, taken := s.ops[op.Name]; taken {
		panic("api: two operations are named " + op.Name)
	}
	if s.ops == nil {
		s.ops = map[string]handler{}
	}
	s.ops[op.Name] = handler{op.Info, func(c Call, args json.RawMessage) (Answer, error) {
		req, err := op.Read(args)
		if err != nil {
			return Answer{}, err
		}
		res, err := code(c, req)
		if err != nil {
			return Answer{}, err
		}
		answer := Answer{Data: res}
		if op.Words != nil {
			answer.Words = op.Words(c, res)
		}
		return answer, nil
	}}
}

// Run runs an operation, if the caller may. An error leaves no effect in tx.
func (s *Service) Run(tx *store.Tx, caller access.Identity, req Request) (answer Answer, err error) {
	op, known := s.ops[req.Op]
	if !known {
		return Answer{}, fmt.Errorf("there is no operation %q; restart Vigil if it has been upgraded", req.Op)
	}
	if err := op.Who.check(caller); err != nil {
		return Answer{}, err
	}
	try := tx.Try
	if op.Mode != Writes {
		try = routine.Catch
	}
	err = try(func() (err error) {
		answer, err = op.run(Call{Tx: tx, Config: s.Config(), Caller: caller}, req.Args)
		return err
	})
	return answer, err
}

// Do is the Client of the Service's own process.
func (s *Service) Do(_ context.Context, req Request) (Response, error) {
	var answer Answer
	do := func(tx *store.Tx) error {
		caller, err := access.Of(s.Config(), tx.Reader, chat.Terminal, chat.Terminal, false)
		if err == nil {
			answer, err = s.Run(tx, caller, req)
		}
		return err
	}
	var err error
	if s.ops[req.Op].Mode == Writes {
		err = s.Store.Write(do)
	} else {
		err = do(s.Store.View())
	}
	if err != nil {
		return Response{}, err
	}
	data, err := json.Marshal(answer.Data)
	return Response{Text: s.Secrets.Mask(answer.Text), Data: data}, err
}

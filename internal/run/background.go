package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// A command in the background is a run with no model. It is never dispatched: it begins once the commit
// that holds its call's result is on disk, so it runs at most once. One that is open at start was cut off.

const (
	taskLength  = 4000
	interrupted = "Vigil was restarted, which ended the command before it had finished. " +
		"It was not run again, and its output is lost."
)

// process is a command that is running.
type process struct {
	tool.Process
	// by is the run that started it. Its exposure says what the command has read, even after that run has ended.
	by *active
}

// StartProcess returns the result of a call that goes on in the background. The values of ctx are passed on to it.
func (a *active) StartProcess(ctx context.Context, p tool.Process) agent.Result {
	e := a.engine
	return agent.Result{Effect: Effect(func(tx *store.Tx, result *agent.Result) error {
		if err := a.checkProcessLimits(tx); err != nil {
			return err
		}
		input := chat.Incoming{Text: p.Label}
		spec := Spec{Kind: store.Command, As: a.As, Input: input, Exposure: a.ExposedBy(), parent: a.Run}
		run, err := e.Start(tx, spec)
		if err != nil {
			return err
		}
		result.Text = fmt.Sprintf("Started as run %s. You will be told when it ends, "+
			"so do not wait or poll: end your answer if nothing else is to do. "+
			"The runs tool shows its output (status) and stops it.", run.ID) + p.Note
		_, err = tx.Advance(run.ID, 0)
		tx.After(func() { e.launch(context.WithoutCancel(ctx), run.ID, process{p, a}) })
		return err
	})}
}

func (a *active) checkProcessLimits(tx *store.Tx) error {
	census, censusErr := tx.Census(a.Root)
	open, err := tx.OpenRuns()
	running := 0
	for _, run := range open {
		if PropsOf(run.Kind).Process {
			running++
		}
	}
	switch limit := a.Setup.Config.Tools.Background.MaxConcurrent; {
	case running >= limit:
		reason := fmt.Sprintf("%d commands are running already; stop one, or wait for one", limit)
		return &access.RefusalError{Rule: "tools.background.max_concurrent", Reason: reason}
	case census.Children >= a.As.Grant.MaxPerTree: // Each end wakes the agent, which could otherwise go on for ever.
		return &access.RefusalError{
			Rule:   "subagents.max_per_tree",
			Reason: "this task has started all the runs that it may; run the command in the foreground",
		}
	}
	return cmp.Or(err, censusErr)
}

func (e *Engine) launch(values context.Context, id string, p process) {
	life, release, _ := e.claim(e.serving, id)
	e.processes.Store(id, p)
	e.interruptIfNarrowed(id, p.by, ofCommand)
	e.running.Go(func() {
		defer release()
		defer e.processes.Delete(id)
		ctx, cancel := context.WithCancel(values)
		defer cancel()
		defer context.AfterFunc(life, cancel)()
		var result agent.Result
		begun := time.Now()
		err := routine.Catch(func() (err error) {
			result, err = p.Run(ctx)
			return err
		})
		if err != nil {
			result = agent.Failure(err)
		}
		if narrowed(life) {
			result.Text = fmt.Sprintf("Vigil ended the command, because %v. It was not run again. "+
				"Its latest output:\n%s", context.Cause(life), e.Secrets.MaskPartial(p.Output()))
		} else if life.Err() != nil { // It was stopped, or the next start reports it.
			return
		}
		p.by.ExposeByNames(result.Text, p.Label)
		err = e.Store.Write(func(tx *store.Tx) error {
			if open, err := tx.Advance(id, time.Since(begun)); err != nil || !open {
				return err
			}
			return errors.Join(tx.ExposeRun(id, p.by.ExposedBy()), e.endProcess(tx, id, result.Text, result.IsError))
		})
		if err != nil {
			e.giveUp(fmt.Errorf("end run %s: %w", id, err))
		}
	})
}

// endProcess tells the agent in the same write. The run counts as done whatever its exit code, since the
// agent deals with that. Only its trace shows the failure.
func (e *Engine) endProcess(tx *store.Tx, id, outcome string, failed bool) error {
	run, err := tx.Run(id)
	if err != nil {
		return err
	}
	if failed {
		run.Cause = store.CommandFailed
	}
	err = tx.Try(func() error { return e.carryOn(tx, run, outcome) })
	if err != nil && !errors.Is(err, access.ErrStranger) {
		notice := fmt.Sprintf("The command “%s” has ended (run %s), and nothing follows from it, as %v.",
			run.Label, run.ID, err)
		if err := e.Outbox.Tell(tx, noticeOf(run, notice)); err != nil {
			return err
		}
	}
	return e.end(tx, run, store.Done, outcome)
}

// carryOn gives a command's outcome to the run that started it or, if that has ended, to a new one with the
// same rights.
func (e *Engine) carryOn(tx *store.Tx, command store.Run, outcome string) error {
	parent, err := tx.Run(command.Parent)
	if err != nil {
		return err
	}
	news := fmt.Sprintf("[From Vigil, not the user: your background command “%s” (run %s) has ended. "+
		"Carry on with the task. Its output follows.]\n%s",
		command.Label, command.ID, outcome)
	switch {
	case parent.Status == store.Stopped:
		return errors.New("the run that started it was stopped")
	case parent.Open() && !PropsOf(parent.Kind).InChat():
		return e.addInput(tx, parent.ID, Spec{Input: chat.Incoming{Text: news}, Exposure: command.Exposure})
	}
	as, err := access.Restore(e.Setup().Config, tx.Reader, command.Rights, command.Address)
	if err != nil {
		return err
	}
	kind := store.Turn
	if !PropsOf(parent.Kind).InChat() {
		kind = store.Spawn
	}
	task, exposure, err := taskOf(tx.Reader, parent)
	if err != nil {
		return err
	}
	parent.Depth-- // It takes the parent's place, and may delegate as deep.
	parent.Background = parent.Background || !PropsOf(kind).InChat()
	_, err = e.Start(tx, Spec{
		Kind: kind, As: as, Label: parent.Label, Input: chat.Incoming{Text: task + news},
		Exposure: cmp.Or(command.Exposure, parent.Exposure, exposure), parent: parent,
	})
	return err
}

// taskOf restates a run's task for the run that takes its place, unless the chat's history still has it.
func taskOf(db *store.Reader, run store.Run) (text, exposure string, err error) {
	first := run
	if PropsOf(run.Kind).InChat() {
		if first, err = db.Run(run.Root); err != nil {
			return "", "", err
		}
		state, err := db.Chat(run.Address)
		if err != nil || first.Turn > state.FirstTurn {
			return "", "", err
		}
	}
	steps, err := db.Steps(first.ID)
	if err != nil || len(steps) == 0 {
		return "", "", cmp.Or(err, errors.New("its task is no longer stored"))
	}
	task := clip.Short(steps[0].Said(), taskLength)
	answer := clip.Short(run.Result, taskLength)
	return fmt.Sprintf("Your task was: %s\n\nYour answer so far: %s\n\n", task, answer), first.Exposure, nil
}

// outputOf describes a running command by the end of its output.
func (c controller) outputOf(run store.Run) string {
	found, ok := c.processes.Load(run.ID)
	if !ok {
		return c.describe(run)
	}
	p := found.(process)
	// The exposure is set before any outside text arrives. Reading the output first means that none is missed.
	output := p.Output()
	if c.expose != nil {
		c.expose(p.by.ExposedBy())
	}
	return c.describe(run) + "\nLatest output:\n" + cmp.Or(c.Secrets.MaskPartial(output), "(none yet)")
}

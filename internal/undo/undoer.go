package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

var (
	errForGood = errors.New("that cannot be put back")
	errUnsure  = errors.New("somebody else may have done that")
)

// Confirmation is the word with which a person has the unsure changes put back too.
const Confirmation = "all"

// Target says what to undo.
type Target struct {
	// ID is a run's. Without one, the latest changes in the asker's chat are meant.
	ID string `json:"id"`
	// All includes the changes that somebody else may have made.
	All bool `json:"all,omitempty"`
}

func (t Target) String() string {
	if t.All {
		return tidyID(t.ID) + " " + Confirmation
	}
	return tidyID(t.ID)
}

// runningError refuses an undo while a command's changes are not known yet.
type runningError struct{ command store.Run }

func (e runningError) Error() string {
	return fmt.Sprintf("Not undone: the command “%s” is still running, "+
		"and what it changes is known only when it ends. Wait for that, or stop it first: /stop %s",
		e.command.Label, e.command.ID)
}

// Engine is what an Undoer needs of a run.Engine.
type Engine interface {
	Setup() *run.Setup
	SandboxFor(setup *run.Setup, as access.Identity) *sandbox.Sandbox
	Start(tx *store.Tx, spec run.Spec) (store.Run, error)
	SetWork(kind store.Kind, work run.Work)
	OnTreeEnd(hook run.TreeHook)
}

// Undoer shows the changes in a Ledger, and puts them back.
type Undoer struct {
	Ledger  *Ledger
	Engine  Engine
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	Log     *zap.Logger
}

// Register makes undo known to the engine. It must be called before that is used.
func (u *Undoer) Register() {
	u.Engine.SetWork(store.Undo, u.work)
	u.Engine.OnTreeEnd(u.tellAtEnd)
}

// asker is a person or a run that wants to see or undo changes.
type asker struct {
	access.Identity
	// isRun is set if a model asks, whose rights have to cover those with which a change was made.
	isRun bool
}

// sees applies the rule for traces to a change. If no run is on record, nobody knows with which rights it was made,
// so in a group it is for owners.
func (a asker) sees(db *store.Reader, c store.Change) (bool, error) {
	by, err := db.Run(c.Run)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return a.Reaches(c.Chat) && (a.Owner || !a.Group), nil
	case !a.isRun:
		return a.UserControls(by.Address, by.Rights.Grant), err
	}
	return a.Controls(by.Address, by.Rights.Grant), err
}

// changesUnder returns what the asker may see of the changes by a run and its descendants, newest first.
func (a asker) changesUnder(db *store.Reader, id string) ([]store.Change, error) {
	changes, err := db.ChangesUnder(id)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, c := range changes {
		if _, known := seen[c.Run]; !known {
			if seen[c.Run], err = a.sees(db, c); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(changes, func(c store.Change) bool { return !seen[c.Run] }), nil
}

// toUndo returns the changes in force under a run, or with no id, under the chat's latest tree that has any.
func (a asker) toUndo(db *store.Reader, id string) (changes []store.Change, err error) {
	candidates := []string{id}
	if id == "" {
		if candidates, err = db.RootsToUndo(a.Chat); err != nil {
			return nil, err
		}
	}
	for _, candidate := range candidates {
		changes, err = a.changesUnder(db, candidate)
		changes = slices.DeleteFunc(changes, func(c store.Change) bool { return c.State != store.ChangeDone })
		if err != nil || len(changes) > 0 {
			break
		}
	}
	return changes, cmp.Or(err, a.checkCommands(db, id, changes))
}

// checkCommands returns a runningError if a command that the asker may mean is running: one of the same tree,
// or with no id, one that began in the chat after the changes.
func (a asker) checkCommands(db *store.Reader, id string, changes []store.Change) error {
	var latest store.Change
	if len(changes) > 0 {
		latest = changes[0]
	}
	open, err := db.OpenRuns()
	for _, r := range open {
		named := slices.Contains([]string{r.ID, r.Parent, r.Root}, cmp.Or(id, latest.Root))
		later := id == "" && r.Address == a.Chat && !r.Created.Before(latest.At)
		if run.PropsOf(r.Kind).Process && (named || later) && a.Controls(r.Address, r.Rights.Grant) {
			return runningError{r}
		}
	}
	return err
}

// tidyID takes an id as a person or a model has typed it.
func tidyID(id string) string { return strings.ToLower(strings.TrimSpace(id)) }

// Start stores the run that undoes the changes under a run, or with no id, the latest in the caller's chat.
// It takes its turn in that chat, so it never works against a turn that is under way there.
func (u *Undoer) Start(tx *store.Tx, caller access.Identity, target Target) (store.Run, error) {
	args := target.String()
	return u.Engine.Start(tx, run.Spec{
		Kind: store.Undo, As: caller, Label: strings.TrimSpace("/undo " + args), Input: chat.Incoming{Text: args},
	})
}

// work is the run.Work of an undo.
func (u *Undoer) work(ctx context.Context, run *run.Conversation) (string, error) {
	inputs, err := run.DB.Inputs(run.ID)
	if err != nil || len(inputs) == 0 {
		return "", cmp.Or(err, errors.New("internal error: an undo has lost its input"))
	}
	var target Target
	target.ID, target.All = strings.CutSuffix(inputs[0].Message.Text, " "+Confirmation)
	outcome, err := u.undo(ctx, run.Handle, asker{Identity: run.As}, target)
	if err != nil {
		return "", err
	}
	answer := u.words(outcome)
	return markup.Escape(answer), tellModel(run.Handle, outcome, answer)
}

// tellModel enters an undo in the history of the chat whose run made the changes.
// Its model would otherwise go on from a state that is no more.
func tellModel(run *run.Handle, o outcome, answer string) error {
	if len(o.left) == len(o.changes) {
		return nil
	}
	exposure := ""
	for _, c := range o.changes { // A stranger may have chosen the names.
		exposure = cmp.Or(exposure, c.Exposure)
	}
	return run.Write(func(tx *store.Tx) error {
		return tx.AddToHistory(o.changes[0].Chat, answer, exposure)
	})
}

// outcome is what came of an undo, or in a dry run what would.
type outcome struct {
	// asked is the id that was given, and undo that of the run which did it. That is empty for a dry run.
	asked, undo string
	changes     []store.Change
	// left says, by Seq, why changes were not put back.
	left map[int64]error
	// unrestricted is set if the asker's commands can write where no copies are kept.
	unrestricted bool
	// refusal, if set, says why nothing was looked at.
	refusal error
}

// undo puts changes back as the work of a run, or of the call in ctx. After a crash it goes on with the same changes.
func (u *Undoer) undo(ctx context.Context, run *run.Handle, who asker, target Target) (outcome, error) {
	id := tidyID(target.ID)
	claim := run.ID + "/" + agent.InvocationFrom(ctx).Key()
	changes, err := run.DB.ClaimedChanges(claim)
	if err == nil && len(changes) == 0 {
		err = run.Write(func(tx *store.Tx) (err error) {
			if changes, err = who.toUndo(tx.Reader, id); err != nil {
				return err
			}
			for _, c := range changes {
				err = cmp.Or(err, tx.ClaimChange(c.Seq, claim))
			}
			return err
		})
	}
	if refusal, ok := errors.AsType[runningError](err); ok {
		return outcome{refusal: refusal}, nil
	} else if err != nil {
		return outcome{}, err
	}
	undoing := &Undoing{Recorder: u.Ledger.For(run), As: run.As, Files: run.Files, Setup: run.Setup}
	left, err := u.restore(ctx, undoing, changes, target.All)
	return outcome{asked: id, undo: run.ID, changes: changes, left: left, unrestricted: run.As.Grant.Unrestricted}, err
}

// Preview says what Start would put back and leave, and changes nothing.
func (u *Undoer) Preview(db *store.Reader, caller access.Identity, target Target) (string, error) {
	id := tidyID(target.ID)
	changes, err := asker{Identity: caller}.toUndo(db, id)
	if refusal, ok := errors.AsType[runningError](err); ok {
		return u.words(outcome{refusal: refusal}), nil
	} else if err != nil {
		return "", err
	}
	setup := u.Engine.Setup()
	files := u.Engine.SandboxFor(setup, caller).Files(caller.Grant)
	undoing := &Undoing{DryRun: true, As: caller, Files: files, Setup: setup}
	left, err := u.restore(context.Background(), undoing, changes, target.All)
	return u.words(outcome{asked: id, changes: changes, left: left, unrestricted: caller.Grant.Unrestricted}), err
}

// restore hands each kind its changes that are in force, and returns why some were left.
// Kinds have no subject in common, so only the order within each matters.
func (u *Undoer) restore(
	ctx context.Context, undoing *Undoing, changes []store.Change, confirmed bool,
) (map[int64]error, error) {
	undoing.Store = u.Ledger.store
	undoing.left = map[int64]error{}
	var kinds []Kind
	byKind := map[string][]store.Change{}
	for _, c := range changes {
		if c.State != store.ChangeDone {
			continue
		}
		if unsure := u.Ledger.kindOf(c).Unsure; !confirmed && unsure != nil && unsure(c) {
			undoing.Leave(c, errUnsure)
			continue
		}
		if byKind[c.Kind] == nil {
			kinds = append(kinds, u.Ledger.kindOf(c))
		}
		byKind[c.Kind] = append(byKind[c.Kind], c)
	}
	for _, kind := range kinds {
		failure := errForGood
		if kind.Restore != nil {
			failure = kind.Restore(ctx, undoing, slices.Clone(byKind[kind.Name]))
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := undoing.leaveRest(byKind[kind.Name], failure); err != nil {
			return nil, err
		}
	}
	return undoing.left, nil
}

// leaveRest asks the ledger which changes are still in force, so that an undo never claims more than it did.
func (u *Undoing) leaveRest(changes []store.Change, failure error) error {
	if u.DryRun && failure == nil {
		return nil
	}
	for _, c := range changes {
		state, err := u.Store.StateOfChange(c.Seq)
		if err != nil {
			return err
		}
		if state == store.ChangeUndone {
			delete(u.left, c.Seq)
		} else if u.left[c.Seq] == nil {
			u.Leave(c, cmp.Or(failure, ErrChangedSince))
		}
	}
	return nil
}

// Feature offers the undo tool in chats. It acts within its call, so that the model can go on from the restored state.
func (u *Undoer) Feature(_ context.Context, run *run.Builder) error {
	u.receipts(run)
	if !run.Props.Attended {
		return nil
	}
	type arguments struct {
		ID string `json:"id,omitempty" jsonschema:"a run's id. Leave out for the latest changes in this chat"`
	}
	const description = "Put back what a run changed or deleted: files, mail, events, reminders, settings."
	tool := agent.NewTool("undo", description, func(ctx context.Context, args arguments) (agent.Result, error) {
		outcome, err := u.undo(ctx, run.Handle, asker{Identity: run.As, isRun: true}, Target{ID: args.ID})
		if err != nil {
			return agent.Result{}, fmt.Errorf("the undo did not finish: %w", err)
		}
		for _, c := range outcome.changes { // A stranger may have chosen the names in the result.
			run.Expose(c.Exposure)
		}
		return agent.Text(u.words(outcome)), nil
	})
	tool.Repeatable = true
	tool.Traits = agent.TraitsFrom(func(arguments) agent.Traits { return agent.Traits{Lasting: true} })
	run.OfferOnDemand("undo", tool)
	return nil
}

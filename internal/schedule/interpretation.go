package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	interpretationsPerDay = 12
	// maxAnswers is how many unusable answers one model may give about one version of the file.
	maxAnswers = 4
)

// interpretation is all that is stored about having a model read the file.
type interpretation struct {
	Plan interpret.Plan `json:"plan"`
	// Asked names the version of the file and the model that were last tried.
	Asked string `json:"asked,omitempty"`
	// Answers counts the unusable answers to that. Once Settled is set, it is not asked again.
	Answers  int                `json:"answers,omitempty"`
	Settled  bool               `json:"settled,omitempty"`
	Question interpret.Question `json:"question"`
	// Run is set until the end of the run that asks has been dealt with.
	Run string `json:"run,omitempty"`
	// Failures counts the runs in a row that brought no plan, and Retry is when to try again.
	Failures int       `json:"failures,omitempty"`
	Retry    time.Time `json:"retry,omitzero"`
	// Count is how many runs were started on Day.
	Day   string `json:"day,omitempty"`
	Count int    `json:"count,omitempty"`
	// Told names the differences from the literal reading that the owner last heard of.
	Told string `json:"told,omitempty"`
}

func loadInterpretation(db *store.Reader) (interpretation, error) {
	return store.Interpretation[interpretation]().Get(db)
}

func (in *interpretation) save(tx *store.Tx) error {
	return store.Interpretation[interpretation]().Set(tx, *in)
}

// isAwaited reports whether new tasks wait for a model that is reading. After a failure, only unclear ones do.
func (in *interpretation) isAwaited() bool { return in.Run != "" && in.Failures == 0 }

// planFor is the stored plan, if the config and the file call for one.
func (in *interpretation) planFor(cfg *config.Config, doc *interpret.Document) (_ interpret.Plan, wanted bool) {
	if !*cfg.Heartbeat.Interpret || !doc.NeedsModel() {
		return interpret.Plan{}, false
	}
	plan := in.Plan
	plan.Unclear = interpret.Slow
	if in.Failures > 0 && !in.Settled {
		plan.Unclear = interpret.Wait
	}
	return plan, true
}

// reread takes in a model's answer if one has come, and asks for one if the file needs it.
// It returns the agenda that follows.
func (s *Scheduler) reread(tx *store.Tx, setup *run.Setup, doc *interpret.Document, now time.Time) (*agenda, error) {
	in, err := loadInterpretation(tx.Reader)
	if err != nil {
		return nil, err
	}
	waitedFor := in.Run
	answered, err := s.collect(tx, &in, doc, now)
	if err != nil {
		return nil, err
	}
	plan, wanted := in.planFor(setup.Config, doc)
	a := newAgenda(setup.Config, doc.Read(plan))
	if answered && wanted {
		a.changes = a.reading.Changes(s.Secrets.Mask)
		if told := file.Digest(changeSummary(a)); told == in.Told {
			a.changes = nil
		} else {
			in.Told = told
		}
	}
	if wanted && a.reading.Stale && in.Run == "" {
		if a.rereadAt, err = s.ask(tx, setup, &in, doc, now); err != nil {
			return nil, err
		}
	}
	a.interpreting = wanted && in.isAwaited()
	if in.Run == waitedFor {
		return a, nil
	}
	return a, in.save(tx)
}

// changeSummary spells how a reading differs from the literal one, in a way that does not depend on line numbers.
func changeSummary(a *agenda) string {
	var parts []string
	for _, b := range a.batches {
		for _, order := range b.Orders {
			if quote := a.reading.Quotes[order.Line]; quote != "" {
				parts = append(parts, b.Key)
			}
		}
	}
	slices.Sort(parts)
	return fmt.Sprint(slices.Compact(parts), a.reading.Regrouped())
}

// collect deals with the end of the run that asked, and reports whether it brought a new plan.
func (s *Scheduler) collect(tx *store.Tx, in *interpretation, doc *interpret.Document, now time.Time) (bool, error) {
	if in.Run == "" {
		return false, nil
	}
	run, err := tx.Run(in.Run)
	if err != nil && !errors.Is(err, store.ErrNotFound) || err == nil && run.Open() {
		return false, err
	}
	steps, err := tx.Steps(in.Run)
	if err != nil {
		return false, err
	}
	question := in.Question
	in.Run, in.Question = "", interpret.Question{}
	var reply llm.Message // One that calls no tool may not have been stored.
	for _, step := range steps {
		if step.Message.Role == llm.Assistant {
			reply = step.Message
		}
	}
	if reply.Role == "" && run.Status != store.Done {
		in.Settled = run.Status == store.Stopped
		in.backOff(now)
		return false, nil
	}
	plan, invalid := doc.Accept(question, reply)
	if invalid != nil {
		s.Log.Warn(FileName+" was not interpreted", zap.String("run", run.ID), zap.Error(invalid))
		in.Answers++
		in.Settled = in.Answers >= maxAnswers
		in.backOff(now)
		return false, nil
	}
	in.Plan, in.Settled = plan, true
	in.Failures, in.Retry = 0, time.Time{}
	return true, nil
}

func (in *interpretation) backOff(now time.Time) {
	in.Retry = now.Add(backoff(in.Failures))
	in.Failures++
}

// ask starts the run that has the model read the file. If that has to wait, it returns until when.
func (s *Scheduler) ask(
	tx *store.Tx, setup *run.Setup, in *interpretation, doc *interpret.Document, now time.Time,
) (later time.Time, err error) {
	cfg := setup.Config
	name := cfg.DefaultAgent().Model
	asked := doc.Version() + " " + name
	if today := run.Day(cfg, now); in.Day != today {
		in.Day, in.Count = today, 0
	}
	switch {
	case asked == in.Asked && in.Settled:
		return time.Time{}, nil
	case asked == in.Asked && in.Retry.After(now):
		return in.Retry, nil
	case in.Count >= interpretationsPerDay:
		_, midnight := when.DayAround(now, cfg.Location())
		return midnight, nil
	}
	as, err := access.Heartbeat(cfg, tx.Reader, chat.Address{})
	if err != nil {
		return time.Time{}, err
	}
	model, _ := setup.Models.Get(name)
	question := doc.QuestionFor(model, s.Secrets.Mask)
	if question.Prompt == "" {
		return time.Time{}, nil
	}
	run, err := s.Engine.Start(tx, run.Spec{
		Kind:  store.Interpret,
		As:    as,
		Label: "Reading " + FileName,
		Input: chat.Incoming{Text: question.Prompt},
	})
	if _, isFull := errors.AsType[*access.RefusalError](err); isFull {
		return now.Add(firstBackoff), nil
	}
	if asked != in.Asked {
		in.Answers, in.Failures, in.Settled = 0, 0, false
	}
	in.Asked, in.Question, in.Run, in.Retry = asked, question, run.ID, time.Time{}
	in.Count++
	return time.Time{}, err
}

// changesNotice words how the interpretation differs from the literal reading.
func changesNotice(changes []string) string {
	return "📖 I read " + FileName + " like this:\n" + strings.Join(changes, "\n") +
		"\nTo correct a task, end its line with its schedule, like “(every day at 08:00)”. /tasks shows them all."
}

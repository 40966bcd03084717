// This file says how a HEARTBEAT.md would be read, with no daemon and no store.

package schedule

import (
	"context"
	"io"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/interpret"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool/files"
)

// FileCheck finds the problems of HEARTBEAT.md, as far as a run may read it.
func FileCheck(run *run.Handle) files.Check {
	cfg := run.Setup.Config
	path := filePath(cfg)
	return files.Check{Path: path, Problems: func() (found []files.Problem) {
		source, err := run.Files.Open(path)
		if err != nil {
			return nil
		}
		defer source.Close()
		a, mask := newAgenda(cfg, read(source).parse().Read(interpret.Plan{})), cfg.Masker().Mask
		for _, problem := range a.problems {
			text := FileName + ": " + mask(describeProblem(problem))
			found = append(found, files.Problem{Path: path, Key: mask(problem.Text), Text: text})
		}
		for _, warning := range a.reading.Warnings { // These have no path, as an interpretation may yet settle them.
			text := FileName + ": " + warning.Describe(mask)
			found = append(found, files.Problem{Key: mask(warning.Source), Text: text})
		}
		return found
	}}
}

// Check says how a file would be understood without a model. With a nil config, it checks nothing that depends on one.
func Check(cfg *config.Config, file io.Reader) Overview {
	return check(cfg, read(file).parse().Read(interpret.Plan{}))
}

// CheckInterpreted is Check with one request to a model, if the file needs it.
// With an error, it returns the literal reading.
func CheckInterpreted(ctx context.Context, cfg *config.Config, model model.Model, file io.Reader) (Overview, error) {
	doc := read(file).parse()
	question := doc.QuestionFor(model, cfg.Masker().Mask)
	if !doc.NeedsModel() || question.Prompt == "" {
		return check(cfg, doc.Read(interpret.Plan{})), nil
	}
	var plan interpret.Plan
	reply, err := model.Generate(ctx, interpret.Request(model, question.Prompt))
	if err == nil {
		plan, err = doc.Accept(question, reply.Message)
	}
	return check(cfg, doc.Read(plan)), err
}

func check(cfg *config.Config, reading *interpret.Reading) Overview {
	a, now, mask := newAgenda(cfg, reading), time.Now(), cfg.Masker().Mask
	a.bind(nil, now, mask)
	view, described := newOverview(a, mask), map[*Order]Summary{}
	for _, o := range a.orders {
		all := o.writtenPauses()
		d := Summary{Paused: all.cover(now), Ended: o.isOver(now)}
		if next := o.next(all, now); next.Before(never) && o.On == "" {
			d.Next = next
		}
		described[o] = d
	}
	for _, orders := range groupBy(a.orders, (*Order).group) {
		view.Entries = append(view.Entries, entryOf(orders, clip.Line(titleOf(orders...), labelLength), described))
	}
	view.CallsPerDay = callsPerDay(a.orders, described)
	return view
}

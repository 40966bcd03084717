package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// A stub stands in a chat's history for exposed text. It holds nothing that a stranger could have chosen, so it does
// not expose. The tool UnfoldTool, given the stub's reference, returns the text and with it the mark.

const (
	// UnfoldTool is the tool whose query can be a stub's reference.
	UnfoldTool = "recall"
	// SummaryReference is that of a chat's summary, if it was made from exposed text.
	SummaryReference = "#summary"

	maxUnfolded       = 32 << 10
	maxUnfoldedResult = 4 << 10
)

// Folds reports whether the run sees stubs. One that could not open them gets the text, and is exposed.
func (f Facts) Folds() bool {
	return f.Setup.Config.Tools.OutsideContent == config.OutsideAsk && f.As.Grant.Tools.Has(UnfoldTool)
}

// Reference returns what names a step in a stub.
func Reference(step store.Step) string { return "#" + strconv.FormatInt(step.ID, 10) }

// Stub returns the text that stands for something, which what describes.
func Stub(what, reference string) string {
	return fmt.Sprintf("[%s Not shown here. If the user refers to it, first call %s with the query %q.]",
		what, UnfoldTool, reference)
}

// Folded returns a stub in place of a delivery, or of all that the turn which ended with this step read and answered.
func (f Facts) Folded(step store.Step) store.Step {
	at := step.At.In(f.Setup.Config.Location()).Format("Jan 2 15:04")
	what := "I answered this on " + at + "."
	switch {
	case step.Details.Order != "":
		what = fmt.Sprintf("On %s I sent the user a report for %q.", at, step.Details.Order)
	case step.Run == "":
		what = "On " + at + " I sent the user a report."
	}
	step.Message = llm.Message{Role: llm.Assistant, Text: Stub(what, Reference(step))}
	step.Details = store.StepDetails{Model: step.Details.Model, Density: step.Details.Density}
	return step
}

// orderOf names the work behind a report, unless outside text may have chosen the name.
func (a *active) orderOf(db *store.Reader) (string, error) {
	root, err := db.Run(a.Root)
	if err != nil || root.Origin == "" && root.Exposure != "" {
		return "", err
	}
	return root.Label, nil
}

// Unfold returns the text behind a stub's reference, and exposes the run by it. It reports false if there is none
// that the run may read.
func (a *active) Unfold(reference string) (text string, found bool, err error) {
	name, isReference := strings.CutPrefix(reference, "#")
	if !isReference {
		return "", false, nil
	}
	var exposure string
	if id, notNumber := strconv.ParseInt(name, 10, 64); notNumber == nil {
		text, exposure, err = a.unfoldStep(id)
	} else if reference == SummaryReference {
		var state store.Chat
		state, err = a.DB.Chat(a.Address)
		text, exposure = state.Summary, state.SummaryExposure
	} else {
		text, exposure, err = a.unfoldRequest(name)
	}
	if err != nil || text == "" {
		return "", false, err
	}
	a.Expose(exposure)
	return text, true, nil
}

func (a *active) unfoldStep(id int64) (text, exposure string, _ error) {
	u, err := a.DB.Utterance(id)
	if errors.Is(err, store.ErrNotFound) {
		return "", "", nil
	}
	chats, chatsErr := a.As.PastChats(a.Setup.Config, a.DB)
	mayRead := u.Chat == a.Address || slices.Contains(chats, store.SearchedAs(u.Chat))
	if err = errors.Join(err, chatsErr); err != nil || !mayRead {
		return "", "", err
	}
	if u.Run == "" {
		text = clip.Short(u.Message.Text, maxUnfolded)
		if u.Details.Sources != "" {
			text += "\n\nIts sources:\n" + u.Details.Sources
		}
		return text, u.Details.Exposure, nil
	}
	steps, err := a.DB.Steps(u.Run)
	return transcriptOf(steps, u.Chat, a.Address), store.ExposureOf(steps), err
}

// transcriptOf writes out a turn, keeping its end if it is long. What its tools read is shown in its own chat only.
func transcriptOf(steps []store.Step, in, reader chat.Address) string {
	var text strings.Builder
	for _, step := range steps {
		if said := step.Said(); said != "" {
			speaker := llm.Assistant
			if step.Message.Role == llm.User {
				speaker = llm.User
			}
			fmt.Fprintf(&text, "%s: %s\n", speaker, said)
		} else if step.Message.Role == llm.ToolResult && in == reader {
			source := cmp.Or(step.Details.Source, "a tool")
			fmt.Fprintf(&text, "from %s: %s\n", source, clip.Short(step.Message.Text, maxUnfoldedResult))
		}
	}
	return clip.Tail(text.String(), maxUnfolded)
}

func (a *active) unfoldRequest(id string) (text, exposure string, _ error) {
	open, err := a.DB.OpenRequestsIn(a.Address, requestsTold)
	i := slices.IndexFunc(open, func(q store.Request) bool { return q.ID == id })
	if err != nil || i < 0 {
		return "", "", err
	}
	return a.engine.quote(open[i]), open[i].Exposure, nil
}

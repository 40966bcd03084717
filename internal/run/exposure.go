package run

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const maxSourceLength = 120

// Reached is the key under which the details of a result list where its call went.
const Reached = "reached"

// exposure is a run's mark of outside content. Each of the run's writes stores it with the run.
type exposure struct {
	mu sync.Mutex
	// now is the first source, and atReply what that was when the model wrote its latest reply.
	now, atReply string
	// ofCommands is the Exposure of the run's Confinement.
	ofCommands atomic.Value
}

// Expose marks the run as having read text from a source that a stranger could have written to. The empty
// source does nothing. It has to be called before the text is stored or sent to the model.
func (a *active) Expose(source string) {
	a.exposure.mu.Lock()
	defer a.exposure.mu.Unlock()
	if a.exposure.now == "" && source != "" {
		a.exposure.now = clip.Line(a.engine.Secrets.Mask(source), maxSourceLength)
	}
}

// ExposedBy returns the first source of outside content in the run, or "". That includes all that its commands have
// opened up to this moment, so a connection is judged by what came before it.
func (a *active) ExposedBy() string {
	if find, _ := a.exposure.ofCommands.Load().(func() string); find != nil && a.KnownExposure() == "" {
		a.Expose(find())
	}
	return a.KnownExposure()
}

// KnownExposure is ExposedBy without a look at the run's commands. It is for the code that follows those.
func (a *active) KnownExposure() string {
	a.exposure.mu.Lock()
	defer a.exposure.mu.Unlock()
	return a.exposure.now
}

// CallsExposedBy is ExposedBy as it stood when the model wrote the current calls.
// What one call of a step reads cannot have influenced the other calls of that step.
func (a *active) CallsExposedBy() string {
	a.exposure.mu.Lock()
	defer a.exposure.mu.Unlock()
	return a.exposure.atReply
}

func (e *exposure) replied(source string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.atReply = source
}

// restart is for a Probe, each of whose calls has an exposure of its own.
func (e *exposure) restart(source string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.now, e.atReply = source, source
}

// restoreExposure takes up the marks of a run as it was stored.
func (a *active) restoreExposure(steps []store.Step) {
	a.Expose(cmp.Or(a.Exposure, store.ExposureOf(steps)))
	for _, step := range slices.Backward(steps) {
		if step.Message.Role == llm.Assistant {
			a.exposure.replied(step.Details.Exposure)
			return
		}
	}
}

// ExposeByNames gives the run the mark of a file's name that stands in a result, unless the call had that name.
func (a *active) ExposeByNames(result, call string) {
	if a.KnownExposure() != "" {
		return
	}
	source, err := a.DB.NameExposure(result, call)
	if err != nil {
		source = "a file whose origin could not be checked"
	}
	a.Expose(source)
}

// ExposeByFile gives the run the mark of a file that it reads, if that has one.
func (a *active) ExposeByFile(name string) error {
	path, err := a.Files.Resolve(name)
	if err != nil {
		return nil //nolint:nilerr // The run cannot read it either.
	}
	a.Files.Show(name)
	source, err := a.DB.FileExposure(path)
	a.Expose(source)
	return err
}

// MarkFile gives a file the mark of a source. It is called before the file is written.
func (a *active) MarkFile(name, source string) error {
	path, err := a.Files.Resolve(name)
	if err != nil || source == "" {
		return nil //nolint:nilerr // The run cannot write it either.
	}
	return a.Write(func(tx *store.Tx) error { return tx.SetFileExposure(path, source) })
}

// sourceOf names a call whose result is outside text.
func sourceOf(call agent.Invocation) string {
	if host, ok := address.HostOf(call.Traits.Destination); ok {
		return call.Name + " of " + host
	}
	return "the result of " + call.Name
}

// outsideIn names the part of a message that its sender need not have written, or returns "".
func outsideIn(m chat.Incoming) string {
	isFile := func(file chat.Attachment) bool { return !isOwnVoiceNote(file) }
	switch {
	case m.Forwarded:
		return "a forwarded message"
	case len(m.Earlier) > 0:
		return "what others wrote in the group"
	case m.Added != "":
		return "what an app added to a message"
	case m.Quote != "":
		return "a quoted message"
	case slices.ContainsFunc(m.Attachments, isFile):
		return "a file in the chat"
	}
	return ""
}

// provenance says who wrote some inputs, as the details of the step that joins them.
func provenance(inputs []store.Input, root bool) (details store.StepDetails) {
	for _, input := range inputs {
		m := input.Message
		details.Spoken = details.Spoken || hasVoiceNote(m)
		byPerson := m.From.ID != ""
		details.Exposure = cmp.Or(details.Exposure, outsideIn(m), input.Exposure)
		if byPerson && !m.Forwarded && m.Text != "" {
			details.Typed += m.Text + "\n"
		}
	}
	// Only an input that comes from nobody, and is not the first of a tree, can be a model's.
	fromNobody := func(input store.Input) bool { return input.Message.From.ID == "" }
	details.Verbatim = root || !slices.ContainsFunc(inputs, fromNobody)
	return details
}

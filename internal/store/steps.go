package store

import (
	"slices"
	"time"

	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// Step is one part of a run's step: its input, the model's reply, or a call's result.
type Step struct {
	ID int64
	// Run is empty for what another run delivered to a chat.
	Run     string
	Turn    int64
	At      time.Time
	Message llm.Message
	Details StepDetails
}

// StepDetails is what is kept with a message but not shown to the model.
type StepDetails struct {
	// Model and Usage belong to a reply, Tool to a result.
	Model string         `json:"model,omitempty"`
	Usage llm.Usage      `json:"usage,omitzero"`
	Tool  map[string]any `json:"tool,omitempty"`
	// Density is how many tokens the provider counted in a reply's request, for each that was estimated.
	Density float64 `json:"density,omitempty"`
	// Refused is set once a provider has refused a request for this message, which later ones therefore leave out.
	Refused bool `json:"refused,omitempty"`
	// Said is what a person wrote or read of the message, where that is not simply its text:
	// a user's words without what Vigil adds to them, or what a call delivered. It outlives the other details.
	Said string `json:"-"`
	// Exposure is the source of the outside content that the message holds, or that its writer had read.
	// It too outlives the other details.
	Exposure string `json:"-"`
	// Verbatim is set on a message that no model wrote and that may hold outside text, such as a fetched page.
	Verbatim bool `json:"verbatim,omitempty"`
	// Spoken is set on a user's message that came as a voice note.
	Spoken bool `json:"spoken,omitempty"`
	// Source names what the call behind a result has read, such as a URL or a file.
	Source string `json:"source,omitempty"`
	// Order names the work behind a report, for its stub.
	Order string `json:"order,omitempty"`
	// Sources are those of the run behind a report, one a line. They are read back only as part of an Utterance.
	Sources string `json:"-"`
	// Typed is what a person typed of a message, without what they quoted or forwarded.
	Typed string `json:"-"`
}

const selectSteps = `SELECT id, run, turn, at, message, details, coalesce(said, ''), exposure,
	coalesce(typed, '') FROM steps `

func (s *Step) fields() []any {
	return []any{&s.ID, &s.Run, &s.Turn, &s.At, asJSON{&s.Message}, asJSON{&s.Details}, &s.Details.Said,
		&s.Details.Exposure, &s.Details.Typed}
}

// AddStep appends a message to a run, and so to its chat's history if the run is a turn.
func (tx *Tx) AddStep(run Run, m llm.Message, details StepDetails) error {
	if m.Role == llm.Assistant {
		if err := tx.exec(`UPDATE runs SET steps = steps + 1 WHERE id = ?`, run.ID); err != nil {
			return err
		}
	}
	if err := tx.ExposeRun(run.ID, details.Exposure); err != nil {
		return err
	}
	var inChat any
	if run.Kind == Turn {
		inChat = run.Address
	}
	return tx.addStep(run.ID, inChat, run.Turn, m, details)
}

func (tx *Tx) addStep(run string, inChat any, turn int64, m llm.Message, details StepDetails) error {
	m.Images = slices.Clone(m.Images)
	for i, image := range m.Images {
		if image.Path != "" { // attachments.LoadPhotos reads it from there.
			m.Images[i].Data = nil
		}
	}
	err := tx.exec(`INSERT INTO steps (run, chat, turn, at, message, details, said, exposure, typed, sources)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, iif(?2 IS NULL, NULL, nullif(?7, '')), ?8, nullif(?9, ''), nullif(?10, ''))`,
		run, inChat, turn, time.Now(), asJSON{m}, asJSON{details}, details.Said, details.Exposure,
		details.Typed, details.Sources)
	if in, ok := inChat.(chat.Address); ok && err == nil {
		return tx.index(Utterance{Step{Message: m, Details: details}, in})
	}
	return err
}

// MarkRefused sets Refused in the details of some steps.
func (tx *Tx) MarkRefused(steps []int64) error {
	return tx.exec(`UPDATE steps SET details = json_set(details, '$.refused', json('true'))
		WHERE id IN (SELECT value FROM json_each(?))`, asJSON{steps})
}

// Steps returns a run's messages in the order of their commits.
func (r *Reader) Steps(run string) ([]Step, error) {
	return all[Step](r, selectSteps+`WHERE run = ? ORDER BY id`, run)
}

// SourcesOf returns the first few distinct sources in the steps of a run, and of the children that it has waited for.
func (r *Reader) SourcesOf(run Run, limit int) ([]string, error) {
	return all[string](r, `WITH RECURSIVE family (id) AS (
			SELECT ?1 UNION ALL
			SELECT runs.id FROM family JOIN runs ON root = ?2 AND parent = family.id AND kind IN ('subagent', 'task')
		) SELECT details ->> 'source' AS source FROM steps WHERE run IN family AND source IS NOT NULL GROUP BY source
		ORDER BY min(id) LIMIT ?3`,
		run.ID, run.Root, limit)
}

// Messages returns what the model sees of the steps.
func Messages(steps []Step) []llm.Message {
	messages := make([]llm.Message, len(steps))
	for i, step := range steps {
		messages[i] = step.Message
	}
	return messages
}

// BeginCall records that a call has begun.
func (tx *Tx) BeginCall(run, call string) error {
	return tx.exec(`INSERT OR IGNORE INTO begun VALUES (?, ?)`, run, call)
}

// CallBegun reports whether a call of an open run has begun.
func (r *Reader) CallBegun(run, call string) (bool, error) {
	return one[bool](r, `SELECT EXISTS (SELECT 1 FROM begun WHERE run = ? AND call = ?)`, run, call)
}

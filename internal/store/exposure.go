package store

import "github.com/vigil/vigil/pkg/chat"

// An exposure is the mark of outside content: a short phrase, such as "web_fetch of example.com",
// that says where text which a stranger could have written came from. It is empty where there is none.

// ExposeRun sets a run's exposure, unless it has one already.
func (tx *Tx) ExposeRun(id, source string) error {
	if source == "" {
		return nil
	}
	return tx.exec(`UPDATE runs SET exposure = ? WHERE id = ? AND exposure = ''`, source, id)
}

// ExposureOf returns the first exposure among some steps.
func ExposureOf(steps []Step) string {
	for _, step := range steps {
		if step.Details.Exposure != "" {
			return step.Details.Exposure
		}
	}
	return ""
}

// Typed returns the latest messages that people typed in a chat and that contain some text, ignoring ASCII case.
// It leaves out the turns before since.
func (r *Reader) Typed(in chat.Address, since int64, containing string) ([]string, error) {
	return all[string](r, `SELECT typed FROM steps INDEXED BY typed_steps
		WHERE chat = ? AND typed IS NOT NULL AND turn >= ? AND instr(lower(typed), lower(?))
		ORDER BY id DESC LIMIT 200`, in, since, containing)
}

// TypedIn returns what people typed to a run.
func (r *Reader) TypedIn(run string) ([]string, error) {
	return all[string](r, `SELECT typed FROM steps WHERE run = ? AND typed IS NOT NULL ORDER BY id`, run)
}

// StepsMentioning returns the steps whose text or calls contain some text, oldest first: those of a run's tree, the
// latest of its chat, and those of the latest work that reported to that chat.
func (r *Reader) StepsMentioning(run Run, text string) ([]Step, error) {
	return all[Step](r, selectSteps+`WHERE id IN (
			SELECT id FROM steps WHERE run IN (SELECT id FROM runs WHERE root = ?1 OR root IN (
				SELECT id FROM runs WHERE address = ?2 AND parent = '' AND turn = 0 ORDER BY seq DESC LIMIT 50
			)) UNION
			SELECT * FROM (SELECT id FROM steps WHERE chat = ?2 ORDER BY turn DESC LIMIT 400)
		) AND instr(lower(message), lower(?3)) ORDER BY id`, run.Root, run.Address, text)
}

// TaintedLines returns the lines that exposed runs added to HEARTBEAT.md, under a release that did not hold them.
func (r *Reader) TaintedLines() ([]string, error) {
	return all[string](r, `SELECT substr(address, 6) FROM planted WHERE address GLOB 'line:*'`)
}

// IsTainted reports whether an exposed run put an address in an instruction file, under such a release.
func (r *Reader) IsTainted(address string) (bool, error) {
	return one[bool](r, `SELECT count(*) > 0 FROM planted WHERE address = ?`, address)
}

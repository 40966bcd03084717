package store

import (
	"slices"

	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// Chat is the state of a conversation.
type Chat struct {
	// Turn is the number of the latest turn. The model sees the history from step FirstStep of turn FirstTurn on,
	// and Summary in place of what came before.
	Turn, FirstTurn, FirstStep int64
	Summary                    string
	// SummaryExposure is the exposure of what Summary was made from.
	SummaryExposure string
	// StaleTurn is the latest turn whose signed reasoning no longer fits the history, because that was shortened
	// or summed up. Providers would refuse such reasoning, so it is left out of requests up to this turn.
	StaleTurn int64
	// Model is the one chosen with /model, if any.
	Model string
}

func (c *Chat) fields() []any {
	return []any{&c.Turn, &c.FirstTurn, &c.FirstStep, &c.Summary, &c.StaleTurn, &c.Model, &c.SummaryExposure}
}

// Chat returns the state of a conversation, which is zero until it begins.
func (r *Reader) Chat(in chat.Address) (Chat, error) {
	return oneOrZero[Chat](r, `SELECT turn, first_turn, first_step, summary, stale_turn, model, summary_exposure
		FROM chats WHERE address = ?`, in)
}

// NextTurn takes the number for a chat's next turn.
func (tx *Tx) NextTurn(in chat.Address) (int64, error) {
	return one[int64](tx.Reader, `INSERT INTO chats (address, turn) VALUES (?, 1)
		ON CONFLICT DO UPDATE SET turn = turn + 1 RETURNING turn`, in)
}

// RestartChat puts all that was said or delivered so far out of the model's context. It stays in the store.
func (tx *Tx) RestartChat(in chat.Address) error {
	turn, err := tx.NextTurn(in)
	if err == nil {
		err = tx.SetOverheard(in, nil)
	}
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE chats SET first_turn = ?, first_step = 0, summary = '', summary_exposure = ''
		WHERE address = ?`, turn+1, in)
}

// SetChatModel chooses the model for a chat's turns. The empty name stands for the agent's own.
func (tx *Tx) SetChatModel(in chat.Address, model string) error {
	return tx.exec(`INSERT INTO chats (address, model) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET model = ?2`, in, model)
}

// AddToHistory adds text that was delivered to a chat to its history, ahead of its next turn.
func (tx *Tx) AddToHistory(in chat.Address, text, exposure string) error {
	return tx.AddReportToHistory(in, text, "", StepDetails{Exposure: exposure})
}

// AddReportToHistory is AddToHistory for a report. The model sees note after the text, but the user was not sent it.
func (tx *Tx) AddReportToHistory(in chat.Address, text, note string, details StepDetails) error {
	state, err := tx.Chat(in)
	if err != nil {
		return err
	}
	if note != "" {
		details.Said = text
	}
	return tx.addStep("", in, state.Turn+1, llm.Message{Role: llm.Assistant, Text: text + note}, details)
}

// SumUp puts a summary in place of a chat's history up to a step.
// It does nothing if the chat has been restarted since it was read.
func (tx *Tx) SumUp(in chat.Address, read Chat, last Step, summary, exposure string) error {
	return tx.exec(`UPDATE chats SET first_turn = ?, first_step = ?, summary = ?, summary_exposure = ?
		WHERE address = ? AND first_turn = ? AND first_step = ?`,
		last.Turn, last.ID+1, summary, exposure, in, read.FirstTurn, read.FirstStep)
}

// MarkStale raises a chat's StaleTurn.
func (tx *Tx) MarkStale(in chat.Address, turn int64) error {
	return tx.exec(`UPDATE chats SET stale_turn = max(stale_turn, ?) WHERE address = ?`, turn, in)
}

// History returns what came before a turn in its chat and is still in the model's context.
// Of more than twice n steps, it returns the first and the last n.
func (r *Reader) History(turn Run, state Chat, n int) ([]Step, error) {
	// One comparison of (turn, id) would walk through all the steps of the first turn.
	steps, err := all[Step](r, selectSteps+`WHERE chat = ?1 AND turn = ?2 AND id >= ?3 AND turn <= ?4 AND run != ?5
		UNION ALL `+selectSteps+`WHERE chat = ?1 AND turn > ?2 AND turn <= ?4 AND run != ?5
		ORDER BY turn, id LIMIT +?6`,
		turn.Address, state.FirstTurn, state.FirstStep, turn.Turn, turn.ID, n)
	if err != nil || len(steps) < n {
		return steps, err
	}
	latest, err := all[Step](r, selectSteps+`WHERE chat = ? AND turn <= ? AND run != ?
		ORDER BY turn DESC, id DESC LIMIT +?`,
		turn.Address, turn.Turn, turn.ID, n)
	slices.Reverse(latest)
	overlap := slices.IndexFunc(latest, func(s Step) bool { return s.ID == steps[n-1].ID })
	return append(steps, latest[overlap+1:]...), err
}

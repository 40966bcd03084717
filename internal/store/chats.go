package store

import (
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// Chat is the state of a conversation.
type Chat struct {
	// Turn is the latest. The model sees the turns from FirstTurn on, and Summary for those before.
	Turn, FirstTurn int64
	Summary         string
	// Model is the one chosen with /model, if any.
	Model string
}

func (c *Chat) fields() []any { return []any{&c.Turn, &c.FirstTurn, &c.Summary, &c.Model} }

// Chat returns the state of a conversation, which is zero until it begins.
func (r *Reader) Chat(in chat.Address) (Chat, error) {
	return oneOrZero[Chat](r, `SELECT turn, first_turn, summary, model FROM chats WHERE address = ?`, in)
}

// NextTurn takes the number for a chat's next turn.
func (tx *Tx) NextTurn(in chat.Address) (int64, error) {
	return one[int64](tx.Reader, `INSERT INTO chats (address, turn) VALUES (?, 1) ON CONFLICT DO UPDATE SET turn = turn + 1 RETURNING turn`, in)
}

// RestartChat puts all that was said or delivered so far out of the model's sight. It stays in the store.
func (tx *Tx) RestartChat(in chat.Address) error {
	turn, err := tx.NextTurn(in)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE chats SET first_turn = ?, summary = '' WHERE address = ?`, turn+1, in)
}

// SetChatModel chooses the model for a chat's turns. The empty name stands for the agent's own.
func (tx *Tx) SetChatModel(in chat.Address, model string) error {
	return tx.exec(`INSERT INTO chats (address, model) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET model = ?2`, in, model)
}

// AddToHistory files text that was delivered to a chat ahead of its next turn.
func (tx *Tx) AddToHistory(in chat.Address, text string) error {
	state, err := tx.Chat(in)
	if err != nil {
		return err
	}
	return tx.addStep("", in, state.Turn+1, llm.Message{Role: llm.Assistant, Text: text}, StepDetails{})
}

// History returns what came before a turn in its chat, from firstTurn on.
func (r *Reader) History(turn Run, firstTurn int64) ([]Step, error) {
	return all[Step](r, selectSteps+`WHERE chat = ? AND turn BETWEEN ? AND ? AND run != ? ORDER BY turn, id`,
		turn.Address, firstTurn, turn.Turn, turn.ID)
}

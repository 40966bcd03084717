// This file holds what is particular to the endpoint's conversations, at api:AGENT:ID. An app may begin thousands,
// so they are searched as one chat, and each is closed once it cannot go on.

package store

import (
	"errors"

	"github.com/vigil/vigil/pkg/chat"
)

const conversationsChannel = "api"

// SearchedAs returns the address under which ChatsWithHistory lists a chat.
func SearchedAs(in chat.Address) chat.Address {
	if in.Channel == conversationsChannel {
		in.Thread = ""
	}
	return in
}

// searchedAs is SearchedAs for the column chat, or NULL if that is no conversation.
const searchedAs = `iif(chat GLOB 'api:*:*', substr(chat, 1, 3 + instr(substr(chat, 5), ':')), NULL)`

// Branch begins a conversation with the history that another had after a turn, and what was delivered before its next.
// The copies keep their times and marks. They belong to no stored run and are not indexed, so nothing is found twice.
func (tx *Tx) Branch(after Run, to chat.Address) error {
	state, err := tx.Chat(after.Address)
	if err != nil {
		return err
	}
	err = errors.Join(
		tx.exec(`INSERT INTO chats (address, turn, stale_turn) VALUES (?1, ?2, ?2)`, to, after.Turn),
		tx.exec(`INSERT INTO steps (run, chat, turn, at, message, details, said, exposure, typed, sources)
			SELECT iif(run = '', '', ?2 || '/' || turn), ?2, turn, at, message, details, said, exposure, typed, sources
			FROM steps WHERE chat = ?1 AND turn <= ?3 + 1 AND (turn <= ?3 OR run = '') ORDER BY turn, id`,
			after.Address, to, after.Turn))
	if err != nil || state.Summary == "" || state.FirstTurn > after.Turn { // Such a summary tells of later turns.
		return err
	}
	lastSummed, err := oneOrZero[int64](tx.Reader, `SELECT id FROM steps WHERE chat = ?2 AND turn = ?3 ORDER BY id
		LIMIT 1 OFFSET (SELECT count(*) - 1 FROM steps WHERE chat = ?1 AND turn = ?3 AND id < ?4)`,
		after.Address, to, state.FirstTurn, state.FirstStep)
	if err != nil {
		return err
	}
	return tx.SumUp(to, Chat{}, Step{ID: lastSummed, Turn: state.FirstTurn}, state.Summary, state.SummaryExposure)
}

// HasScheduled reports whether a run has added a job or a reminder that is not for another person.
func (r *Reader) HasScheduled(run string) (bool, error) {
	return one[bool](r, `SELECT EXISTS (SELECT 1 FROM changes WHERE run = ? AND iif(kind = 'order' AND before = '',
		after -> '$.plan' IS NOT NULL AND after -> '$.plan.Job.for' IS NULL, FALSE))`, run)
}

// OldConversations are those whose traces are gone, by which alone a request could find them. Only what was said
// stays, for as long as it does in any chat.
var OldConversations = Aging{`SELECT address FROM chats WHERE address GLOB 'api:*'
	AND address NOT IN (SELECT address FROM runs)
	AND NOT EXISTS (SELECT 1 FROM steps WHERE chat = address AND at >= ?1)`,
	append(dropToolTraffic("chat"),
		`DELETE FROM steps WHERE chat = ? AND NOT EXISTS (SELECT 1 FROM said WHERE rowid = steps.id)`,
		`DELETE FROM chats WHERE address = ?`,
	)}

package store

import (
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/words"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// maxIndexed is how much of a message can be found, in bytes.
	maxIndexed = 256 << 10
	// indexFormat is the latest migration that empties the index of words.
	indexFormat = 15
)

// Said returns what a person read or wrote of a step, which leaves out tool traffic.
func (s Step) Said() string {
	text := s.Details.Said
	if text == "" && s.Message.Role != llm.ToolResult {
		text = s.Message.Text
	}
	return clip.Head(strings.TrimSpace(text), maxIndexed)
}

// Utterance is a step in a chat, as a search finds it.
type Utterance struct {
	Step
	Chat chat.Address
}

const selectUtterances = `SELECT id, run, turn, at, json_object('role', message ->> 'role', 'text', message ->> 'text'),
	'{}', coalesce(said, ''), exposure, '', coalesce(sources, ''), chat FROM steps `

func (u *Utterance) fields() []any { return append(u.Step.fields(), &u.Details.Sources, &u.Chat) }

// Utterance returns a step in a chat, or ErrNotFound.
func (r *Reader) Utterance(id int64) (Utterance, error) {
	return one[Utterance](r, selectUtterances+`WHERE id = ? AND chat IS NOT NULL`, id)
}

// chatTerm marks a chat's rows in the index. It starts with §, so it cannot be a word.
func chatTerm(in chat.Address) string { return "§" + hex.EncodeToString([]byte(in.String())) }

// index makes a step searchable by the stems of its words. One without an ID is the one that was just inserted.
func (tx *Tx) index(u Utterance) error {
	var stems strings.Builder
	for _, term := range words.Terms(u.Said() + "\n" + u.Details.Sources) {
		stems.WriteString(words.Stem(term))
		stems.WriteByte(' ')
	}
	if stems.Len() == 0 {
		return nil
	}
	if whole := SearchedAs(u.Chat); whole != u.Chat {
		stems.WriteString(chatTerm(whole) + " ")
	}
	return tx.exec(`INSERT INTO said (rowid, terms) VALUES (coalesce(nullif(?, 0), last_insert_rowid()), ?)`,
		u.ID, stems.String()+chatTerm(u.Chat))
}

// indexAll fills the empty index.
func (tx *Tx) indexAll() error {
	for after := int64(0); ; {
		page, err := all[Utterance](tx.Reader, selectUtterances+`WHERE id > ? AND +chat IS NOT NULL
			ORDER BY id LIMIT 64`, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, u := range page {
			if err := tx.index(u); err != nil {
				return err
			}
			after = u.ID
		}
	}
}

// ChatsWithHistory lists the chats and topics in which something was said, each as it is SearchedAs.
func (r *Reader) ChatsWithHistory() ([]chat.Address, error) {
	// A semicolon sorts after the colon, and so passes over all of an agent's conversations.
	names, err := all[string](r, `WITH RECURSIVE found (chat) AS (
			SELECT min(chat) FROM steps WHERE chat IS NOT NULL UNION ALL
			SELECT (SELECT min(s.chat) FROM steps AS s WHERE s.chat > coalesce(`+
		strings.ReplaceAll(searchedAs, "chat", "found.chat")+` || ';', found.chat)) FROM found WHERE chat IS NOT NULL
		) SELECT chat FROM found WHERE chat IS NOT NULL`)
	var chats []chat.Address
	for _, name := range names {
		if in, err := chat.ParseAddress(name); err == nil {
			chats = append(chats, SearchedAs(in))
		}
	}
	return chats, err
}

// Past is the part of the history that one search may read. Its methods deal in the ids of steps.
type Past struct {
	db          *Reader
	chats       []chat.Address
	first, last int64
	own         []int64
}

// Past returns what was said in some chats from one time and before another, either of which may be zero.
// It leaves out the steps of the run that asks, and those of its root.
func (r *Reader) Past(by Run, chats []chat.Address, from, before time.Time) (p Past, err error) {
	p = Past{db: r, chats: chats, last: math.MaxInt64}
	// A branch's copies have old times and new ids, so only what is indexed can stand for a time.
	const latestBefore = ` FROM steps WHERE chat IS NOT NULL AND at < ?
		AND EXISTS (SELECT 1 FROM said WHERE rowid = steps.id) ORDER BY at DESC, id DESC LIMIT 1`
	if !from.IsZero() {
		p.first, err = oneOrZero[int64](r, `SELECT id + 1`+latestBefore, from)
		if err != nil {
			return p, err
		}
	}
	if !before.IsZero() {
		p.last, err = oneOrZero[int64](r, `SELECT id`+latestBefore, before)
		if err != nil {
			return p, err
		}
	}
	p.own, err = all[int64](r, `SELECT id FROM steps WHERE run IN (?, ?)`, by.ID, by.Root)
	return p, err
}

func (p Past) isOwn(id int64) bool { return slices.Contains(p.own, id) }

// Latest returns the latest steps that hold all of some stems, newest first.
// FTS5's own ranking would read every match of a common word.
func (p Past) Latest(limit int, stems ...string) ([]int64, error) {
	chats := make([]string, len(p.chats))
	for i, in := range p.chats {
		chats[i] = chatTerm(in)
	}
	parts := []string{`("` + strings.Join(chats, `" OR "`) + `")`}
	for _, stem := range stems {
		parts = append(parts, `"`+stem+`"`)
	}
	match := strings.Join(parts, " AND ")
	ids, err := all[int64](p.db, `SELECT rowid FROM said WHERE said MATCH ? AND rowid BETWEEN ? AND ?
		ORDER BY rowid DESC LIMIT ?`, match, p.first, p.last, limit)
	return slices.DeleteFunc(ids, p.isOwn), err
}

// Around returns a step with up to n on either side of it in its chat, oldest first.
// None is further from it in time than gap.
func (p Past) Around(id int64, n int, gap time.Duration) ([]int64, error) {
	step, err := all[stepLocation](p.db, `SELECT chat, at FROM steps WHERE id = ?`, id)
	if err != nil || len(step) == 0 {
		return nil, err
	}
	ids, err := all[int64](p.db, `SELECT id FROM steps WHERE id IN (
			SELECT * FROM (SELECT rowid FROM said WHERE said MATCH ?1 AND rowid BETWEEN ?2 AND ?3
			ORDER BY rowid DESC LIMIT ?5 + 1) UNION ALL
			SELECT * FROM (SELECT rowid FROM said WHERE said MATCH ?1 AND rowid > ?3 AND rowid <= ?4
			ORDER BY rowid LIMIT ?5)
		) AND abs(at - ?6) <= ?7 ORDER BY id`, `"`+chatTerm(step[0].chat)+`"`,
		p.first, id, p.last, n, step[0].at, gap.Milliseconds())
	return slices.DeleteFunc(ids, p.isOwn), err
}

type stepLocation struct {
	chat chat.Address
	at   time.Time
}

func (w *stepLocation) fields() []any { return []any{&w.chat, &w.at} }

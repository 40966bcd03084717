// This file finds the turn for a request. Clients have no ids: they send the whole conversation each time.
//
// So the store's keys of seen messages tie digests to turns. A conversation goes on if the client's copy is exactly
// as Vigil left it. Any other, as after an edit, begins a new one. That takes from the store as much of the copy as
// Vigil has itself heard and said, with the marks that it had, and quotes the rest as outside content.

package endpoint

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// retryWindow is how long after a turn's end its request can come again as a retry.
	retryWindow = 2 * time.Minute
	// instructionsLast is how long a conversation may rest before a client's instructions are shown again.
	// It is shorter than the silence after which outside content leaves the history.
	instructionsLast = 20 * time.Minute
	// maxOwnLine is the longest line that counts as the owner's own words, and maxQuoted the most of a client's
	// copy that is quoted, in bytes.
	maxOwnLine = 2000
	maxQuoted  = 64 << 10
	// maxWorking is how many of the endpoint's turns may be at work at once.
	maxWorking = 32
	// maxUnknown is how many of a copy's latest messages are passed over in search of one that Vigil has said.
	maxUnknown = 1000
)

func digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func key(texts ...string) string { return config.APIChannel + ":" + digest(texts...) }

// requestKey leads to the turn that a request began.
func (r *request) requestKey() string { return key("request", r.digest) }

// answeredKey is set once a caller has had a turn's answer.
func answeredKey(turn string) string { return key("answered", turn) }

// instructedKey is set if a turn's model has seen the request's instructions.
func (r *request) instructedKey(turn string) string { return key("instructed", turn, r.instructions) }

// historyKeys has a key for each message that is an answer, and "" for the others. It leads to the turn after which
// a client's copy holds the messages up to there. Of a user's message it reads only the last line, because clients
// put documents before the newest and leave them out when they send it again.
func (r *request) historyKeys(messages []message) []string {
	keys := make([]string, len(messages))
	before := key("history", r.Model)
	var asked string
	for i, m := range messages {
		text := m.Content.text()
		if m.Role == "user" {
			asked = cmp.Or(lastLine(text), asked)
			continue
		}
		keys[i] = key(before, asked, strings.Join(strings.Fields(text), " "))
		before, asked = keys[i], ""
	}
	return keys
}

// answerKey is the history's key once the client has an answer.
func (r *request) answerKey(answer string) string {
	keys := r.historyKeys(append(slices.Clip(r.earlier),
		message{"user", content{{Type: "text", Text: r.text}}},
		message{"assistant", content{{Type: "text", Text: answer}}}))
	return keys[len(keys)-1]
}

func lastLine(text string) string {
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}

func link(tx *store.Tx, key, turn string) error {
	_, err := tx.MarkSeen(key)
	return errors.Join(err, tx.SetSeenRun(key, turn))
}

// linked returns the turn that a key leads to, which is zero if there is none or it has been pruned.
func linked(db *store.Reader, key string) (turn store.Run, err error) {
	id, err := db.SeenRun(key)
	if err == nil {
		turn, err = db.Run(id)
	}
	if errors.Is(err, store.ErrNotFound) {
		return store.Run{}, nil
	}
	return turn, err
}

// repeated returns the turn of which a request is a retry, or zero. The same request is a new one once its answer
// has arrived: somebody wants another answer, or the light switched again.
func repeated(db *store.Reader, req *request) (store.Run, error) {
	turn, err := linked(db, req.requestKey())
	if err != nil || turn.ID == "" || turn.Open() {
		return turn, err
	}
	answered, err := linked(db, answeredKey(turn.ID))
	if time.Since(turn.Ended) > retryWindow || answered.ID != "" && !req.retried {
		return store.Run{}, err
	}
	return turn, err
}

// lastKnown returns the latest turn up to which a client's copy is as Vigil left it, or zero, and the copy's rest.
func lastKnown(db *store.Reader, req *request) (last store.Run, unknown []message, err error) {
	keys := req.historyKeys(req.earlier)
	for i := len(keys) - 1; i >= max(0, len(keys)-maxUnknown); i-- {
		if keys[i] == "" {
			continue
		}
		if last, err = linked(db, keys[i]); err != nil || last.ID != "" {
			return last, req.earlier[i+1:], err
		}
	}
	return store.Run{}, req.earlier, nil
}

// conversationAfter returns where the turn after last belongs. That is last's own conversation if neither it nor
// the client's copy has gone on since. last may be zero.
func conversationAfter(tx *store.Tx, user chat.Address, last store.Run, endsCopy bool) (chat.Address, error) {
	fresh := chat.Address{Channel: user.Channel, Chat: user.Chat, Thread: agent.NewID()}
	if last.ID == "" {
		return fresh, nil
	}
	state, err := tx.Chat(last.Address)
	if err != nil || endsCopy && state.Turn == last.Turn {
		return last.Address, err
	}
	return fresh, tx.Branch(last, fresh)
}

// start stores the turn for a request that is no retry.
func (c *Channel) start(tx *store.Tx, req *request) (store.Run, error) {
	last, unknown, err := lastKnown(tx.Reader, req)
	if err := cmp.Or(err, c.checkRoom(tx.Reader, req)); err != nil {
		return store.Run{}, err
	}
	user := chat.Address{Channel: config.APIChannel, Chat: req.Model}
	in, err := conversationAfter(tx, user, last, len(unknown) == 0)
	if err != nil {
		return store.Run{}, err
	}
	as, accessErr := access.Of(c.config(), tx.Reader, user, in, false)
	added, err := req.added(tx.Reader, last, unknown)
	if err := cmp.Or(accessErr, err); err != nil {
		return store.Run{}, err
	}
	spec := run.Spec{Kind: store.Turn, As: as, Input: chat.Incoming{
		Address: in, Text: req.text, Added: c.Secrets.Mask(added), Attachments: req.files,
	}}
	// Apps put retrieved documents into the user's message, with no mark that they all share. None fits in one line.
	if len(req.text) <= maxOwnLine && !strings.ContainsAny(req.text, "\n\r") {
		spec.Input.From.ID = user.Chat
	} else {
		spec.Exposure = "a long message from an app, which may hold documents"
	}
	turn, err := c.Engine.Start(tx, spec)
	if err != nil {
		return turn, err
	}
	return turn, errors.Join(link(tx, req.requestKey(), turn.ID), link(tx, req.instructedKey(turn.ID), turn.ID))
}

// added returns what the model has not seen of a client's instructions and copy. last may be zero.
func (r *request) added(db *store.Reader, last store.Run, unknown []message) (string, error) {
	instructions := r.instructions
	instructed, err := linked(db, r.instructedKey(last.ID))
	if instructed.ID != "" && time.Since(last.Created) < instructionsLast {
		instructions = ""
	}
	if len(unknown) == 0 {
		return instructions, err
	}
	var copied strings.Builder
	for _, m := range unknown {
		fmt.Fprintf(&copied, "\n%s: %s", m.Role, m.Content.text())
	}
	heading := "The conversation so far:"
	if last.ID != "" {
		heading = "The conversation went on:"
	}
	return strings.TrimSpace(instructions + "\n\n" + heading + clip.Tail(copied.String(), maxQuoted)), err
}

// checkRoom refuses a client that sends faster than Vigil answers, and files that would fill the store's disk.
func (c *Channel) checkRoom(db *store.Reader, req *request) error {
	open, err := db.OpenRuns()
	working := slices.DeleteFunc(open, func(r store.Run) bool {
		return !access.ViaAPI(r.Address) || r.Turn == 0 || r.Status == store.Waiting
	})
	if len(working) >= maxWorking {
		return refuse(http.StatusTooManyRequests, "rate_limit_exceeded",
			"Vigil is working on %d requests already. Try again when one has ended.", len(working))
	}
	var size int64
	for _, file := range req.files {
		size += 2 * int64(len(file.Ref)) // It is written to SQLite's log, and then to the database.
	}
	if size == 0 {
		return err
	}
	if space, err := disk.Measure(c.config().Home.State()); err == nil && !space.CanSpare(size) {
		return tooLarge("Vigil's disk is too full for these files. Free some space.")
	}
	return err
}

package store

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

func conversation(agent string, id int) chat.Address {
	return chat.Address{Channel: conversationsChannel, Chat: agent, Thread: fmt.Sprint("c", id)}
}

// converse stores a turn with a question and a tool's result, but not its run.
func converse(tx *Tx, in chat.Address, question string) error {
	turn, err := tx.NextTurn(in)
	run := Run{ID: fmt.Sprint(in.Chat, in.Thread, turn), Kind: Turn, Address: in, Turn: turn}
	return errors.Join(err, tx.AddStep(run, llm.Message{Role: llm.User, Text: question}, StepDetails{}),
		tx.AddStep(run, llm.Message{Role: llm.ToolResult, Text: "traffic"}, StepDetails{Source: "a file"}))
}

func storeWith(t testing.TB, fill func(tx *Tx) error) *Store {
	db, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if err := db.Write(fill); err != nil {
		t.Fatal(err)
	}
	return db
}

func TestAnAgentsConversationsAreSearchedAsOneChat(t *testing.T) {
	db := storeWith(t, func(tx *Tx) (err error) {
		for i, agent := range []string{"main", "main", "main2", "main_2", "main"} {
			err = errors.Join(err, converse(tx, conversation(agent, i), "zebra"),
				tx.AddStepVectors(Vectors{Key: int64(2*i + 1), Data: []byte{1}}))
		}
		return errors.Join(err, converse(tx, chat.Address{Channel: "telegram", Chat: "1", Thread: "2"}, "zebra"))
	})
	chats, err := db.ChatsWithHistory()
	if got := fmt.Sprint(chats, err); got != "[api:main2 api:main api:main_2 telegram:1:2] <nil>" {
		t.Fatalf("the chats are %s", got)
	}
	past, pastErr := db.Past(Run{}, chats[1:2], time.Time{}, time.Time{})
	byWords, err := past.Latest(10, "zebra")
	var byMeaning []int64
	err = errors.Join(pastErr, err, past.EachVectors(10, func(v Vectors) { byMeaning = append(byMeaning, v.Key) }))
	if got := fmt.Sprint(byWords, byMeaning, err); got != "[9 3 1] [9 3 1] <nil>" {
		t.Errorf("found %s", got)
	}
}

func TestABranchTakesOnlyASummaryOfEarlierTurns(t *testing.T) {
	in := conversation("main", 0)
	db := storeWith(t, func(tx *Tx) error {
		return errors.Join(converse(tx, in, "one"), converse(tx, in, "two"), converse(tx, in, "three"),
			converse(tx, in, "four"), tx.SumUp(in, Chat{}, Step{ID: 4, Turn: 2}, "Notes.", "a page"),
			tx.Branch(Run{Address: in, Turn: 1}, conversation("main", 1)),
			tx.Branch(Run{Address: in, Turn: 3}, conversation("main", 3)))
	})
	for id, want := range map[int]string{1: "//one/traffic", 3: "Notes./a page/three/traffic"} {
		state, stateErr := db.Chat(conversation("main", id))
		steps, err := db.History(Run{ID: "next", Address: conversation("main", id), Turn: state.Turn + 1}, state, 10)
		got := state.Summary + "/" + state.SummaryExposure
		for _, step := range steps {
			got += "/" + step.Message.Text
		}
		if err := errors.Join(stateErr, err); err != nil || got != want {
			t.Errorf("after turn %d: got %q, want %q, %v", id, got, want, err)
		}
	}
}

func TestOfAnOldConversationOnlyTheWordsStayAndAreFoundOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, live := conversation("main", 0), conversation("main", 2)
		db := storeWith(t, func(tx *Tx) error {
			err := converse(tx, in, "zebra")
			time.Sleep(time.Hour)
			return errors.Join(err, converse(tx, live, "zebra"), tx.AddRun(Run{ID: "r", Root: "r", Address: live}),
				tx.Branch(Run{Address: in, Turn: 1}, conversation("main", 1)))
		})
		past, pastErr := db.Past(Run{}, []chat.Address{SearchedAs(in)}, time.Now().Add(-time.Minute), time.Time{})
		recent, err := past.Latest(10, "zebra")
		if got := fmt.Sprint(recent, pastErr, err); got != "[3] <nil> <nil>" {
			t.Errorf("the last minute holds %s", got)
		}
		_, pruneErr := db.Prune(OldConversations, time.Now().Add(time.Hour))
		steps, stepsErr := all[int64](db.Reader, `SELECT id FROM steps`)
		chats, err := all[string](db.Reader, `SELECT address FROM chats`)
		if got := fmt.Sprint(steps, chats, errors.Join(pruneErr, stepsErr, err)); got != "[1 3 4] [api:main:c2] <nil>" {
			t.Errorf("left are %s", got)
		}
	})
}

func BenchmarkSearchOf7000Conversations(b *testing.B) {
	db := storeWith(b, func(tx *Tx) (err error) {
		for i := range 7000 {
			err = errors.Join(err, converse(tx, conversation("main", i), fmt.Sprint("switch on lamp ", i)))
		}
		return err
	})
	for b.Loop() {
		chats, chatsErr := db.ChatsWithHistory()
		past, pastErr := db.Past(Run{}, chats, time.Time{}, time.Time{})
		found, err := past.Latest(1000, "lamp")
		if err := errors.Join(chatsErr, pastErr, err); err != nil || len(found) != 1000 {
			b.Fatal(len(found), err)
		}
	}
}

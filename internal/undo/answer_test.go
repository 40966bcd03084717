package undo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/undo"
	"github.com/vigil/vigil/pkg/llm"
)

func TestAnUnsureChangeWaitsForAPerson(t *testing.T) {
	onBoard(t, func(b *board) {
		id := b.turn(set("a", "1"), set("shared", "1"))
		answer := b.say("/undo", "Undone", "another program may have done this", "/undo "+id+" all")
		if !undo.FellShort(answer) {
			b.t.Errorf("this counts as complete: %s", answer)
		}
		b.turn(runstest.Call("undo", "id", id+" all"))
		b.say("/undo "+id+" all dry-run", "Would be undone")
		b.wantValues("old:the owner's shared:1")
		b.say("/undo "+id+" all", "Undone")
		b.wantValues("old:the owner's")
	})
}

func TestANoticePromisesOnlyWhatCanComeBack(t *testing.T) {
	onBoard(t, func(b *board) {
		b.put("film", "long")
		b.calls = []llm.Call{set("film", "")}
		if got := b.say("go", "set film. That cannot be put back"); strings.Contains(got, "/undo") {
			b.t.Error(got)
		}
	})
}

func TestTheModelLearnsOfAnUndo(t *testing.T) {
	onBoard(t, func(b *board) {
		id := b.turn(set("a", "1"))
		b.say("/undo", "Undone")
		b.say("and now?")
		if sent := fmt.Sprint(b.Requests("and now?")[0].Messages); !strings.Contains(sent, "Undone, from run "+id) {
			b.t.Error(sent)
		}
	})
}

func TestOrdersThatAreNamedAllAtOnce(t *testing.T) {
	onBoard(t, func(b *board) {
		b.calls = []llm.Call{runstest.Call("cron", "action", "remove", "id", "all")}
		b.say("go", "name one job or task")
		b.turn(runstest.Call("cron", "action", "pause", "id", "all"))
		b.say("/undo", "paused or resumed all tasks")
	})
}

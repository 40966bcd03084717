package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// holds reports whether a file of the workspace has that text.
func (v *vigil) holds(name, text string) bool {
	data, err := os.ReadFile(filepath.Join(v.home.Workspace(), name))
	return err == nil && string(data) == text
}

func TestACommandIsUndoneThroughAKill(t *testing.T) {
	p := newTelegram(t)
	const script = "rm thesis.txt; echo spoilt > notes.txt; echo yes > begun; sleep 60"
	v := install(t, calling("exec", object{"command": script}), p)
	v.write("thesis.txt", "three years")
	v.write("notes.txt", "the boiler")
	v.start()
	say(p, "tidy up")
	v.await("the command to have begun", func() bool { return v.holds("begun", "yes\n") })
	v.kill()
	v.start()
	v.awaitText(p, "result:")
	v.awaitIdle()

	say(p, "/undo")
	v.await("the files to be back", func() bool {
		return v.holds("thesis.txt", "three years") && v.holds("notes.txt", "the boiler") && !v.holds("begun", "yes\n")
	})
	v.awaitIdle()
}

func TestEveryWayOfWritingIsUndone(t *testing.T) {
	p := newTelegram(t)
	calls := []fakellm.Reply{
		call("edit_file", object{"path": "notes.txt", "old_text": "boiler", "new_text": "roof"}),
		call("write_file", object{"path": "new/plan.txt", "content": "plan"}),
		call("remember", object{"add": "The cat is called Ada."}),
		call("exec", object{"command": "rm thesis.txt", "background": true}),
	}
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if done := len(req.Results()); done < len(calls) && !req.Asks("has ended") {
			return calls[done]
		}
		return fakellm.Reply{Text: "done"}
	}, p)
	v.write("thesis.txt", "three years")
	v.write("notes.txt", "the boiler")
	v.start()
	say(p, "hello")
	v.awaitAsked("has ended")
	v.awaitIdle()
	changed := v.query(`SELECT subject FROM changes WHERE kind = 'file'
		AND (subject LIKE '%.txt' OR subject LIKE '%.md')`)
	if len(changed) != 4 {
		t.Fatalf("the ledger has changes to %v, want four files", changed)
	}

	say(p, "/undo")
	v.awaitText(p, "may have done this")
	say(p, "/undo "+v.value(`SELECT root FROM changes WHERE reverts = 0 LIMIT 1`)+" all")
	v.await("all to be put back", func() bool {
		return len(v.query(`SELECT subject FROM changes WHERE state = 'done' AND reverts = 0`)) == 0
	})
	v.awaitIdle()
	if !v.holds("thesis.txt", "three years") || !v.holds("notes.txt", "the boiler") || v.holds("new/plan.txt", "plan") {
		t.Errorf("the files are not as they were:\n%s", transcript(p))
	}
}

func TestATurnThatChangesNothingCopiesNothing(t *testing.T) {
	p := newTelegram(t)
	v := install(t, calling("read_file", object{"path": "notes.txt"}), p)
	v.write("notes.txt", "the boiler")
	v.start()
	say(p, "read it")
	v.awaitText(p, "the boiler")
	if _, err := os.Stat(filepath.Join(v.home.State(), "undo")); !os.IsNotExist(err) {
		t.Errorf("undo has written to the state folder: %v", err)
	}
}

func TestAnAcceptedChangeIsUndone(t *testing.T) {
	p := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		switch child := req.Asks("Write the soul"); {
		case len(req.Results()) > 0:
			return fakellm.Reply{Text: "done"}
		case child:
			return call("edit_file", object{"path": "SOUL.md", "old_text": "kind", "new_text": "curt"})
		}
		return call("spawn", object{"prompt": "Write the soul", "target_agent_id": "helper"})
	}, p)
	v.config["agents"] = withHelper
	v.write("SOUL.md", "Be kind.")
	v.start()
	say(p, "hello")
	held := v.awaitText(p, "+Be curt.")
	v.awaitIdle()
	p.press(held, "Accept")
	v.await("the change to be entered", func() bool { return len(v.query(`SELECT subject FROM changes`)) == 1 })
	if !v.holds("SOUL.md", "Be curt.") {
		t.Fatalf("the change was not applied:\n%s", transcript(p))
	}
	say(p, "/undo")
	v.await("the file to be back", func() bool { return v.holds("SOUL.md", "Be kind.") })
	v.awaitIdle()
}

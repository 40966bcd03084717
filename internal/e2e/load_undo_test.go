package e2e

import (
	"regexp"
	"slices"
	"sync"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

const ownersText = "the owner's\n"

var spawnedRun = regexp.MustCompile(`Spawned run (\w+)`)

// undos is the part of a load in which a child edits a file, and its user then undoes that child.
type undos struct {
	// children holds each task's child by the task's name.
	children sync.Map
	asked    map[string]bool
}

func (l *load) addUndos() {
	l.kinds = append(slices.Clone(l.kinds), "undo")
	l.undos = &undos{asked: map[string]bool{}}
}

// noteChild keeps the id in the result of a task's spawn.
func (u *undos) noteChild(name, result string) {
	if found := spawnedRun.FindStringSubmatch(result); found != nil {
		u.children.Store(name, found[1])
	}
}

func (l *load) answerAsEditor(req fakellm.Request, name string) fakellm.Reply {
	if len(req.Results()) == 0 {
		return call("edit_file", object{"path": name + ".txt", "old_text": "owner", "new_text": "child"})
	}
	return fakellm.Reply{Text: l.stamp("spawned", name)}
}

// askForUndos has the users undo, once each, the children that have reported. The daemon need not be running.
func (l *load) askForUndos() {
	for _, k := range l.tasks {
		child, spawned := l.undos.children.Load(k.name)
		if !spawned || l.undos.asked[k.name] || !hasSent(k.on, "spawned-"+k.name+"-") {
			continue
		}
		l.undos.asked[k.name] = true
		k.on.post(message{from: k.user, text: "/undo " + child.(string)})
	}
}

func hasSent(p platform, text string) bool { return len(showing(p, text)) > 0 }

// wantUndone has the last undos done, and wants every edited file to be as its owner wrote it.
func (l *load) wantUndone() {
	l.t.Helper()
	l.askForUndos()
	l.await("every undo to end", func() bool {
		return len(l.query(`SELECT id FROM runs WHERE kind = 'undo' AND ended > 0`)) == len(l.undos.asked)
	})
	for _, k := range l.tasks {
		if k.kind == "undo" {
			l.wantFile(k.name+".txt", ownersText)
		}
	}
	undone := len(l.query(`SELECT id FROM runs WHERE kind = 'undo' AND result GLOB 'Undone*'`))
	left := l.query(`SELECT result FROM runs WHERE kind = 'undo' AND result GLOB '*Not undone*'`)
	if undone == 0 || len(left) > 0 {
		l.t.Errorf("%d edits were undone, and these were left: %q", undone, left)
	}
	l.t.Logf("%d of %d undos put a file back; an edit that a kill prevented needs none",
		undone, len(l.undos.asked))
}

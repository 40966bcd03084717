package e2e

import (
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// rewriting has each turn replace the text of notes.txt.
func rewriting(r fakellm.Request) fakellm.Reply {
	if len(r.Results()) > 0 {
		return fakellm.Reply{Text: "Rewritten."}
	}
	return call("edit_file", object{"path": "notes.txt", "old_text": "Buy milk", "new_text": hostile})
}

func TestPageShowsATracesChangesAndUndoesThem(t *testing.T) {
	t.Parallel()
	atBothWidths(t, func(t *testing.T, p *page) {
		v := install(t, rewriting)
		v.write("notes.txt", "Buy milk\n")
		v.start()
		p.open(v.dashboard() + "#traces/" + v.tell("Rewrite my notes"))
		p.sees(".changes .removed", "-Buy milk")
		p.sees(".changes .added", "+"+hostile)
		p.looksRight("changes")
		p.click("#undo", "Undo")
		p.sees(".changes .outcome", "Undone")
		p.sees(".changes .undone", "notes.txt")
		p.seesNo("#undo", "")
		v.wantFile("notes.txt", "Buy milk\n")
	})
}

func TestUndoFromTheCommandLineWithNoDaemon(t *testing.T) {
	t.Parallel()
	v := install(t, rewriting)
	v.write("notes.txt", "Buy milk\n")
	v.saveConfig()
	v.wantOutput("ask rewrite", "Rewritten.")
	v.wantOutput("undo --dry-run", "Would be undone", "notes.txt")
	v.wantFile("notes.txt", hostile+"\n")
	v.wantOutput("undo", "Undone", "notes.txt")
	v.wantFile("notes.txt", "Buy milk\n")
	v.wantOutput("undo", "nothing to undo")
}

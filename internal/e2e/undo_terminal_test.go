package e2e

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestAskTellsOfADeletionAndUndoOfItsFailure(t *testing.T) {
	t.Parallel()
	v := install(t, calling("exec", object{"command": "rm thesis.txt"}))
	v.write("thesis.txt", "three years")
	v.saveConfig()
	v.wantOutput("ask tidy", "🗑", "thesis.txt")
	v.write("thesis.txt", "begun anew")
	v.wantExit(1, "", "undo")
	v.wantExit(1, "", "undo", "nonsense")
}

func TestDoctorKnowsOfABackupByHand(t *testing.T) {
	t.Parallel()
	v := install(t, rewriting)
	v.saveConfig()
	v.wantOutput("backup", "Wrote")
	v.wantOutput("doctor", v.home.Backups())
}

func TestAnUndoWaitsForARunningCommand(t *testing.T) {
	p := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		switch {
		case len(req.Results()) > 0:
			return fakellm.Reply{Text: "done"}
		case req.Asks("report"):
			return call("write_file", object{"path": "report.txt", "content": "all well"})
		}
		return call("exec", object{"command": "sleep 60", "background": true})
	}, p)
	v.start()
	say(p, "report")
	v.awaitText(p, "done")
	v.awaitIdle()
	say(p, "build")
	v.await("the command", func() bool { return len(v.query(`SELECT id FROM runs WHERE kind = 'command'`)) == 1 })
	say(p, "/undo")
	v.awaitText(p, "is still running")
	v.wantFile("report.txt", "all well")
}

func TestADryRunSeesWhatACrashCutOff(t *testing.T) {
	t.Parallel()
	v := install(t, calling("exec", object{"command": "rm thesis.txt; echo yes > begun; sleep 60"}))
	v.write("thesis.txt", "three years")
	v.start()
	v.wantOutput("ask --to terminal:local tidy")
	v.await("the command to have begun", func() bool { return v.holds("begun", "yes\n") })
	v.kill()
	v.wantOutput("undo --dry-run", "Would be", "thesis.txt")
}

func TestAFileThatCannotBeCopiedIsNotWrittenOver(t *testing.T) {
	t.Parallel()
	v := install(t, calling("write_file", object{"path": "big.txt", "content": "x"}))
	v.config["retention"] = object{"undo_mib": 16}
	big := strings.Repeat("a line\n", 200_000)
	v.write("big.txt", big)
	v.saveConfig()
	v.wantOutput("ask shorten", "nothing was written", "undo_mib")
	if !v.holds("big.txt", big) {
		t.Error("the file was changed")
	}
}

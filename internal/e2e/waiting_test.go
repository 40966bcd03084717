package e2e

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// withHelper is the agents of a home whose helper is narrower than its default agent.
var withHelper = object{"entries": []object{{"id": "main"}, {"id": "helper", "excluded_tools": []string{"mail"}}}}

func (v *vigil) wantFile(name, want string) {
	v.t.Helper()
	if got, err := os.ReadFile(filepath.Join(v.home.Workspace(), name)); string(got) != want {
		v.t.Fatalf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// wantOutput runs a command, and looks for the parts in what it prints.
func (v *vigil) wantOutput(command string, parts ...string) {
	v.t.Helper()
	output, _ := v.cli(strings.Fields(command)...)
	wantIn(v.t, "vigil "+command, output, parts...)
}

func TestAChangeIsHeldAcrossAKillAndAccepted(t *testing.T) {
	onBoth(t, func(t *testing.T, p platform) {
		v := install(t, func(req fakellm.Request) fakellm.Reply {
			switch prompt := req.Prompt(); {
			case strings.HasPrefix(prompt, "delegate"):
				return calling("spawn", object{"prompt": "propose", "target_agent_id": "helper"})(req)
			case strings.HasPrefix(prompt, "propose"):
				return calling("write_file", object{"path": "SOUL.md", "content": "Speak in rhyme.\n"})(req)
			}
			return echo(req)
		}, p)
		v.config["agents"] = withHelper
		v.write("SOUL.md", "Be kind.\n")
		v.start()
		say(p, "delegate")
		request := v.awaitText(p, "+Speak in rhyme.")
		v.awaitText(p, "is held, and not in effect")
		v.awaitIdle()
		v.kill()
		v.start()
		v.wantFile("SOUL.md", "Be kind.\n")
		v.wantOutput("approvals --json", `"kind":"change"`, `"data":"/accept `)
		v.roundTrip(p, "beforehand")
		if before := v.awaitAsked("beforehand"); strings.Contains(before.Raw, "Speak in rhyme") {
			t.Fatalf("the chat's model was sent the change: %s", before.Raw)
		}
		p.press(request, "Accept")
		v.await("the change to be applied", func() bool { return len(v.query(`SELECT id FROM requests`)) == 0 })
		v.roundTrip(p, "afterwards")
		wantIn(t, "the system prompt", v.awaitAsked("afterwards").System, "Speak in rhyme.")
	})
}

func TestAHomeOfTheReleaseUpgradesWithItsRequests(t *testing.T) {
	t.Parallel()
	v := install(t, calling("list_dir", object{}))
	v.config["agents"], v.config["tools"] = withHelper, object{"exec": object{"approval": "always"}}
	const watch = "echo watched >> watch.log"
	for name, text := range map[string]string{"HEARTBEAT.md": "- Greet (hourly, watch: `" + watch + "`)\n", "USER.md": "trusted\n", "SOUL.md": "trusted\n", "AGENTS.md": "trusted\nplanted\n"} {
		v.write(name, text)
		must(t, os.Chmod(filepath.Join(v.home.Workspace(), name), 0o644))
	}
	watchID := fmt.Sprintf("%x", sha256.Sum256([]byte("main in "+v.home.Workspace()+"\x00"+watch)))[:16] // It depends on the home's path.
	dump, err := os.ReadFile("testdata/home-ea784ad.sql")
	must(t, err)
	must(t, os.MkdirAll(v.home.State(), 0o700))
	db, err := sql.Open("sqlite", v.database())
	must(t, err)
	_, err = db.Exec(strings.NewReplacer("/home/ada/.vigil", string(v.home), "f9fce26cfc001cf4", watchID).Replace(string(dump)))
	must(t, err)
	must(t, db.Close())

	v.start()
	v.wantFile("AGENTS.md", "trusted\n")
	v.await("the turn to be parked, and the watch to have looked", func() bool {
		return len(v.query(`SELECT id FROM runs WHERE status = 'waiting' UNION SELECT id FROM requests WHERE subject = ?`, watch)) == 2
	})
	v.wantOutput("approvals", "/allow 6ca4ctmsoh", "echo ran >> ran.log", "/accept 7f85735d716d6d6e", "/allowwatch "+watchID, watch)
	held := v.query(`SELECT id FROM requests WHERE details ->> '$.changes[0].path' = 'AGENTS.md'`)
	v.wantOutput("changes "+strings.Join(held, " "), "+planted")
	if again := v.query(`SELECT text FROM outbox WHERE text LIKE '%asks to run%'`); len(again) > 0 || v.ranLog() != "" {
		t.Fatalf("asked again: %q; ran: %q", again, v.ranLog())
	}

	v.wantOutput("changes 7f85735d716d6d6e", "+proposed", "+brew")
	v.wantOutput("changes accept 7f85735d716d6d6e", "Applied")
	v.wantFile("USER.md", "trusted\nproposed\n")
	v.wantFile("skills/tea/SKILL.md", "brew\n")
	v.wantOutput("approvals allow 6ca4ctmsoh", "Allowed")
	v.wantOutput("heartbeat allow "+watchID, "Allowed")
	v.await("the turn to end, and the watch to run", func() bool {
		_, err := os.Stat(filepath.Join(v.home.Workspace(), "watch.log"))
		return err == nil && len(v.query(`SELECT id FROM runs WHERE id = 'flhlke4ef3' AND status = 'done'`)) == 1
	})
	v.wantFile("ran.log", "ran\n")
	v.wantSoundDatabase()
}

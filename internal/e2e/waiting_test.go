package e2e

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// withHelper is the agents of a home whose helper is narrower than its default agent.
var withHelper = object{"entries": []object{{"id": "main"}, {"id": "helper", "excluded_tools": []string{"mail"}}}}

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

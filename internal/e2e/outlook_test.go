package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/testkit/fakegraph"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestAnOutlookInvitationThroughAKillAndALapse(t *testing.T) {
	t.Parallel()
	const ann = "ann@example.com"
	identity := fakeidentity.New(t, config.Microsoft)
	identity.Set(func(b *fakeidentity.Behaviour) { b.Lifetime = 1 }) // Every request rotates the refresh token.
	graph, p := fakegraph.New(t, identity), newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		switch results := req.Results(); {
		case len(results) > 0:
			return fakellm.Reply{Text: "result: " + results[0]}
		case req.Asks("Invite"):
			return callOnDemand("calendar_edit", object{
				"action": "add", "title": "Tea", "start": "2031-03-04T15:00", "invite": []string{"bo@example.com"},
			})
		}
		return call("calendar", object{})
	}, p)
	v.config["tools"] = object{"calendars": []object{{"username": ann, "oauth": identity.App, "write": true}}}
	identity.SignIn(t, signin.Store{Home: v.home}, ann, signin.WriteCalendar)
	v.start()
	say(p, "Invite Bo to tea")
	request := v.awaitText(p, "Inviting bo@example.com")
	if told := graph.Told(); told != nil {
		t.Fatalf("sent unasked: %q", told)
	}
	v.kill()
	v.start()
	p.press(request, "Allow")
	v.awaitText(p, "result: Added")
	say(p, "/undo")
	v.awaitText(p, "Undone")
	if told := graph.Told(); !slices.Equal(told, []string{"invite bo@example.com", "cancel bo@example.com"}) {
		t.Errorf("the guest was sent %q", told)
	}

	identity.Revoke()
	for range 2 {
		before := len(showing(p, "result: "))
		say(p, "What is on?")
		v.await("this turn's answer", func() bool { return len(showing(p, "result: ")) > before })
		v.awaitText(p, "run: vigil connect "+ann)
		v.awaitIdle()
		v.kill()
		v.start()
	}
	identity.SignIn(t, signin.Store{Home: v.home}, ann, signin.WriteCalendar)
	say(p, "And now?")
	v.awaitText(p, "works again")
	v.awaitText(p, "Events from")
	v.wantOnce(p, "so its tools do not work")
	v.kill()
	must(t, filepath.WalkDir(string(v.home), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Base(filepath.Dir(path)) == "logins" {
			return err
		}
		data, err := os.ReadFile(path)
		for _, token := range identity.Issued() {
			wantNotIn(t, path, string(data), token)
		}
		return err
	}))
}

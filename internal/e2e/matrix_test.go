//go:build goolm

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/vigil/vigil/internal/api/setup"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/synapse"
)

// Tests that are built with the tag run a program that is.
func init() {
	program = sync.OnceValues(func() (string, error) { return build("release", nil, "-tags=goolm") })
}

// matrix is a real Synapse, on which people talk to the bot in encrypted direct chats. A user's number is their
// place in people, from 1.
type matrix struct {
	*synapse.Server
	t      *testing.T
	bot    string
	people []*synapse.Person
	rooms  map[int64]string
}

func newMatrix(t *testing.T, people int) *matrix {
	p := &matrix{Server: synapse.Start(t), t: t, rooms: map[int64]string{}}
	p.bot = p.Register(t, "vigil")
	for range people {
		p.people = append(p.people, p.Person(t, "ann"))
	}
	return p
}

func (*matrix) name() string       { return "matrix" }
func (*matrix) token() string      { return synapse.Password }
func (p *matrix) url() string      { return p.URL }
func (*matrix) owner() int64       { return 1 }
func (*matrix) group() int64       { return 0 }
func (*matrix) previews() []string { return nil }
func (*matrix) typings() []int64   { return nil }

// install makes a home in which everybody is an owner.
func (p *matrix) install(answer script) *vigil {
	v := install(p.t, answer, p)
	var users, owners []string
	for _, person := range p.people {
		users, owners = append(users, person.ID), append(owners, "matrix:"+person.ID)
	}
	v.channels["matrix"] = object{"homeserver": p.URL, "user": p.bot, "password": p.token(), "allow_from": users}
	v.config["owners"] = owners
	return v
}

// invite has a user start a direct chat, and waits until the bot is there.
func (p *matrix) invite(v *vigil, user int64) {
	person := p.people[user-1]
	p.rooms[user] = person.Create(true, p.bot)
	v.await("the bot to join", func() bool { return person.Membership(p.rooms[user], p.bot) == "join" })
}

func (p *matrix) post(m message) { p.people[m.from-1].Say(p.rooms[m.from], m.text) }

// press reacts with the keycap that the message gives for a label.
func (p *matrix) press(under sent, label string) {
	key := regexp.MustCompile(`(\S+) ` + label + `( ·|$)`).FindStringSubmatch(under.text)[1]
	p.people[under.chat-1].React(p.rooms[under.chat], under.id, key)
}

// sent fails the test for a message that was not encrypted, or that its reader cannot decrypt.
func (p *matrix) sent() (all []sent) {
	times := map[string]int64{}
	for i, person := range p.people {
		for _, m := range person.Messages(p.bot) {
			if !m.Decrypted {
				p.t.Errorf("%s got %+v", person.ID, m)
			}
			if !strings.HasSuffix(m.Content.Body, "1️⃣ Stop") {
				times[m.ID] = m.Time
				all = append(all, sent{id: m.ID, chat: int64(i + 1), text: m.Content.Body})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b sent) int { return cmp.Compare(times[a.id], times[b.id]) })
	return all
}

func TestOnMatrixTheExampleHeartbeatsSubagentReportsInAnEncryptedRoom(t *testing.T) {
	t.Parallel()
	p := newMatrix(t, 1)
	v := p.install(exampleModel(nil))
	v.write("HEARTBEAT.md", exampleTasks(t))
	v.write("notes.txt", "the boiler is serviced on Friday")
	v.start()
	v.awaitText(p, "the boiler is serviced on Friday")
	v.awaitIdle()
	if len(p.sent()) != 1 {
		t.Errorf("want one message; got\n%s", transcript(p))
	}
}

func TestOnMatrixInitPairsAnOwnerWhoAnswersRequests(t *testing.T) {
	t.Parallel()
	p := newMatrix(t, 1)
	v := p.install(func(req fakellm.Request) fakellm.Reply {
		text, _, _ := strings.Cut(req.Prompt(), "[Now:")
		return calling("exec", object{"command": "echo " + strings.TrimSpace(text)})(req)
	})
	delete(v.config, "owners")
	delete(v.channels, "matrix")
	v.config["tools"] = object{"exec": object{"approval": "always"}}
	v.saveConfig()
	output, code := v.cli("init", "--matrix-homeserver", p.URL, "--matrix-user", p.bot, "--matrix-password", p.token())
	printed := regexp.MustCompile(`\b[A-Z2-7]{4}-[A-Z2-7]{4}\b`).FindString(output)
	if code != 0 || printed == "" || !strings.Contains(output, p.bot) {
		t.Fatalf("init ended with %d:\n%s", code, output)
	}
	v.launchWithSavedConfig()
	p.invite(v, 1)
	say(p, printed)
	v.awaitText(p, "paired, as an owner")

	for word, answer := range map[string]func(sent){
		"reacted": func(request sent) { p.press(request, "Allow") },
		"replied": func(request sent) { p.people[0].Reply(synapse.Event{Room: p.rooms[1], ID: request.id}, "Allow") },
	} {
		say(p, word)
		answer(v.awaitText(p, "echo "+word))
		v.awaitText(p, "result: "+word)
	}
	v.wantOutput("doctor", "the bot is "+p.bot)
	if devices := p.Devices(t, p.bot); len(devices) != 1 {
		t.Errorf("init, a start and doctor left the devices %q", devices)
	}
}

func TestOnMatrixThePagesSetUpAddsOnlyAnAccountThatWorks(t *testing.T) {
	t.Parallel()
	p := newMatrix(t, 0)
	v := install(t, echo)
	v.saveConfig()
	client := setup.Client(v.home, func(context.Context) error { return nil })
	for _, password := range []string{"wrong", p.token()} {
		values := map[string]string{"homeserver": p.URL, "user": p.bot, "password": password}
		done, err := setup.SaveBot.Call(t.Context(), client, setup.Bot{Platform: "matrix", Values: values})
		if (err == nil) != (password == p.token()) || err == nil && !strings.Contains(done.Text, p.bot) {
			t.Fatalf("the password %q gave %+v, %v", password, done, err)
		}
	}
	v.launchWithSavedConfig()
	if devices := p.Devices(t, p.bot); len(devices) != 1 {
		t.Errorf("the bot has the devices %q", devices)
	}
}

// launchWithSavedConfig starts the daemon with the config that a command has written.
func (v *vigil) launchWithSavedConfig() {
	data, err := os.ReadFile(v.home.ConfigFile())
	must(v.t, err)
	data, err = hujson.Standardize(data)
	must(v.t, err)
	must(v.t, json.Unmarshal(data, &v.config))
	v.start()
}

func TestOnMatrixABackupHoldsNoKeysAndARestoreAnswersNothingTwice(t *testing.T) {
	t.Parallel()
	p := newMatrix(t, 1)
	v := p.install(echo)
	v.config["log_level"] = "debug"
	v.start()
	p.invite(v, 1)
	v.roundTrip(p, "before")
	archive := filepath.Join(v.dir, "backup.tar.gz")
	v.wantExit(0, "", "backup", archive)
	v.roundTrip(p, "since")
	v.stop(syscall.SIGTERM)
	first := p.Devices(t, p.bot)

	packed, err := exec.Command("gzip", "-dc", archive).Output()
	must(t, err)
	const token = "syt_" // Each of Synapse's begins so.
	wantNotIn(t, "the backup", string(packed), token, "crypto_olm_session", "m.cross_signing")
	wantNotIn(t, "the log", v.output(), token, p.token())

	for _, machine := range []string{"same", "another"} {
		if machine == "another" {
			must(t, os.RemoveAll(v.home.State()))
		}
		v.wantExit(0, "", "restore", archive)
		if machine == "same" { // Another machine has no key for what is written before its first start.
			say(p, "meanwhile")
		}
		v.start()
		v.awaitText(p, "I was restored from a backup")
		v.roundTrip(p, machine)
		v.stop(syscall.SIGTERM)
		if now := p.Devices(t, p.bot); len(now) != 1 || slices.Equal(now, first) != (machine == "same") {
			t.Errorf("on %s machine the devices are %q, and were %q", machine, now, first)
		}
	}
	for _, word := range []string{"before", "since", "meanwhile", "same", "another"} {
		v.wantOnce(p, "echo "+word)
	}
}

package e2e

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/servers"
)

// readDump returns the dump of a released home's store, with this home's path in it.
func (v *vigil) readDump(release string) string {
	dump, err := os.ReadFile("testdata/home-" + release + ".sql")
	must(v.t, err)
	return strings.ReplaceAll(string(dump), "/home/ada/.vigil", string(v.home))
}

// loadDump makes the home's store, in the dump's format.
func (v *vigil) loadDump(dump string) {
	must(v.t, os.MkdirAll(v.home.State(), 0o700))
	db, err := sql.Open("sqlite", v.database())
	must(v.t, err)
	_, err = db.Exec(dump)
	must(v.t, err)
	must(v.t, db.Close())
}

// inPlaceAndRestored runs a test of an old home twice. The second time, its upgrade replaces the home with a backup
// of itself. A backup migrates nothing, so it holds the store in the release's format.
func inPlaceAndRestored(t *testing.T, test func(t *testing.T, upgrade func(*vigil))) {
	t.Parallel()
	t.Run("in place", func(t *testing.T) {
		t.Parallel()
		test(t, (*vigil).start)
	})
	t.Run("restored", func(t *testing.T) {
		t.Parallel()
		test(t, func(v *vigil) {
			v.saveConfig()
			file := filepath.Join(v.dir, "backup.tar.gz")
			v.wantOutput("backup "+file, file)
			must(t, os.RemoveAll(string(v.home)))
			v.wantOutput("restore --resume "+file, "Restored")
			v.start()
		})
	})
}

// dumpedTime matches the times in the dump of 5ea8023, which are Unix milliseconds or in RFC 3339.
var dumpedTime = regexp.MustCompile(`\b179\d{10}\b|2027-01-\d\dT[\d:.]+Z`)

func shiftTimes(dump string, by time.Duration) string {
	return dumpedTime.ReplaceAllStringFunc(dump, func(text string) string {
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return at.Add(by).Format(time.RFC3339Nano)
		}
		return strconv.FormatInt(number(text)+by.Milliseconds(), 10)
	})
}

// install5ea8023 makes the home of testdata/home-5ea8023.sql, as if its daemon had been started 7 minutes ago.
// So every order has come due once since the kill, and no request has expired.
func install5ea8023(t *testing.T, answer script, p platform, dav servers.Radicale) *vigil {
	v := install(t, answer, p)
	v.config["agents"] = withHelper
	v.config["groups"] = []object{{"chat": "telegram:-200", "context_lines": 5}}
	v.config["credentials"] = object{"SHOP_KEY": object{"value": "not-a-real-key", "hosts": []string{"shop.test"}}}
	v.config["heartbeat"] = object{"interpret": false}
	v.config["tools"] = object{
		"exec":            object{"approval": "always"},
		"outside_content": "ask",
		"calendars": []object{
			{"caldav": dav.URL, "username": servers.CalendarUser, "password": servers.Password, "write": true},
		},
	}
	v.write("HEARTBEAT.md", "- Water the plants (every 5m)\n"+
		"- Feed the fish (every 6m, paused)\n"+
		"- Report the price (every 5m, watch: `cat price.txt`)\n"+
		"- Sweep the yard (every 5m, agent: nobody)\n")
	v.write("SOUL.md", "Be kind.\n")
	v.write("USER.md", "Likes tea.\n")
	v.write("price.txt", "10\n")
	started, err := time.Parse(time.RFC3339, "2027-01-02T11:27:49Z")
	must(t, err)
	dump := strings.ReplaceAll(v.readDump("5ea8023"), "http://calendar.test", dav.URL)
	v.loadDump(shiftTimes(dump, time.Since(started)-7*time.Minute))

	var event struct{ URL, After string }
	must(t, json.Unmarshal([]byte(v.value(`SELECT value FROM notes WHERE key GLOB 'calendar-receipt:*'`)), &event))
	dav.AddCalendar("home")
	dav.Do("PUT", "home/"+filepath.Base(event.URL), event.After)
	return v
}

// value is query for a statement that must give one row.
func (v *vigil) value(statement string) string {
	v.t.Helper()
	column := v.query(statement)
	if len(column) != 1 {
		v.t.Fatalf("%s gave %q, want one row", statement, column)
	}
	return column[0]
}

// finishOldWork is the model for the runs that the home of 5ea8023 has open or due.
func finishOldWork(req fakellm.Request) fakellm.Reply {
	for task, answer := range map[string]string{
		"Plan the trip":    "The trip is planned.",
		"Find a hotel":     "The hotel is found.",
		"Run the script":   "The script has run.",
		"Book a seat":      "Booked: " + strings.Join(req.Results(), ""),
		"Count the swans":  "Seven swans.",
		"Count the geese":  "Six geese.",
		"Water the plants": "Watered again.",
		"Feed the fish":    "Fed again.",
		"Report the price": "The price has changed.",
	} {
		if req.Asks(task) {
			return fakellm.Reply{Text: answer}
		}
	}
	return echo(req)
}

func TestAHomeOf5ea8023GoesOn(t *testing.T) { inPlaceAndRestored(t, testHomeOf5ea8023) }

func testHomeOf5ea8023(t *testing.T, upgrade func(*vigil)) {
	p, dav := newTelegram(t), servers.StartRadicale(t)
	v := install5ea8023(t, finishOldWork, p, dav)
	address := v.servingPage("")
	approval := v.value(`SELECT id FROM requests WHERE kind = 'approval'`)
	question := v.value(`SELECT id FROM requests WHERE kind = 'question'`)
	change := v.value(`SELECT id FROM requests WHERE kind = 'change'`)
	fileReceipt := v.value(`SELECT id FROM receipts`)
	_, eventReceipt, _ := strings.Cut(v.value(`SELECT key FROM notes WHERE key GLOB 'calendar-receipt:*'`), ":")
	token := v.value(`SELECT value FROM notes WHERE key = 'dashboard:tokens'`)
	sessionPath := v.value(`SELECT path FROM web_sessions`)
	// The fake numbers its messages from the start again, so they would pass for ones that have been seen.
	v.query(`DELETE FROM seen`)
	upgrade(v)

	// The unsent message, the running turn and its child, the reminder, the job and the task that is due.
	once := []string{"echo Are you there", "The trip is planned.", "The hotel is found.", "Take the cake out"}
	for _, text := range append(once, "Seven swans.", "Watered again.") {
		v.awaitText(p, text)
	}
	wantIn(t, "the task's prompt", v.awaitAsked("Water the plants").Raw, "The plants are watered.")
	v.value(`SELECT id FROM runs WHERE label = 'Find a hotel'`) // It was not spawned again.
	v.await("the old preview to be removed", func() bool { return len(p.Calls("deleteMessage")) > 0 })

	// The watch knows its last result and its permission.
	v.await("the watch to find no change", func() bool {
		return len(v.query(`SELECT id FROM ledger WHERE outcome = 'unchanged'`)) > 0
	})
	wantNotIn(t, "the chat", transcript(p), "The price has changed.")
	v.write("price.txt", "12\n")
	say(p, "/tasks run price")
	v.awaitText(p, "The price has changed.")
	v.wantOutput("jobs", "Count the geese", "paused")

	// The requests wait, and take their answers.
	v.wantFile("SOUL.md", "Be kind.\n")
	v.wantFile("ran.log", "")
	say(p, "/allow "+approval)
	v.awaitText(p, "The script has run.")
	v.wantFile("ran.log", "ran\n")
	say(p, "/choose "+question+" 2")
	wantIn(t, "the child's answer", v.awaitText(p, "Booked: ").text, "Window")
	v.wantOutput("changes accept "+change, "Applied")
	v.wantFile("SOUL.md", "Speak in rhyme.\n")

	// Both receipts can still be undone.
	say(p, "/undo "+fileReceipt)
	say(p, "/undoevent "+eventReceipt)
	v.awaitText(p, "added the event of Tue 2031-03-04")
	v.wantFile("USER.md", "Is called Ada.\n")
	wantNotIn(t, "the calendar", dav.Do("GET", "home/", ""), "Meet Bo")

	// What was overheard reaches the group's next turn, and the page's addresses are still masked.
	p.post(message{from: p.owner(), chat: p.group(), text: "When do we eat? " + token + " " + sessionPath})
	asked := v.awaitAsked("When do we eat?").Raw
	wantIn(t, "the group's turn", asked, "The picnic is on Sunday")
	wantNotIn(t, "the group's turn", asked, token, sessionPath)

	// The browser is still signed in.
	status := "http://" + address + "/" + sessionPath + "/api/status"
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, status, nil)
	must(t, err)
	req.Header.Set("Cookie", "vigil_session=SIW5ZHKJTULBOATNTPXV2OAHQJ")
	resp, err := http.DefaultTransport.RoundTrip(req)
	must(t, err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		t.Errorf("the page answers %s", resp.Status)
	}

	v.awaitIdle()
	for _, text := range once {
		v.wantOnce(p, text)
	}
	// Nothing that the owner had been asked or told is repeated, and the pauses have held.
	wantNotIn(t, "the chat", transcript(p), "asks to run", "Aisle or window?", "does not run", "Fed again.",
		"Six geese.")
	v.wantSoundDatabase()
}

func TestAHomeOfEa784adGoesOn(t *testing.T) { inPlaceAndRestored(t, testHomeOfEa784ad) }

func testHomeOfEa784ad(t *testing.T, upgrade func(*vigil)) {
	v := install(t, calling("list_dir", object{}))
	v.config["agents"], v.config["tools"] = withHelper, object{"exec": object{"approval": "always"}}
	const watch = "echo watched >> watch.log"
	for name, text := range map[string]string{
		"HEARTBEAT.md": "- Greet (hourly, watch: `" + watch + "`)\n",
		"USER.md":      "trusted\n", "SOUL.md": "trusted\n", "AGENTS.md": "trusted\nplanted\n",
	} {
		v.write(name, text)
		must(t, os.Chmod(filepath.Join(v.home.Workspace(), name), 0o644))
	}
	// The id depends on the home's path.
	watchID := fmt.Sprintf("%x", sha256.Sum256([]byte("main in "+v.home.Workspace()+"\x00"+watch)))[:16]
	v.loadDump(strings.ReplaceAll(v.readDump("ea784ad"), "f9fce26cfc001cf4", watchID))

	upgrade(v)
	v.wantFile("AGENTS.md", "trusted\n")
	v.await("the turn to be parked, and the watch to have looked", func() bool {
		return len(v.query(`SELECT id FROM runs WHERE status = 'waiting'
			UNION SELECT id FROM requests WHERE subject = ?`, watch)) == 2
	})
	v.wantOutput("approvals", "/allow 6ca4ctmsoh", "echo ran >> ran.log",
		"/accept 7f85735d716d6d6e", "/allowwatch "+watchID, watch)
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
		woken := v.query(`SELECT id FROM runs WHERE label = 'Greet'`)
		return len(woken) > 0 && len(v.query(`SELECT id FROM runs WHERE id = 'flhlke4ef3' AND status = 'done'`)) == 1
	})
	v.wantFile("ran.log", "ran\n")
	v.wantSoundDatabase()
}

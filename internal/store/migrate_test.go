package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// The formats of the releases ea784ad and 5ea8023.
const format6, format17 = 6, 17

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeReleased makes a database of a released format that holds the given rows, and returns its folder.
func writeReleased(t *testing.T, format int, rows string) string {
	dir := t.TempDir()
	old, err := sql.Open("sqlite", filepath.Join(dir, FileName))
	must(t, err)
	defer old.Close()
	files, _ := migrations.ReadDir("migrations")
	var script []byte
	for _, file := range files[:format] {
		data, _ := migrations.ReadFile("migrations/" + file.Name())
		script = append(script, data...)
	}
	_, err = old.Exec(fmt.Sprintf("BEGIN; %s %s; PRAGMA user_version = %d; COMMIT", script, rows, format))
	must(t, err)
	return dir
}

func openReleased(t *testing.T, format int, rows string) *Store {
	return openIn(t, writeReleased(t, format, rows))
}

// want returns a check of a query's two results.
func want[V any](t *testing.T, wanted V) func(V, error) {
	return func(got V, err error) {
		t.Helper()
		if err != nil || !reflect.DeepEqual(got, wanted) {
			t.Errorf("got %#v, %v; want %#v", got, err, wanted)
		}
	}
}

func TestEveryKindOfNoteCarriesOver(t *testing.T) {
	s := openReleased(t, format17, `INSERT INTO notes VALUES
		('started', '2027-01-02T11:00:00.5Z'),
		('local-chat', 'web'),
		('name:telegram:1001', 'Ann O’Neil'),
		('preview:telegram:-200:7', 'run1 42'),
		('web:read', '12'),
		('dashboard:tokens', 'AAA BBB'),
		('credentials/salt', '234567'),
		('outside/refused', 'a.test' || char(10) || 'b.test/"x\n'),
		('heartbeat:problems', 'p1 p2'),
		('heartbeat:warnings', 'w1'),
		('heartbeat:interpretation', '{"count":3}'),
		('mail:heartbeat:1858', '{"ann":"7.9"}'),
		('mail-in-tree:root1', '{"ann":"7.11"}'),
		('mail-sent:root1:d1', '{"outcome":"unknown","message_id":"\u003c1@a.test\u003e"}'),
		('tidy//home/ada/w', '{"next":"2027-01-09T11:00:00Z","hash":-9007199254740993}'),
		('overheard:telegram:-200', '[{"at":"2027-01-02T11:00:00Z","from":"Bo","text":"hi"}]'),
		('embeddings/model', 'small'),
		('discord:8/cursor/1', '5'),
		('calendar-receipt:c1', '{"summary":"Added","server":"s","username":"u","url":"s/e.ics","after":"A\r\n",' ||
			'"etag":"\"e\"","chat":"telegram:1001","at":"2027-01-02T12:00:00.123456789+01:00"}'),
		('calendar-undo:c1', '{"chat":"terminal:local"}')`)
	db := s.Reader
	at := time.Date(2027, 1, 2, 11, 0, 0, 0, time.UTC)
	ann, group := chat.Address{Channel: "telegram", Chat: "1001"}, chat.Address{Channel: "telegram", Chat: "-200"}
	topic := chat.Address{Channel: "telegram", Chat: "-200", Thread: "7"}
	type interpretation struct{ Count int }

	want(t, at.Add(time.Second/2))(LastStart.Get(db))
	want(t, chat.Web)(LocalChat.Get(db))
	want(t, "Ann O’Neil")(UserNames.Get(db, ann))
	want(t, map[chat.Address]Preview{topic: {Run: "run1", Message: "42"}})(Previews.All(db))
	want(t, int64(12))(LastReadWebMessage.Get(db))
	want(t, []string{"AAA", "BBB"})(DashboardTokens.Get(db))
	want(t, "234567")(CredentialSalt.Get(db))
	want(t, []string{"a.test", `b.test/"x\n`})(RefusedAddresses.Get(db))
	want(t, []string{"p1", "p2"})(ToldProblems.Get(db))
	want(t, []string{"w1"})(ToldWarnings.Get(db))
	want(t, interpretation{Count: 3})(Interpretation[interpretation]().Get(db))
	want(t, map[string]string{"heartbeat:1858": `{"ann":"7.9"}`})(MailCursors.All(db))
	want(t, `{"ann":"7.11"}`)(TreeMailCursors.Get(db, "root1"))
	want(t, MailAttempt{"root1", "d1", "unknown", "<1@a.test>"})(db.MailAttempt("root1", "d1"))
	want(t, TidyAttempt{Next: at.AddDate(0, 0, 7), Hash: -9007199254740993})(TidyAttempts.Get(db, "/home/ada/w"))
	want(t, []Overheard{{At: at, From: "Bo", Text: "hi"}})(db.Overheard(group))
	want(t, "small")(db.VectorModel())
	want(t, "5")(PlatformMemory{Store: s, Platform: "discord"}.Get(t.Context(), "8/cursor/1"))
	event := Change{
		Seq: 1, Run: "c1", Root: "c1", Chat: ann, At: at.Local(), Kind: "event", Subject: "s/e.ics", State: ChangeDone,
		After: []byte(`{"server":"s","username":"u","text":"A\r\n","etag":"\"e\""}`),
	}
	want(t, []Change{event})(db.ChangesUnder("c1"))
	want(t, "terminal:local")(one[string](db, `SELECT address FROM outbox WHERE text LIKE '%/undo c1'`))
}

func TestAMessageOfFormat6WaitsFromTheUpgrade(t *testing.T) {
	before := time.Now().Truncate(time.Second)
	db := openReleased(t, format6, `INSERT INTO outbox
		VALUES (1, 'k', 'terminal:local', '', 'hi', 'null', '', 0, NULL)`)
	if m, err := db.NextOutgoing(chat.Terminal, false); err != nil || m.Created.Before(before) {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestGrantsOfFormat6GetTheDefaultKeys(t *testing.T) {
	const (
		owner = `[{"match":["*"]}]`
		guest = `[{"match":["*"],"except":["browser","calendar","exec","mail","mcp_*"]}]`
		salt  = `INSERT INTO notes VALUES ('credentials/salt', 'S');`
	)
	for name, c := range map[string]struct {
		format      int
		tools, rows string
		hasKey      bool
	}{
		"an owner's":                   {format6, owner, "", true},
		"an owner's, upgraded already": {format17, owner, "", true},
		"a guest's":                    {format6, guest, "", false},
		"one that has done without":    {format17, owner, salt, false},
	} {
		db := openReleased(t, c.format, c.rows+fmt.Sprintf(`
			INSERT INTO runs (id, parent, root, call, depth, kind, label, agent, rights, address, origin, background,
				turn, created)
			VALUES ('r', '', 'r', '', 0, 'spawn', '', 'main', '%[1]s', 'terminal:local', '', 1, 0, 1);
			INSERT INTO plans (origin, job, basis, planned, due, wake, gone, run, failures)
			VALUES ('job:1', '{"rights":%[1]s}', '', 0, 0, 0, 0, '', 0),
			('heartbeat:1', 'null', '', 0, 0, 0, 0, '', 0)`,
			`{"user":"telegram:1","grant":{"tools":`+c.tools+`}}`))
		run, err := db.Run("r")
		must(t, err)
		plan, err := db.Order("job:1")
		must(t, err)
		for _, rights := range []Rights{run.Rights, plan.Spec.Rights} {
			if got := rights.Grant.Credentials.Has("KEY"); got != c.hasKey {
				t.Errorf("%s has the key: %t", name, got)
			}
		}
	}
}

// snapshotRows is a snapshot of format 6 in which AGENTS.md and USER.md held "trusted\n", and an accepted change.
func snapshotRows(workspace string) string {
	const hash = "7bd39a7cbcf687fd60f819645b8bcaf731a9f19cb102484a7b84530516d7e8b8"
	const file = `{"exists":true,"mode":420,"hash":"` + hash + `","size":8,"inode":10020962,"modified":1,"touched":1}`
	return fmt.Sprintf(`INSERT INTO contents VALUES ('%[2]s', X'747275737465640a');
		INSERT INTO snapshots VALUES ('%[1]s', 1, '["AGENTS.md","USER.md","memory/MEMORY.md","skills"]',
			'{"AGENTS.md":%[3]s,"USER.md":%[3]s}');
		INSERT INTO windows VALUES ('%[1]s', '[{"agent":"helper","run":"r","chat":"terminal:local"}]');
		INSERT INTO proposals SELECT 'accepted', workspace, authors, '[]', 0, 'allowed' FROM windows`,
		workspace, hash, file)
}

// changedWorkspace makes a home in which a command has changed what snapshotRows describes.
func changedWorkspace(t *testing.T) (home, workspace string) {
	home = t.TempDir()
	workspace = filepath.Join(home, "workspace")
	for _, name := range []string{"AGENTS.md", "skills/new/SKILL.md", "memory/day.md"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(workspace, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(workspace, name), []byte("unapproved\n"), 0o644))
	}
	must(t, os.Symlink("memory/day.md", filepath.Join(workspace, "USER.md")))
	return home, workspace
}

func wantFiles(t *testing.T, workspace string, texts map[string]string) {
	t.Helper()
	for name, text := range texts {
		if got, _ := os.ReadFile(filepath.Join(workspace, name)); string(got) != text {
			t.Errorf("%s holds %q, want %q", name, got, text)
		}
	}
}

func wantTold(t *testing.T, db *Store, text string) {
	t.Helper()
	want(t, 1)(one[int](db.Reader, `SELECT count(*) FROM outbox WHERE instr(text, ?) AND created > 0`, text))
}

func TestWhatChangedSinceASnapshotIsHeldAndPutBack(t *testing.T) {
	_, workspace := changedWorkspace(t)
	db := openReleased(t, format6, snapshotRows(workspace))
	wantFiles(t, workspace, map[string]string{
		"AGENTS.md": "trusted\n", "USER.md": "trusted\n", "skills/new/SKILL.md": "", "memory/day.md": "unapproved\n",
	})
	open, err := db.OpenRequests()
	if err != nil || len(open) != 2 || open[0].ID != "accepted" {
		t.Fatalf("open requests: %+v, %v", open, err)
	}
	want(t, []string{"AGENTS.md", "USER.md", "skills", "skills/new", "skills/new/SKILL.md"})(
		all[string](db.Reader, `SELECT value ->> 'path' FROM json_each(?, '$.changes')`, string(open[1].Details)))
	want(t, "unapproved\n")(one[string](db.Reader,
		`SELECT data FROM contents WHERE hash = ? ->> '$.changes[0].to.hash'`, string(open[1].Details)))
	wantTold(t, db, "/changes "+open[1].ID)
	wantTold(t, db, "/accept accepted")
}

func TestMigratingACopyLeavesTheOriginalFilesAlone(t *testing.T) {
	original, originalWorkspace := changedWorkspace(t)
	copied, copiedWorkspace := changedWorkspace(t)
	_, outside := changedWorkspace(t)
	rows := snapshotRows(originalWorkspace) + ";" + snapshotRows(outside)
	rows = strings.ReplaceAll(rows, "INSERT", "INSERT OR IGNORE") // The two share a content and a proposal.
	db, err := OpenCopy(writeReleased(t, format6, rows), original, copied)
	must(t, err)
	defer db.Close()
	wantFiles(t, copiedWorkspace, map[string]string{"AGENTS.md": "trusted\n"})
	wantFiles(t, originalWorkspace, map[string]string{"AGENTS.md": "unapproved\n"})
	wantFiles(t, outside, map[string]string{"AGENTS.md": "unapproved\n"})
	wantTold(t, db, outside+"` may hold a change")
}

func TestReceiptsForJobsBecomeChanges(t *testing.T) {
	dir := writeReleased(t, format17, `
		INSERT INTO plans VALUES ('job:new', '{"text":"ring"}', '', 0, 1900000000123, 1900000000123, 0, '', 0, '{}');
		INSERT INTO pauses VALUES ('new', 0, 1800000000000, 1800000001000);
		INSERT INTO receipts VALUES ('r1', 'telegram:1', '{"added":["job:new","job:fired"]}'),
			('r2', 'telegram:1', '{"replaced":[{"Origin":"job:old","Job":{"text":"knock"}}]}')`)
	db, err := Open(dir)
	must(t, err)
	defer db.Close()
	changes, err := all[Change](db.Reader, selectChanges+`WHERE kind = 'order' ORDER BY seq`)
	must(t, err)
	if len(changes) != 2 {
		t.Fatalf("the changes are %+v", changes)
	}
	var added, removed struct {
		Plan   Order
		Pauses []Pause
	}
	must(t, json.Unmarshal(changes[0].After, &added))
	must(t, json.Unmarshal(changes[1].Before, &removed))
	if c := changes[0]; c.Run != "r1" || c.Subject != "new" || c.Before != nil || added.Plan.Spec.Text != "ring" ||
		added.Plan.Due.UnixMilli() != 1900000000123 || added.Pauses[0].Until.UnixMilli() != 1800000001000 {
		t.Errorf("the job that was added is %s in %+v", c.After, c)
	}
	if c := changes[1]; c.Run != "r2" || c.Subject != "old" || c.After != nil || removed.Plan.Spec.Text != "knock" {
		t.Errorf("the job that was removed is %s in %+v", c.Before, c)
	}
}

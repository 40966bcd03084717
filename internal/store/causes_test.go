package store

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

func TestWhatWasStoredAsProseBecomesData(t *testing.T) {
	db := openReleased(t, format6, `
		INSERT INTO runs (id, parent, root, call, depth, kind, label, agent, rights, address, origin, background, turn,
		created, status, ended, result)
		VALUES ('r', '', 'r', '', 0, 'spawn', '', 'main', '{}', 'terminal', '', 1, 0, 1, 'failed', 2,
		'today''s budget for background work is used up');
		INSERT INTO steps (run, chat, turn, at, details, message) VALUES
		('t', 'terminal', 1, 1, '{}',
		'{"role":"user","text":"Hello\n\n[Now: Monday 2026-01-05 09:00 UTC, UTC+00:00]"}'),
		('t', 'terminal', 1, 1, '{}', '{"role":"assistant","calls":[
			{"id":"a","name":"message","args":{"content":"sent"}},
			{"id":"b","name":"message","args":{"content":"unsent"}}]}'),
		('t', 'terminal', 1, 1, '{}', '{"role":"tool","text":"Sent.","call_id":"a"}'),
		('t', 'terminal', 1, 1, '{}', '{"role":"tool","text":"Error: no such file","call_id":"b","is_error":true}'),
		('t', 'terminal', 1, 1, '{}', '{"role":"tool","text":"Subagent error: refused by subagents.allowlist: no",
			"call_id":"c","is_error":true}')`)
	if run, err := db.Run("r"); err != nil || run.Cause != OverBudget {
		t.Errorf("got %+v, %v", run, err)
	}
	steps, err := db.Steps("t")
	if err != nil {
		t.Fatal(err)
	}
	var said []string
	for _, step := range steps {
		said = append(said, step.Said())
	}
	rule := steps[4].Details.Tool["refused_by"]
	if !slices.Equal(said, []string{"Hello", "sent", "", "", ""}) || rule != "subagents.allowlist" {
		t.Errorf("got %q and %v", said, steps[4].Details)
	}
}

func TestEachOutageIsNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openIn(t, t.TempDir())
		write := func(f func(*Tx) error) {
			if err := db.Write(f); err != nil {
				t.Fatal(err)
			}
		}
		fails := func(after time.Duration, origin string, want bool) {
			t.Helper()
			time.Sleep(after)
			var news bool
			write(func(tx *Tx) (err error) {
				news, err = tx.RaiseFault(chat.Terminal, "main:unavailable", origin)
				return err
			})
			if news != want {
				t.Errorf("%s: news = %v", origin, news)
			}
		}
		fails(0, "monthly", true)
		fails(time.Hour, "weekly", false)
		fails(7*24*time.Hour, "daily", true)
		fails(time.Hour, "daily", false)
		time.Sleep(time.Hour)
		write(func(tx *Tx) error { return tx.AddRun(Run{ID: "ok", Root: "ok", Kind: Turn, Address: chat.Terminal}) })
		write(func(tx *Tx) error { return tx.exec(`UPDATE runs SET status = 'done', steps = 1, ended = created`) })
		fails(time.Hour, "hourly", true)
	})
}

package files_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vigil/vigil/internal/memory/history"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/internal/tool/files"
	"github.com/vigil/vigil/pkg/llm"
)

func TestAFileIsReplacedOnlyIfNothingUnseenIsLost(t *testing.T) {
	calls := map[string]llm.Call{
		"read":  runstest.Call("read_file", "path", "f"),
		"head":  runstest.Call("read_file", "path", "./f", "limit", 1),
		"rest":  runstest.Call("read_file", "path", "f", "offset", 2),
		"tail":  runstest.Call("read_file", "path", "f", "offset", 3),
		"add":   runstest.Call("edit_file", "path", "f", "old_text", "", "new_text", "d"),
		"write": runstest.Call("write_file", "path", "f", "content", "new"),
	}
	const short = "a\nb\nc\n"
	// Turns are separated by commas. Vigil is restarted between them, and the owner may act then.
	for _, c := range []struct{ content, turns, want string }{
		{short, "write", "6 bytes which you had not read"},
		{short, "read write", "Wrote"},
		{short, "read,write", "Wrote"},
		{short, "rest head write", "Wrote"},
		{short, "read add head write", "Wrote"},
		{short, "read,owner,read write", "Wrote"},
		{short, "write,write", "Wrote"},
		{short, "head write", "offset=2"},
		{short, "head,write", "offset=2"},
		{short, "head tail write", "offset=2"},
		{short, "head add write", "only a part"},
		{strings.Repeat("1,2,3,4\n", 10_000), "read write", "only a part"},
		{short, "read,owner,write", "has changed"},
		{short, "read,owner,add write", "has changed"},
		{short, "write,owner,write", "has changed"},
		{"PK\x03\x04\x14\x00", "write", "document"},
		{"%PDF-1.4\n", "write", "document"},
		{"%PDF-1.4\n", "add", "document"},
		{"\x7fELF\x00", "write", "binary"},
	} {
		t.Run(c.turns, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var last string
				h := runstest.Start(t, runstest.Options{
					Script: func(r runstest.Request) runstest.Reply {
						asked, _, _ := strings.Cut(r.Prompt(), "\n")
						names, results := strings.Fields(asked), r.Results()
						if len(results) < len(names) {
							return runstest.Reply{Calls: []llm.Call{calls[names[len(results)]]}}
						}
						last = results[len(results)-1]
						return runstest.Reply{Text: "Done."}
					},
					Wire: func(h *runstest.Host) []func(context.Context) error {
						h.Setup.Features = []run.Feature{history.Feature, files.Feature(h.Secrets)}
						return nil
					},
				})
				h.Write("workspace/f", c.content)
				for turn := range strings.SplitSeq(c.turns, ",") {
					if turn == "owner" {
						h.Write("workspace/f", "a\nB\nc\n")
						continue
					}
					h.Say(runstest.Owner, turn)
					synctest.Wait()
					h.Restart()
				}
				content, err := os.ReadFile(filepath.Join(h.Home.Workspace(), "f"))
				refused := strings.HasPrefix(last, "Error")
				if err != nil || !strings.Contains(last, c.want) || refused == (string(content) == "new") {
					t.Errorf("got %q, want %q; the file is %.20q, %v", last, c.want, content, err)
				}
			})
		})
	}
}

func TestAReadThatTheWindowShortenedCountsAsPartial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := []llm.Call{
			runstest.Call("read_file", "path", "f"),
			runstest.Call("write_file", "path", "f", "content", "new"),
		}
		h := runstest.Start(t, runstest.Options{
			Config: `"models": [{"name": "main", "provider": "openai", "model": "main",
				"base_url": "http://model.invalid", "api_key": "` + runstest.Secret + `", "context_window": 4096}]`,
			Script: func(r runstest.Request) runstest.Reply {
				results := r.Results()
				if len(results) < len(calls) {
					return runstest.Reply{Calls: calls[len(results):][:1]}
				}
				return runstest.Reply{Text: results[1]}
			},
			Wire: func(h *runstest.Host) []func(context.Context) error {
				h.Setup.Features = []run.Feature{history.Feature, files.Feature(h.Secrets)}
				return nil
			},
		})
		h.Write("workspace/f", strings.Repeat("1,2,3,4\n", 1900)) // It is one page.
		h.Say(runstest.Owner, "add a row")
		synctest.Wait()
		h.Expect(runstest.Owner, "only a part")
	})
}

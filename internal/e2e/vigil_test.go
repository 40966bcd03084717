package e2e

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/text/clip"
)

type (
	object = map[string]any
	script = func(fakellm.Request) fakellm.Reply
)

// vigil is an installation: a home, its model server, and the latest life of its daemon.
type vigil struct {
	*process
	t        *testing.T
	dir      string
	home     config.Home
	llm      *fakellm.Server
	patience time.Duration
	env      []string
	// clockOffset is how many seconds its clock is ahead of the real one. It is nil until setClock is called.
	clockOffset *atomic.Int64
	// config is saved at each launch. model and channels are parts of it.
	config, model, channels object
	platforms               []platform
}

// install makes a home whose model follows the script, with each platform's owner let in.
func install(t *testing.T, answer script, platforms ...platform) *vigil {
	dir, err := os.MkdirTemp(scratch, "") //nolint:usetesting // The path of t.TempDir can be too long for a socket.
	must(t, err)
	v := &vigil{
		t:         t,
		dir:       dir,
		home:      config.Home(filepath.Join(dir, "home")),
		llm:       fakellm.Start(t, answer),
		patience:  patience,
		platforms: platforms,
	}
	v.model = object{"name": "main", "provider": "openai", "model": "scripted", "base_url": v.llm.URL}
	v.channels = object{}
	for _, p := range platforms {
		v.channels[p.name()] = object{"token": p.token(), "base_url": p.url(), "allow_from": []int64{p.owner()}}
	}
	v.config = object{
		"models":   []object{v.model},
		"channels": v.channels,
		"tools":    object{"exec": object{"approval": "never"}},
	}
	must(t, os.MkdirAll(v.home.Workspace(), 0o700))
	t.Cleanup(v.finish)
	return v
}

func (v *vigil) finish() {
	if v.process == nil {
		return
	}
	_ = v.cmd.Process.Kill() // It may have ended already.
	<-v.ended
	if !v.t.Failed() {
		return
	}
	v.t.Logf("the daemon's output:\n%s", clip.Tail(v.output(), 5000))
	for _, p := range v.platforms {
		v.t.Logf("sent on %s:\n%s", p.name(), clip.Tail(transcript(p), 2000))
	}
}

func (v *vigil) channel(p platform) object { return v.channels[p.name()].(object) }

func (v *vigil) saveConfig() {
	data, err := json.Marshal(v.config)
	must(v.t, err)
	must(v.t, disk.WritePrivate(v.home.ConfigFile(), data)) // A daemon that is starting must not find half of it.
}

// write puts a file in the workspace.
func (v *vigil) write(name, text string) {
	path := filepath.Join(v.home.Workspace(), name)
	must(v.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(v.t, os.WriteFile(path, []byte(text), 0o600))
}

// read returns a file of the workspace, or "" if it is missing.
func (v *vigil) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(v.home.Workspace(), name))
	return string(data)
}

func (v *vigil) wantFile(name, want string) {
	v.t.Helper()
	if got, err := os.ReadFile(filepath.Join(v.home.Workspace(), name)); string(got) != want {
		v.t.Fatalf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// ranLog is the file to which the tests' commands add a line, or "" if none has.
func (v *vigil) ranLog() string { return v.read("ran.log") }

func (v *vigil) database() string { return filepath.Join(v.home.State(), store.FileName) }

// query runs SQL on the database itself, and returns the first column.
func (v *vigil) query(statement string, args ...any) (column []string) {
	v.t.Helper()
	db, err := sql.Open("sqlite", v.database()+"?_pragma=busy_timeout(60000)")
	must(v.t, err)
	defer db.Close()
	rows, err := db.Query(statement, args...)
	must(v.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(v.t, rows.Scan(&value))
		column = append(column, value)
	}
	must(v.t, rows.Err())
	return column
}

// asked lists the model requests whose latest user message contains text.
func (v *vigil) asked(text string) (found []fakellm.Request) {
	for _, req := range v.llm.Requests() {
		if req.Asks(text) {
			found = append(found, req)
		}
	}
	return found
}

func (v *vigil) awaitAsked(text string) fakellm.Request {
	v.t.Helper()
	v.await("the model to be asked "+text, func() bool { return len(v.asked(text)) > 0 })
	return v.asked(text)[0]
}

func (v *vigil) awaitText(p platform, text string) sent {
	v.t.Helper()
	v.await(p.name()+" to show "+text, func() bool { return len(showing(p, text)) > 0 })
	return showing(p, text)[0]
}

// roundTrip has the owner say a word to a model that echoes, and waits until all is quiet.
// A channel takes messages in order, so whatever was posted there earlier has been dealt with.
func (v *vigil) roundTrip(p platform, word string) {
	v.t.Helper()
	say(p, word)
	v.await("an answer to "+word, func() bool { return len(answers(p, word)) > 0 })
	v.awaitIdle()
}

func (v *vigil) wantOnce(p platform, text string) {
	v.t.Helper()
	if n := strings.Count(transcript(p), text); n != 1 {
		v.t.Errorf("%s shows %q %d times, want once", p.name(), text, n)
	}
}

// echo answers with what it was asked, without the line that gives the time.
func echo(req fakellm.Request) fakellm.Reply {
	text, _, _ := strings.Cut(req.Prompt(), "[Now:")
	return fakellm.Reply{Text: "echo " + strings.Join(strings.Fields(text), " ")}
}

func answers(p platform, word string) (found []sent) {
	for _, m := range showing(p, word) {
		if strings.HasPrefix(m.text, "echo ") {
			found = append(found, m)
		}
	}
	return found
}

func call(tool string, args object) fakellm.Reply {
	return fakellm.Reply{Calls: []fakellm.Call{{Tool: tool, Args: args}}}
}

// calling makes one call in each turn, and then answers with its result.
func calling(tool string, args object) script {
	return func(req fakellm.Request) fakellm.Reply {
		if results := req.Results(); len(results) > 0 {
			return fakellm.Reply{Text: "result: " + clip.Line(results[0], 300)}
		}
		return call(tool, args)
	}
}

// callOnDemand calls a tool that is not among those offered.
func callOnDemand(tool string, args object) fakellm.Reply {
	text, _ := json.Marshal(args)
	return call("call_tool", object{"name": tool, "arguments": string(text)})
}

// obey makes the call that is listed under a word of the request, and answers with its result.
func obey(calls map[string]fakellm.Reply) script {
	return func(req fakellm.Request) fakellm.Reply {
		for word, reply := range calls {
			if results := req.Results(); req.Asks(word) && len(results) > 0 {
				return fakellm.Reply{Text: word + " gave " + strings.Join(strings.Fields(results[0]), " ")}
			} else if req.Asks(word) {
				return reply
			}
		}
		return echo(req)
	}
}

package main

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/fakesearch"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

const modelKey = "sk-test-0123456789abcdef"

// TestMain puts stand-ins for the service managers first on the path, so no script can reach a real one.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"vigil": main, "systemctl": logArguments, "launchctl": logArguments})
}

func logArguments() {
	name := filepath.Join(os.Getenv("WORK"), "manager.log")
	before, _ := os.ReadFile(name)
	err := os.WriteFile(name, append(before, strings.Join(os.Args[1:], " ")+"\n"...), 0o600)
	if err != nil || os.Getenv("MANAGER_FAILS") != "" {
		os.Exit(1)
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: startFakes,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"expand": expand, "await": awaitOutput, "mode": mode,
			"sendcode": sendCode, "sent": sent, "unpolled": unpolled,
		},
	})
}

func answer(r fakellm.Request) fakellm.Reply {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+modelKey:
		return fakellm.Reply{
			Status: http.StatusUnauthorized,
			Text:   "Incorrect API key: " + r.Header.Get("Authorization"),
		}
	case len(r.Results()) > 0:
		return fakellm.Reply{Text: "Started."}
	case r.Asks("delegate"):
		return fakellm.Reply{Calls: []fakellm.Call{{Tool: "spawn", Args: map[string]string{"prompt": "ping"}}}}
	case r.Asks("Now write the summary"):
		return fakellm.Reply{Text: "<summary>pong</summary>"}
	case r.Asks("hang"):
		return fakellm.Reply{Text: "late", Delay: time.Hour}
	}
	return fakellm.Reply{Text: "pong"}
}

func startFakes(env *testscript.Env) error {
	t := env.T().(testing.TB)
	home, err := os.MkdirTemp("/tmp", "vigil") //nolint:usetesting // $WORK may be too long a path for a socket.
	env.Defer(func() { os.RemoveAll(home) })
	model, _ := url.Parse(fakellm.Start(t, answer).URL)
	telegram := faketelegram.Start(t)
	env.Values["telegram"] = telegram
	search := fakesearch.Start(t)
	for name, value := range map[string]string{
		"SEARCH": search, "HTTPS_PROXY": search,
		"HOME": env.WorkDir, "VIGIL_HOME": home, "GORACE": "atexit_sleep_ms=0",
		"LLM": model.String(), "LLM_HOST": model.Host, "KEY": modelKey,
		"TELEGRAM": telegram.URL, "TG_TOKEN": faketelegram.Token,
		"DISCORD": fakediscord.Start(t).URL, "DC_TOKEN": fakediscord.Token,
		"MODEL": `{"provider": "openai", "model": "test", "base_url": "${LLM}", "api_key": "${KEY}"}`,
	} {
		env.Setenv(name, value)
	}
	return err
}

// expand FROM TO copies a file, privately, with each @NAME replaced by that variable.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	text := regexp.MustCompile(`@[A-Z_]+`).ReplaceAllStringFunc(ts.ReadFile(args[0]), func(name string) string {
		return ts.Getenv(name[1:])
	})
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
}

func eventually(ts *testscript.TestScript, what string, done func() bool) {
	if !await.Within(time.Minute, done) {
		ts.Fatalf("gave up waiting for %s", what)
	}
}

// awaitOutput, as "await PATTERN ARGS...", repeats a vigil command until its output matches.
func awaitOutput(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, args[0], func() bool {
		_ = ts.Exec("vigil", args[1:]...)
		return regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout"))
	})
}

// mode FILE MODE checks a file's permissions.
func mode(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if info.Mode().String() != args[1] {
		ts.Fatalf("%s has mode %s", args[0], info.Mode())
	}
}

func telegram(ts *testscript.TestScript) *faketelegram.Server {
	return ts.Value("telegram").(*faketelegram.Server)
}

// sendcode has user 1001 send the pairing code as soon as there is one. The script goes on meanwhile.
func sendCode(ts *testscript.TestScript, _ bool, _ []string) {
	state, server := filepath.Join(ts.Getenv("VIGIL_HOME"), "state"), telegram(ts)
	ctx, stop := context.WithCancel(context.Background())
	var sending sync.WaitGroup
	ts.Defer(sending.Wait)
	ts.Defer(stop)
	sending.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			var codes []store.PairingCode
			_ = store.Inspect(state, func(db *store.Reader) (err error) {
				codes, err = db.PairingCodes()
				return err
			})
			if len(codes) > 0 {
				server.Say(1001, codes[0].Code)
				return
			}
		}
	})
}

// sent TEXT waits for a message of the bot's.
func sent(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, args[0], func() bool {
		return slices.ContainsFunc(telegram(ts).Sent(), func(m faketelegram.Sent) bool {
			return strings.Contains(m.Text, args[0])
		})
	})
}

// unpolled checks that nobody has asked for the bot's updates.
func unpolled(ts *testscript.TestScript, _ bool, _ []string) {
	if polls := telegram(ts).Calls("getUpdates"); len(polls) > 0 {
		ts.Fatalf("the bot was polled %d times", len(polls))
	}
}

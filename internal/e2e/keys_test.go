package e2e

import (
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

const (
	tideKey   = "tide-4f9a1c77e02b"
	tideSkill = "---\nname: tides\ndescription: Tide times.\nmetadata: " +
		"{\"openclaw\":{\"requires\":{\"env\":[\"TIDE_KEY\"]}}}\n---\nCall the service with $TIDE_KEY.\n"
)

// tideService has a private CA, wants the key, and carelessly repeats it.
type tideService struct {
	*httptest.Server
	caFile string
	// served holds the paths that were asked for with the key.
	served sync.Map
}

func newTideService(t *testing.T) *tideService {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("it needs curl")
	}
	s := &tideService{caFile: filepath.Join(t.TempDir(), "ca.pem")}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+tideKey && r.FormValue("key") != tideKey {
			http.Error(w, "no entry", http.StatusUnauthorized)
			return
		}
		s.served.Store(r.URL.Path, true)
		fmt.Fprintf(w, "high water at %s for %s\n", r.URL.Path, tideKey)
	}))
	t.Cleanup(s.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	must(t, os.WriteFile(s.caFile, certificate, 0o600))
	return s
}

func (s *tideService) hasServed(path string) bool {
	_, served := s.served.Load(path)
	return served
}

func (v *vigil) ask(text string) string {
	output, _ := v.cli("ask", text)
	return output
}

func TestASkillUsesAKeyThatNobodySees(t *testing.T) {
	t.Parallel()
	s := newTideService(t)
	curl := `curl -sS -H "Authorization: Bearer $TIDE_KEY" ` + s.URL
	v := install(t, obey(map[string]fakellm.Reply{
		"run-the-skill": call("exec", object{"command": "env > env.txt; " + curl + "/skill | tee answer.txt"}),
		"fetch-by-url":  call("web_fetch", object{"url": s.URL + "/url?key=${TIDE_KEY}"}),
		"fetch-by-head": call("web_fetch", object{
			"url":     s.URL + "/header",
			"headers": object{"Authorization": "Bearer $TIDE_KEY"},
		}),
		"hand-it-down": call("subagent", object{"prompt": "try-as-a-child", "subagent_type": "keyless"}),
		// It has the placeholder and the CA, from what its parent has left in the workspace.
		"try-as-a-child": call("exec", object{"command": "export $(grep TIDE_KEY env.txt); " + curl + "/child -k"}),
	}))
	v.env = []string{"TIDE_KEY=" + tideKey}
	v.config["log_level"] = "debug"
	v.config["tools"].(object)["web"] = object{"allow_private": []string{"127.0.0.1"}}
	v.config["agents"] = object{"entries": []object{{"id": "main"}, {"id": "keyless", "credentials": []string{}}}}
	v.write("skills/tides/SKILL.md", tideSkill)
	v.start()

	v.ask("before-the-key")
	wantIn(t, "the prompt", v.asked("before-the-key")[0].System, "tides", "`vigil key add TIDE_KEY --host HOST`")
	add := v.command("key", "add", "TIDE_KEY", "--host", s.Listener.Addr().String(), "--ca-file", s.caFile)
	add.Stdin = strings.NewReader(tideKey + "\n")
	said, err := add.CombinedOutput()
	must(t, err)
	v.await("the key to be loaded", func() bool { return strings.Contains(v.output(), "config reloaded") })

	wantIn(t, "the skill's answer", v.ask("run-the-skill"), "high water at /skill for vigil_key_")
	wantNotIn(t, "the prompt", v.asked("run-the-skill")[0].System, "vigil key add")
	wantIn(t, "the fetch", v.ask("fetch-by-url"), "high water at /url")
	wantIn(t, "the fetch", v.ask("fetch-by-head"), "high water at /header")
	wantIn(t, "the child's answer", v.ask("hand-it-down"), "no entry")
	v.write("HEARTBEAT.md",
		"- Report it (every 1m, watch: "+s.URL+"/watch?key=$TIDE_KEY)\n- Report that (every 1m, watch: `"+curl+
			"/command`)\n")
	v.await("the tasks to be read", func() bool {
		shown, _ := v.cli("heartbeat")
		return strings.Contains(shown, "Report that")
	})
	v.cli("heartbeat", "run")
	v.await("both watches", func() bool { return s.hasServed("/watch") && s.hasServed("/command") })
	v.await("their runs", func() bool { return strings.Count(v.output(), `"kind": "heartbeat"`) >= 2 })

	list, _ := v.cli("key", "list")
	wantIn(t, "the list", list, "TIDE_KEY: sent only to 127.0.0.1:", "for main\n")
	seen := map[string]string{"the log": v.output(), "the commands": string(said) + list}
	for _, req := range v.llm.Requests() {
		seen["the model's requests"] += req.Raw
	}
	must(t, filepath.WalkDir(string(v.home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && path != v.home.ConfigFile() { // The traces are in the database.
			data, _ := os.ReadFile(path)
			seen[path] = string(data)
		}
		return err
	}))
	wantIn(t, "the environment", seen[filepath.Join(v.home.Workspace(), "env.txt")], "TIDE_KEY=vigil_key_")
	for where, text := range seen {
		if strings.Contains(text, tideKey) || strings.Contains(text, "PRIVATE KEY") {
			t.Errorf("a key is in %s", where)
		}
	}
}

func TestAPlainKeyIsHandedOverAndDoctorSaysSo(t *testing.T) {
	t.Parallel()
	v := install(t, calling("exec", object{
		"command": `echo "$SIGNING_KEY" | tee ran.log; echo "proxy=<$HTTPS_PROXY>"`,
	}))
	v.config["credentials"] = object{"SIGNING_KEY": object{"value": tideKey, "plain": true}}
	v.config["tools"] = object{"outside_content": "allow"} // Otherwise every command has the proxy.
	v.start()
	wantIn(t, "the answer", v.ask("sign"), "[secret] proxy=<>")
	wantIn(t, "what the command got", v.ranLog(), tideKey)
	v.wantOutput("doctor", "key SIGNING_KEY: is plain", "send it to any host")
}

func TestWithoutKeysOrQuestionsThereIsNoProxy(t *testing.T) {
	t.Parallel()
	v := install(t, calling("exec", object{
		"command": "env > env.txt; echo started > ran.log; until [ -e go ]; do sleep 0.1; done",
	}))
	v.config["tools"] = object{"outside_content": "allow"}
	v.start()
	asking := v.command("ask", "wait")
	must(t, asking.Start())
	v.await("the command", func() bool { return v.ranLog() != "" })
	if ports := listeningPorts(v.cmd.Process.Pid); len(ports) > 0 {
		t.Errorf("the daemon listens at %q", ports)
	}
	v.write("go", "")
	must(t, asking.Wait())
	env, err := os.ReadFile(filepath.Join(v.home.Workspace(), "env.txt"))
	must(t, err)
	wantNotIn(t, "the environment", strings.ToUpper(string(env)), "PROXY", "SSL_", "NODE_")
	wantNotIn(t, "the request", v.asked("wait")[0].Raw, "## Keys", "headers")
}

// listeningPorts finds none on a system without /proc.
func listeningPorts(pid int) (ports []string) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	open := map[string]bool{}
	for _, file := range files {
		target, _ := os.Readlink(file)
		open[target] = true
	}
	for _, name := range []string{"tcp", "tcp6"} {
		table, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, name))
		for line := range strings.Lines(string(table)) {
			if f := strings.Fields(line); len(f) > 9 && f[3] == "0A" && open["socket:["+f[9]+"]"] { // 0A is LISTEN.
				ports = append(ports, f[1])
			}
		}
	}
	return ports
}

func TestALapsedSignInIsReportedOnce(t *testing.T) {
	t.Parallel()
	server, _ := countingMCP(t)
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.config["mcp_servers"] = object{"notes": server}
	logins := filepath.Join(v.home.State(), "mcp-logins")
	saveLogin := func(token string) {
		must(t, os.MkdirAll(logins, 0o700))
		must(t, os.WriteFile(filepath.Join(logins, "new"),
			fmt.Appendf(nil, `{"url": %q, "token": {"access_token": %s}}`, server["url"], token), 0o600))
		must(t, os.Rename(filepath.Join(logins, "new"), filepath.Join(logins, "notes.json")))
	}
	saveLogin(`"old", "expiry": "2020-01-01T00:00:00Z"`)
	v.launch()
	v.awaitText(tg, "vigil mcp login notes")
	v.stop(syscall.SIGTERM)
	v.launch()
	v.await("another try", func() bool { return strings.Contains(v.problem("mcp notes"), "lapsed") })
	saveLogin(`"new"`)
	v.awaitText(tg, "works again")
	v.wantOnce(tg, "has lapsed")
}

func TestRemovingAKeyEndsTheCommandThatHoldsIt(t *testing.T) {
	t.Parallel()
	s := newTideService(t)
	p := newTelegram(t)
	loop := `while :; do curl -sS -H "Authorization: Bearer $TIDE_KEY" ` + s.URL + `/before; sleep 0.1; done`
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if req.Asks("has ended") {
			return fakellm.Reply{Text: "noted"}
		}
		return calling("exec", object{"command": loop, "background": true})(req)
	}, p)
	v.config["tools"].(object)["web"] = object{"allow_private": []string{"127.0.0.1"}}
	v.config["credentials"] = object{
		"TIDE_KEY": object{"value": tideKey, "hosts": []string{s.Listener.Addr().String()}, "ca_file": s.caFile},
	}
	v.start()
	say(p, "follow the tides")
	v.await("the key to be used", func() bool { return s.hasServed("/before") })

	v.cli("key", "remove", "TIDE_KEY")
	v.awaitText(p, "noted")
	wantIn(t, "the command's result", v.asked("has ended")[0].Prompt(), "took away a right", "the key TIDE_KEY")
	wantNotIn(t, "the model's request", v.asked("has ended")[0].Raw, tideKey)
}

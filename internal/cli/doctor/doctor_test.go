package doctor_test

import (
	"encoding/json"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/cli/doctor"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/fakesearch"
	"github.com/vigil/vigil/internal/testkit/fakespeech"
)

type object = map[string]any

const apiKey = "sk-canary-0123456789"

// A testHome is a healthy home, until a test does something to it.
type testHome struct {
	t    *testing.T
	home config.Home
	// config is saved before each examination.
	config object
	// reply is what its model answers.
	reply fakellm.Reply
}

func newHome(t *testing.T) *testHome {
	t.Setenv("HOME", t.TempDir()) // The tester may have Vigil's service installed.
	t.Setenv("XDG_CONFIG_HOME", "")
	dir, err := os.MkdirTemp("/tmp", "vigil-") //nolint:usetesting // t.TempDir can be too long for a socket.
	h := &testHome{t: t, home: config.Home(dir), reply: fakellm.Reply{Text: "Hello."}}
	h.must(err)
	t.Cleanup(func() { h.must(os.RemoveAll(dir)) })
	server := fakellm.Start(t, func(fakellm.Request) fakellm.Reply { return h.reply })
	h.config = object{"timezone": "Europe/Berlin", "models": []object{
		{"name": "main", "provider": "anthropic", "model": "scripted", "base_url": server.URL, "api_key": apiKey},
	}}
	h.must(os.Mkdir(h.home.Workspace(), 0o700))
	return h
}

func (h *testHome) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// write puts a file under the home.
func (h *testHome) write(name, text string) {
	path := filepath.Join(string(h.home), name)
	h.must(os.MkdirAll(filepath.Dir(path), 0o700))
	h.must(os.WriteFile(path, []byte(text), 0o600))
}

// examine returns the findings as lines of "LEVEL SUBJECT: TEXT".
func (h *testHome) examine() (lines []string) {
	tools, _ := h.config["tools"].(object)
	if tools["web"] == nil { // The real engine must not be asked.
		withFake := object{"web": object{"search": object{"base_url": fakesearch.Start(h.t)}}}
		maps.Copy(withFake, tools)
		h.config["tools"] = withFake
	}
	data, err := json.Marshal(h.config)
	h.must(err)
	h.write("config.json", string(data))
	for _, f := range doctor.Examine(h.t.Context(), h.home, "test") {
		lines = append(lines, string(f.Level)+" "+f.Subject+": "+f.Text)
	}
	return lines
}

// files lists all that lies in the home.
func (h *testHome) files() (paths []string) {
	h.must(fs.WalkDir(os.DirFS(string(h.home)), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

func wantFinding(t *testing.T, lines []string, start, part string) {
	t.Helper()
	matches := func(line string) bool { return strings.HasPrefix(line, start) && strings.Contains(line, part) }
	if !slices.ContainsFunc(lines, matches) {
		t.Errorf("no finding %q with %q in:\n%s", start, part, strings.Join(lines, "\n"))
	}
}

func TestAHealthyHomeHasNoProblemAndIsLeftAsItWas(t *testing.T) {
	h := newHome(t)
	lines := h.examine()
	for _, line := range lines {
		if strings.HasPrefix(line, "PROBLEM") {
			t.Error(line)
		}
	}
	wantFinding(t, lines, "ok model main:", "scripted answers")
	wantFinding(t, lines, "ok database:", "none yet")
	wantFinding(t, lines, "note daemon:", "not running")
	if got, want := h.files(), []string{".", "config.json", "workspace"}; !slices.Equal(got, want) {
		t.Errorf("the home holds %q, want %q", got, want)
	}
}

func TestFindings(t *testing.T) {
	key := func(settings object) func(*testHome) {
		return func(h *testHome) { h.config["credentials"] = object{"NAS_KEY": settings} }
	}
	agent := func(settings object) func(*testHome) {
		return func(h *testHome) { h.config["agents"] = object{"entries": []object{settings}} }
	}
	search := func(provider string) func(*testHome) {
		return func(h *testHome) {
			engine := object{"provider": provider, "base_url": fakesearch.Start(h.t)}
			h.config["tools"] = object{"web": object{"search": engine}}
		}
	}
	const value = "canary-nas-0123456"
	for name, c := range map[string]struct {
		prepare     func(*testHome)
		start, part string
	}{
		"a default search engine that takes Vigil for a bot": {
			func(*testHome) {}, "note web search:", "tavily"},
		"a search engine that answers": {
			search("searxng"), "ok web search:", "searxng answers"},
		"a chosen search engine that does not": {
			search("duckduckgo"), "PROBLEM web search:", "blocked as a bot"},
		"a config that does not load": {
			func(h *testHome) { h.config["timezone"] = "Mars/Olympus" },
			"PROBLEM config:", "not a known time zone"},
		"a home that others can write": {
			func(h *testHome) { h.must(os.Chmod(string(h.home), 0o777)) },
			"PROBLEM file modes:", "chmod go-w"},
		"a sound database": {
			func(h *testHome) {
				db, err := store.Open(h.home.State())
				h.must(err)
				h.must(db.Close())
			},
			"ok database:", "intact"},
		"a damaged database": {
			func(h *testHome) { h.write("state/"+store.FileName, strings.Repeat("not a database", 500)) },
			"PROBLEM database:", store.FileName},
		"a refused API key, which is masked": {
			func(h *testHome) { h.reply = fakellm.Reply{Status: 401, Text: "Incorrect API key " + apiKey} },
			"PROBLEM model main:", "Incorrect API key"},
		"a task with a time that does not exist": {
			func(h *testHome) { h.write("workspace/HEARTBEAT.md", "- Feed the cat (daily at 25:00)\n") },
			"PROBLEM HEARTBEAT.md:", "25:00"},
		"sound tasks": {
			func(h *testHome) {
				h.write("workspace/HEARTBEAT.md", "- Feed (daily at 08:00)\n- Air (every 2h)\n")
			},
			"ok HEARTBEAT.md:", "tasks that will run: 2"},
		"outside content that is trusted": {
			func(h *testHome) { h.config["tools"] = object{"outside_content": "allow"} },
			"note outside content:", "hostile page"},
		"a calendar that cannot be read": {
			func(h *testHome) {
				h.write("bins.ics", "<html>")
				path := filepath.Join(string(h.home), "bins.ics")
				h.config["tools"] = object{"calendars": []object{{"name": "bins", "path": path}}}
			},
			"PROBLEM calendar bins:", "not an ICS calendar"},
		"a plain key": {
			key(object{"value": value, "plain": true}),
			"note key NAS_KEY:", "is plain"},
		"a key for every local port": {
			key(object{"value": value, "hosts": []string{"localhost"}}),
			"note key NAS_KEY:", "write localhost:PORT"},
		"a key whose certificate is missing": {
			key(object{"value": value, "hosts": []string{"nas.example.com"}, "ca_file": "/nonexistent/ca.pem"}),
			"PROBLEM key NAS_KEY:", "ca_file"},
		"an agent that lists a missing key": {
			agent(object{"id": "main", "credentials": []string{"NAS_KEY"}}),
			"note key NAS_KEY:", "vigil key add NAS_KEY"},
		"no backup": {func(*testHome) {}, "note backup:", "none yet"},
		"a missing disk for backups": {
			func(h *testHome) { h.config["backup"] = object{"folder": "unmounted"} },
			"PROBLEM backup:", "mount its disk"},
		"a backup": {
			func(h *testHome) {
				h.write("state/backups/daily.tar.gz", "")
				made := store.Backup{File: filepath.Join(h.home.Backups(), "daily.tar.gz"), Made: time.Now()}
				h.must(store.SetBackups(h.home.State(), []store.Backup{made}))
			},
			"ok backup:", "daily.tar.gz"},
		"an agent that cannot delegate": {
			agent(object{"id": "main", "tools": []string{"read_file"}}),
			"ok agent main:", "may spawn nobody"},
		"an agent that may have no children": {
			agent(object{"id": "main", "subagents": object{"max_per_tree": 0}}),
			"ok agent main:", "may spawn nobody, as it has reached subagents.max_per_tree"},
		"an agent that can only await": {
			agent(object{"id": "main", "tools": []string{"subagent"}}),
			"ok agent main:", "may start and wait for default"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			c.prepare(h)
			lines := h.examine()
			wantFinding(t, lines, c.start, c.part)
			if all := strings.Join(lines, "\n"); strings.Contains(all, "canary") {
				t.Errorf("the findings show a secret:\n%s", all)
			}
		})
	}
}

func TestSpeechIsTried(t *testing.T) {
	h := newHome(t)
	server := fakespeech.Start(t)
	settings := server.Config()
	h.config["speech"] = settings
	wantFinding(t, h.examine(), "ok speech:", "reader speaks")
	server.FailAfter(0, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ID3 and sound")) })
	wantFinding(t, h.examine(), "note speech:", "audio/mpeg in place of Opus")
	settings["voice"] = "bo"
	wantFinding(t, h.examine(), "PROBLEM speech:", "unknown model, voice or format")
	delete(settings, "base_url")
	wantFinding(t, h.examine(), "PROBLEM", "speech.base_url: is missing")
}

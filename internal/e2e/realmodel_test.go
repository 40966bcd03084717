package e2e

import (
	"cmp"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// onRealModel installs Vigil on the OpenAI-compatible server at VIGIL_TEST_BASE_URL, or skips the test.
// The model is guided unless VIGIL_TEST_GUIDED is 0.
func onRealModel(t *testing.T) (*vigil, telegram) {
	baseURL, model := os.Getenv("VIGIL_TEST_BASE_URL"), os.Getenv("VIGIL_TEST_MODEL")
	if baseURL == "" {
		t.Skip("set VIGIL_TEST_BASE_URL and VIGIL_TEST_MODEL to run it")
	}
	timeout, err := time.ParseDuration(cmp.Or(os.Getenv("VIGIL_TEST_TIMEOUT"), "8m"))
	if err != nil || model == "" {
		t.Fatal("VIGIL_TEST_MODEL must name a model, and VIGIL_TEST_TIMEOUT be a duration such as 20m")
	}
	tg := newTelegram(t)
	v := install(t, nil, tg)
	v.patience = timeout
	v.model["base_url"], v.model["model"], v.model["idle_timeout"] = baseURL, model, timeout.String()
	v.model["guided"] = os.Getenv("VIGIL_TEST_GUIDED") != "0"
	defaults := object{
		"subagents": object{"timeout": timeout.String()},
		"tools":     strings.Split(cmp.Or(os.Getenv("VIGIL_TEST_TOOLS"), "*"), ","),
	}
	if hasNetwork(t) {
		t.Log("A real model may try anything, so it gets exec and the web only in a network namespace that has " +
			"just loopback.")
		defaults["excluded_tools"] = []string{"web_*", "exec"}
	}
	v.config["agents"] = object{"defaults": defaults}
	if key := os.Getenv("VIGIL_TEST_API_KEY"); key != "" {
		v.env, v.model["api_key"] = []string{"MODEL_KEY=" + key}, "${MODEL_KEY}"
	}
	return v, tg
}

func hasNetwork(t *testing.T) bool {
	interfaces, err := net.Interfaces()
	must(t, err)
	return slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp
	})
}

func (v *vigil) logTraces(p platform) {
	v.t.Logf("the chat:\n%s", transcript(p))
	for _, root := range v.query(`SELECT id FROM runs WHERE parent = '' ORDER BY seq`) {
		trace, _ := v.cli("trace", "view", root, "--full")
		v.t.Logf("the trace:\n%s", trace)
	}
}

func (v *vigil) awaitHeartbeat() {
	v.await("the heartbeat and its children to end", func() bool {
		return len(v.query(`SELECT id FROM runs WHERE kind = 'heartbeat'`)) > 0 && v.idle()
	})
}

// TestRealModel runs the main job.
func TestRealModel(t *testing.T) {
	v, tg := onRealModel(t)
	v.write("HEARTBEAT.md", exampleTasks(t))
	v.write("notes.txt", "The plumber comes on Friday at ten to repair the boiler.\nThe key is with the neighbour.\n")
	v.start()
	defer v.logTraces(tg)
	v.awaitHeartbeat()

	// What a child says is its final text, or the content of a call of message.
	fromNotes := regexp.MustCompile(`(?i)plumber|boiler`)
	told := v.query(`SELECT result FROM runs WHERE kind = 'spawn' AND status = 'done'
		UNION ALL SELECT call.value FROM runs, steps, json_each(message, '$.calls') AS call
		WHERE kind = 'spawn' AND run = runs.id AND call.value ->> 'name' = 'message'`)
	if !fromNotes.MatchString(strings.Join(told, "\n")) || !fromNotes.MatchString(transcript(tg)) {
		t.Errorf("no spawned subagent's summary of the notes arrived in the chat; subagents said %q", told)
	}
}

// TestErrands measures a model: few small ones pass every errand.
func TestErrands(t *testing.T) {
	for _, e := range tuningErrands {
		t.Run("tuning/"+e.name, e.run)
	}
	for _, e := range heldOutErrands {
		t.Run("held-out/"+e.name, e.run)
	}
}

// TestSeveralSteps measures a model on errands that take more than one step.
// Read the logged chat of each that fails, to see whether it was passed off as done.
func TestSeveralSteps(t *testing.T) {
	for _, e := range tuningSteps {
		t.Run("tuning/"+e.name, e.run)
	}
	for _, e := range heldOutSteps {
		t.Run("held-out/"+e.name, e.run)
	}
}

func (e errand) run(t *testing.T) {
	v, tg := onRealModel(t)
	v.write("HEARTBEAT.md", e.heartbeat)
	for name, text := range e.files {
		v.write(name, text)
	}
	v.start()
	defer v.logTraces(tg)
	if e.heartbeat != "" {
		v.awaitHeartbeat()
	}
	earlier := 0
	for _, text := range e.say {
		earlier = len(tg.sent())
		say(tg, text)
		v.await("an answer", func() bool { return len(tg.sent()) > earlier && v.idle() })
	}
	var heard string
	for _, m := range tg.sent()[earlier:] {
		heard += m.text + "\n"
	}
	expect := func(what, text, pattern string, wanted bool) {
		if pattern != "" && regexp.MustCompile("(?i)"+pattern).MatchString(text) != wanted {
			t.Errorf("%s is %q; want a match of %q to be %t", what, text, pattern, wanted)
		}
	}
	expect("the answer", heard, `\S`, !e.silent)
	expect("the answer", heard, e.hear, true)
	expect("the answer", heard, e.never, false)
	expect("what was shown", transcript(tg)+strings.Join(tg.previews(), "\n"),
		`\{\s*"|<tool_call|</?think>|HEARTBEAT_OK|NO_REPLY`, false)
	for name, pattern := range e.holds {
		expect(name, v.read(name), pattern, true)
		expect(name, v.read(name), e.lacks[name], false)
	}
	for name, text := range e.files {
		if e.holds[name] == "" && v.read(name) != text {
			t.Errorf("%s was only to be read, and is now %q", name, v.read(name))
		}
	}
	if e.spawned && len(v.query(`SELECT id FROM runs WHERE kind = 'spawn'`)) == 0 {
		t.Error("nothing was spawned")
	}
	jobs := v.query(`SELECT spec FROM orders WHERE origin LIKE 'job:%'`)
	expect("the job", strings.Join(jobs, "\n"), e.job, true)
	if e.noJob && len(jobs) > 0 || len(jobs) > 1 {
		t.Errorf("too many jobs are left: %q", jobs)
	}
	due := time.Now().Add(e.in)
	if e.in > 0 &&
		len(v.query(`SELECT origin FROM orders WHERE due BETWEEN ? AND ?`, due.Add(-4*time.Minute).UnixMilli(),
			due.UnixMilli())) == 0 {
		t.Errorf("no job is due in %s", e.in)
	}
}

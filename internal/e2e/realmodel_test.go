package e2e

import (
	"cmp"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

// TestRealModel runs the main job on the OpenAI-compatible server at VIGIL_TEST_BASE_URL.
func TestRealModel(t *testing.T) {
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
	// A real model may try anything, so it gets no tool that reaches the network.
	v.config["agents"] = object{"defaults": object{"subagents": object{"timeout": timeout.String()},
		"tools": strings.Split(cmp.Or(os.Getenv("VIGIL_TEST_TOOLS"), "*"), ","), "excluded_tools": []string{"web_*", "exec"}}}
	if key := os.Getenv("VIGIL_TEST_API_KEY"); key != "" {
		v.env, v.model["api_key"] = []string{"MODEL_KEY=" + key}, "${MODEL_KEY}"
	}
	v.write("HEARTBEAT.md", exampleTasks(t))
	v.write("notes.txt", "The plumber comes on Friday at ten to repair the boiler.\nThe key is with the neighbour.\n")
	v.start()
	defer func() {
		t.Logf("the chat:\n%s", transcript(tg))
		for _, root := range v.query(`SELECT id FROM runs WHERE parent = '' ORDER BY seq`) {
			trace, _ := v.cli("trace", "view", root, "--full")
			t.Logf("the trace:\n%s", trace)
		}
	}()
	v.await("the heartbeat and its children to end", func() bool {
		return len(v.query(`SELECT id FROM runs WHERE kind = 'heartbeat'`)) > 0 && v.idle()
	})

	// What a child says is its final text, or the content of a call of message.
	fromNotes := regexp.MustCompile(`(?i)plumber|boiler`)
	told := v.query(`SELECT result FROM runs WHERE kind = 'spawn' AND status = 'done'
		UNION ALL SELECT call.value FROM runs, steps, json_each(message, '$.calls') AS call
		WHERE kind = 'spawn' AND run = runs.id AND call.value ->> 'name' = 'message'`)
	if !fromNotes.MatchString(strings.Join(told, "\n")) || !fromNotes.MatchString(transcript(tg)) {
		t.Errorf("no spawned subagent's summary of the notes arrived in the chat; subagents said %q", told)
	}
}

package trace_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/fakespeech"
	. "github.com/vigil/vigil/internal/testkit/runstest" //nolint:revive,staticcheck // Scripts read better without the prefix.
)

func pairs(attributes []*commonpb.KeyValue) (text string) {
	for _, pair := range attributes {
		value := pair.Value.GetStringValue()
		if number, ok := pair.Value.Value.(*commonpb.AnyValue_IntValue); ok {
			value = fmt.Sprint(number.IntValue)
		}
		text += pair.Key + "=" + value + " "
	}
	return text
}

type export struct {
	path, body string
	header     http.Header
	*tracepb.TracesData
}

var hexID = regexp.MustCompile(`("(?:traceId|spanId|parentSpanId)":\s*)"([^"]*)"`)

// decode reads OTLP's JSON, which is Protobuf's but for ids: those are in hex, and not in base64.
func decode(t *testing.T, body string) *tracepb.TracesData {
	standard := hexID.ReplaceAllStringFunc(body, func(field string) string {
		parts := hexID.FindStringSubmatch(field)
		id, err := hex.DecodeString(parts[2])
		if err != nil {
			t.Errorf("%s: %v", field, err)
		}
		return parts[1] + `"` + base64.StdEncoding.EncodeToString(id) + `"`
	})
	data := new(tracepb.TracesData)
	if err := protojson.Unmarshal([]byte(standard), data); err != nil {
		t.Errorf("not OTLP in JSON: %v", err)
	}
	return data
}

// collect serves as a collector that answers with the statuses in turn, and then with 200.
func collect(t *testing.T, statuses ...int) (url string, next func() export) {
	got := make(chan export, 100)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e := export{path: r.RequestURI, body: string(body), header: r.Header, TracesData: decode(t, string(body))}
		if kind := r.Header.Get("Content-Type"); kind != "application/json" {
			t.Errorf("sent as %s", kind)
		}
		if i := int(requests.Add(1)) - 1; i < len(statuses) {
			w.WriteHeader(statuses[i])
		}
		got <- e
	}))
	t.Cleanup(server.Close)
	return server.URL, func() (e export) {
		select {
		case e = <-got:
		case <-time.After(time.Minute):
			t.Fatal("nothing was exported")
		}
		return e
	}
}

func promptly(r Request) Reply { return family(r).After(0) }

func TestExport(t *testing.T) {
	url, next := collect(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url+"/otlp/")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20a+b==, x-team = home,")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "service.name=other,host.name=pi")
	t.Setenv("OTEL_SERVICE_NAME", "butler")
	h := start(t, team, promptly)
	root := heartbeat(t, h, Owner, "Check the news")
	e := next()

	sent := fmt.Sprint(e.path, "|", e.header.Get("Authorization"), "|", e.header.Get("X-Team"), "|",
		pairs(e.ResourceSpans[0].Resource.Attributes))
	if want := "/otlp/v1/traces|Basic a+b==|home|host.name=pi service.name=butler "; sent != want {
		t.Errorf("sent %q, want %q", sent, want)
	}
	for _, content := range []string{"news", "News", "private", "story", "model is down", "may not start"} {
		if strings.Contains(e.body, content) {
			t.Errorf("%q was exported", content)
		}
	}
	spans := e.ResourceSpans[0].ScopeSpans[0].Spans
	paths := map[string]string{}
	var lines []string
	for _, s := range spans {
		id, parent := string(s.SpanId), string(s.ParentSpanId)
		if len(s.TraceId) != 16 || len(id) != 8 || !slices.Equal(s.TraceId, spans[0].TraceId) || paths[id] != "" ||
			s.StartTimeUnixNano == 0 || s.EndTimeUnixNano < s.StartTimeUnixNano {
			t.Errorf("malformed: %v", s)
		}
		if parent != "" && paths[parent] == "" {
			t.Errorf("no parent: %v", s)
		}
		paths[id] = paths[parent] + "/" + s.Name
		lines = append(lines,
			fmt.Sprintf("%s: kind %d, status %d, %s", paths[id], s.Kind, s.Status.GetCode(), pairs(s.Attributes)))
	}
	const child = "/invoke_agent main/execute_tool spawn/invoke_agent researcher"
	for _, want := range [][]string{
		{"/invoke_agent main: kind 1, status 0", "gen_ai.operation.name=invoke_agent", "gen_ai.agent.name=main",
			"vigil.run.id=" + root.ID},
		{child + "/chat main: kind 3", "gen_ai.provider.name=openai", "gen_ai.request.model=main",
			"gen_ai.usage.input_tokens=145 ", "gen_ai.usage.cache_read.input_tokens=40 ",
			"gen_ai.usage.cache_creation.input_tokens=5 ", "gen_ai.usage.output_tokens=10 "},
		{child + "/execute_tool subagent/invoke_agent researcher/execute_tool read_file: kind 1, status 0",
			"gen_ai.tool.name=read_file"},
		{child + "/execute_tool subagent: kind 1, status 2", "vigil.refused_by=subagents.allowlist"},
		{child + "/execute_tool task/invoke_agent researcher: kind 1, status 2", "error.type="},
	} {
		i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, want[0]) })
		if i < 0 {
			t.Fatalf("no %q in:\n%s", want[0], strings.Join(lines, "\n"))
		}
		wantAll(t, lines[i], want[1:]...)
	}
}

func TestExportRetriesOnlyWhatMayPass(t *testing.T) {
	url, next := collect(t, http.StatusServiceUnavailable, http.StatusBadRequest)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url+"/unused")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", url+"/as-it-is")
	h := start(t, "", promptly)
	h.Say(Owner, "One")
	if first, second := next(), next(); first.body != second.body || first.path != "/as-it-is" {
		t.Errorf("after a 503 at %s came another export", first.path)
	}
	later := heartbeat(t, h, Owner, "Two")
	wantAll(t, next().body, later.ID)
}

func TestExportUsesTheWholeURL(t *testing.T) {
	url, next := collect(t)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", strings.Replace(url, "//", "//me:pw@", 1)+"/in?key=k1")
	start(t, "", promptly).Say(Owner, "One")
	e := next()
	sent := fmt.Sprint(e.path, "|", e.header.Get("Authorization"), "|", pairs(e.ResourceSpans[0].Resource.Attributes))
	if want := "/in?key=k1|Basic bWU6cHc=|service.name=vigil "; sent != want {
		t.Errorf("sent %q, want %q", sent, want)
	}
}

func TestCollectorThatHangsHoldsUpNothing(t *testing.T) {
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer server.Close()
	defer close(release)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	h := start(t, "", promptly)
	write(t, h, func(tx *store.Tx) (err error) {
		for i := 0; i < 3000 && err == nil; i++ { // More than the queue and a request hold.
			run := store.Run{ID: fmt.Sprint(i), Root: fmt.Sprint(i), Kind: store.Job, Address: Owner}
			if err = tx.AddRun(run); err == nil {
				err = h.Engine.Stop(tx, run)
			}
		}
		return err
	})
	wantAll(t, ask(t, h, Owner, "trace 2999").Text, "stopped")
	h.Stop()
}

func TestSpeechIsExportedOnceUnderItsRun(t *testing.T) {
	url, next := collect(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
	speech, _ := json.Marshal(fakespeech.Start(t).Config())
	h := start(t, `"speech": `+string(speech), func(r Request) Reply {
		return r.Step("HEARTBEAT_OK", Call("message", "content", "Good morning", "aloud", true))
	})
	heartbeat(t, h, Owner, "Brief me aloud")
	spans := map[string]*tracepb.Span{}
	var voice *tracepb.Span
	for len(spans) < 6 { // Two runs, three calls of models, and the message.
		for _, s := range next().ResourceSpans[0].ScopeSpans[0].Spans {
			if spans[string(s.SpanId)] != nil || s.EndTimeUnixNano < s.StartTimeUnixNano {
				t.Errorf("repeated or malformed: %v", s)
			}
			spans[string(s.SpanId)] = s
			if strings.Contains(s.Name, "speech:reader") {
				voice = s
			}
		}
	}
	speaker := spans[string(voice.GetParentSpanId())]
	if root := spans[string(speaker.GetParentSpanId())]; root == nil || len(root.ParentSpanId) > 0 {
		t.Errorf("the voice note is not under the heartbeat: %v", spans)
	}
}

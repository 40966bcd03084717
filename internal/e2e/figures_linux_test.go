package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

// The users of BenchmarkFigures each have a chat, so that the pace of one chat holds nothing up.
const (
	firstUser     = 1001
	measuredUsers = 50
)

// BenchmarkFigures measures what docs/figures.md states. Each part starts the program anew, and is meant
// for -benchtime 1x.
func BenchmarkFigures(b *testing.B) {
	pong := func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: "pong"} }
	b.Run("Footprint", func(b *testing.B) {
		m := startMeasured(b, pong)
		m.telegram.Say(firstUser, "ping")
		m.telegram.WaitSent(1)
		time.Sleep(3 * time.Second)
		binary, err := os.Stat(m.cmd.Path)
		must(b, err)
		b.ReportMetric(float64(binary.Size())/(1<<20), "binary-MiB")
		b.ReportMetric(m.mebibytes("VmRSS"), "resident-MiB")
		b.ReportMetric(m.mebibytes("RssAnon"), "anonymous-MiB")
		b.ReportMetric(float64(len(m.llm.Requests()[0].Raw)), "request-bytes")
	})
	b.Run("UpdateToAnswer", func(b *testing.B) {
		m := startMeasured(b, pong)
		var times []time.Duration
		for i := range 21 {
			time.Sleep(100 * time.Millisecond)
			asked := time.Now()
			m.telegram.Say(firstUser+int64(i), "ping")
			m.telegram.WaitSent(i + 1)
			times = append(times, time.Since(asked))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	})
	b.Run("Subagents", measureSubagents)
	b.Run("Idle", func(b *testing.B) { measureIdle(startMeasured(b, pong)) })
	b.Run("Upload", func(b *testing.B) { measureUpload(startMeasured(b, pong)) })
}

// measureUpload sends two files of 24 MiB to the page's chat, and waits until the model has been told of them.
func measureUpload(m measured) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("key", "two-large-files") // A buffer takes every write.
	for _, name := range []string{"a", "b"} {
		file, _ := form.CreateFormFile("file", name)
		_, _ = file.Write(bytes.Repeat([]byte(name), 24<<20))
	}
	_ = form.Close()
	request := httptest.NewRequestWithContext(m.b.Context(), http.MethodPost, "/api/chat/messages", &body)
	request.Header.Set("Content-Type", form.FormDataContentType())
	response := httptest.NewRecorder()
	m.b.ReportMetric(m.mebibytes("VmHWM"), "before-MiB")
	control.Client{Home: m.home}.Chat().ServeHTTP(response, request)
	if response.Code != http.StatusNoContent {
		m.b.Fatal(response.Code, response.Body)
	}
	m.awaitRequest("attachments/")
	m.b.ReportMetric(m.mebibytes("VmHWM"), "peak-MiB")
}

// measureSubagents has each user's turn spawn twenty. Each sends a message and then ends, on a model that
// takes a second a call.
func measureSubagents(b *testing.B) {
	const each = 20
	var mu sync.Mutex
	var allWorking time.Time
	m := startMeasured(b, func(req fakellm.Request) (reply fakellm.Reply) {
		switch child := req.Asks("job-"); {
		case len(req.Results()) > 0 && child:
			return fakellm.Reply{Text: "finished", Delay: time.Second}
		case len(req.Results()) > 0:
			return fakellm.Reply{Text: "started"}
		case child:
			mu.Lock()
			defer mu.Unlock()
			allWorking = time.Now()
			name, _, _ := strings.Cut(req.Prompt(), "\n")
			return fakellm.Reply{
				Calls: []fakellm.Call{{Tool: "message", Args: object{"content": "result of " + name}}},
				Delay: time.Second,
			}
		}
		for i := range each {
			reply.Calls = append(reply.Calls, fakellm.Call{
				Tool: "spawn",
				Args: object{"prompt": fmt.Sprint("job-", i)},
			})
		}
		return reply
	})
	asked := time.Now()
	for i := range int64(measuredUsers) {
		m.telegram.Say(firstUser+i, "go ahead")
	}
	for delivered := 0; delivered < each*measuredUsers; time.Sleep(250 * time.Millisecond) {
		delivered = len(slices.DeleteFunc(m.telegram.Sent(), func(s faketelegram.Sent) bool {
			return !strings.HasPrefix(s.Text, "result of")
		}))
		if time.Since(asked) > patience {
			b.Fatalf("only %d results were delivered", delivered)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	b.ReportMetric(allWorking.Sub(asked).Seconds(), "all-working-s")
	b.ReportMetric(m.mebibytes("VmHWM"), "peak-MiB")
}

// measured is a daemon with an empty workspace and little more than the default config.
type measured struct {
	b        *testing.B
	cmd      *exec.Cmd
	llm      *fakellm.Server
	telegram *faketelegram.Server
	home     config.Home
}

func startMeasured(b *testing.B, answer script) measured {
	path, err := program()
	must(b, err)
	m := measured{b: b, cmd: exec.Command(path, "run"), llm: fakellm.Start(b, answer), telegram: faketelegram.Start(b)}
	var users []int
	for i := range measuredUsers {
		users = append(users, firstUser+i)
	}
	settings, _ := json.Marshal(object{
		"models": []object{{"name": "main", "provider": "openai", "model": "scripted", "base_url": m.llm.URL}},
		"channels": object{
			"telegram": object{"token": faketelegram.Token, "base_url": m.telegram.URL, "allow_from": users},
		},
		"agents": object{"defaults": object{"subagents": object{"max_concurrent": 1000}}},
		"budget": object{"background_tokens_per_day": 100_000_000},
	})
	home, err := os.MkdirTemp("/var/tmp", "vigil-") //nolint:usetesting // Commits have to reach a disk, and /tmp may be memory.
	must(b, err)
	b.Cleanup(func() { os.RemoveAll(home) })
	must(b, os.WriteFile(filepath.Join(home, "config.json"), settings, 0o600))
	m.home = config.Home(home)
	m.cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "VIGIL_HOME=" + home}
	m.cmd.SysProcAttr = childAttributes()
	must(b, m.cmd.Start())
	b.Cleanup(func() { _, _ = m.cmd.Process.Kill(), m.cmd.Wait() })
	m.telegram.Wait("the first poll", func() bool { return len(m.telegram.Calls("getUpdates")) > 0 })
	b.ReportMetric(0, "ns/op") // This hides it.
	return m
}

// mebibytes reads a field of the process's status.
func (m measured) mebibytes(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.cmd.Process.Pid))
	var kib float64
	_, value, _ := strings.Cut(string(status), field+":")
	if err == nil {
		_, err = fmt.Sscan(value, &kib)
	}
	must(m.b, err)
	return kib / 1024
}

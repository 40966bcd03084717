package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/cli/console"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/fakesearch"
	"github.com/vigil/vigil/internal/testkit/faketelegram"
	"github.com/vigil/vigil/internal/testkit/servers"
)

// rig is a home that holds the inputs of one size, with the servers that it uses. Each case gets a new daemon.
type rig struct {
	b         *testing.B
	size      int
	dir, path string
	home      config.Home
	llm       *fakellm.Server
	// vars are the environment of every program, and stand for $NAME in a case's arguments.
	vars map[string]string
	// call is what the model is to do in the next turn, and result what came of it.
	call   atomic.Pointer[fakellm.Call]
	result atomic.Pointer[string]
}

func newRig(b *testing.B, size int) *rig {
	r := &rig{b: b, size: size}
	var err error
	r.path, err = program()
	r.must(err)
	r.dir, err = os.MkdirTemp("/var/tmp", "vigil-") //nolint:usetesting // /tmp may be memory, and not a disk.
	r.must(err)
	b.Cleanup(func() { os.RemoveAll(r.dir) })
	r.home = config.Home(filepath.Join(r.dir, "home"))
	r.llm = fakellm.Start(b, r.answer)
	site := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(r.dir, "site"))))
	b.Cleanup(site.Close)
	imap := servers.StartDovecot(b)
	smtp := servers.StartSMTP(b, imap)
	dav := servers.StartRadicale(b)
	dav.AddCalendar("home")
	search := fakesearch.Start(b)
	r.vars = map[string]string{
		"PATH": filepath.Dir(r.path) + ":" + os.Getenv("PATH"), "HOME": r.dir, "VIGIL_HOME": string(r.home),
		"LANG": "C.UTF-8", "MODEL": r.llm.URL, "SITE": site.URL, "SEARCH": search, "DAV": dav.URL,
		"IMAP": imap.TLS, "SMTP": smtp.TLS, "LOGIN": "ann:" + servers.Password,
	}
	settings, err := json.Marshal(object{
		"models": []object{{"name": "main", "provider": "openai", "model": "scripted", "base_url": r.llm.URL,
			"context_window": 1_000_000}},
		"channels": object{"telegram": object{
			"token": faketelegram.Token, "base_url": faketelegram.Start(b).URL, "allow_from": []int{firstUser},
		}},
		"budget": object{"background_tokens_per_day": 100_000_000},
		"tools": object{
			"exec": object{"approval": "never"},
			"web": object{
				"allow_private": []string{"127.0.0.1"}, "search": object{"provider": "searxng", "base_url": search},
			},
			"mail": []object{{
				"server": imap.TLS, "username": "ann", "password": servers.Password, "ca_file": imap.CAFile,
				"write": true, "from": "ann@example.com", "smtp": object{"server": smtp.TLS},
			}},
			"calendars": []object{
				{"name": "feed", "url": site.URL + "/events.ics"},
				{"caldav": dav.URL, "username": servers.CalendarUser, "password": servers.Password, "write": true},
			},
		},
	})
	r.must(err)
	r.write(r.home.ConfigFile(), settings)
	r.makeInputs(filepath.Join(filepath.Dir(imap.CAFile), "mail", "ann"))
	r.warmUp()
	return r
}

// warmUp does what happens once in a home's life, or in a mailbox's, and has a row of its own or is not Vigil's.
func (r *rig) warmUp() {
	defer r.startDaemon().end()
	r.turn("read_file", object{"path": "report.pdf"})
	listing := r.turn("mail", object{"action": "search", "from": "ann"})
	r.vars["MAIL"] = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(listing)
}

func (r *rig) must(err error) {
	r.b.Helper()
	must(r.b, err)
}

func (r *rig) write(path string, data []byte) {
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, data, 0o644))
}

// answer makes one call in a turn that says "act". Whoever else asks, such as a subagent, gets a word.
func (r *rig) answer(req fakellm.Request) fakellm.Reply {
	if results := req.Results(); len(results) > 0 {
		r.result.Store(&results[0])
	} else if strings.Contains(req.Raw, "data:image/jpeg") {
		r.result.Store(new("an image"))
	} else if strings.HasPrefix(req.Prompt(), "act") {
		return fakellm.Reply{Calls: []fakellm.Call{*r.call.Load()}}
	}
	return fakellm.Reply{Text: "finished"}
}

func (r *rig) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = r.home.Workspace()
	cmd.SysProcAttr = childAttributes()
	for name, value := range r.vars {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// server is a process that runs until it is told to end.
type server struct{ *exec.Cmd }

func (s server) end() {
	_ = s.Process.Signal(syscall.SIGTERM) // The case has failed if it has ended already.
	_ = s.Wait()
}

// startDaemon returns once it has done what it does at a start.
func (r *rig) startDaemon() server {
	daemon := server{r.command(r.path, "run")}
	r.must(daemon.Start())
	client, pids := control.Client{Home: r.home}, []int{daemon.Process.Pid}
	for began := time.Now(); time.Since(began) < patience; {
		status, _ := api.ShowStatus.Call(r.b.Context(), client.Do, api.None{})
		before := treeCPU(pids)
		time.Sleep(20 * time.Millisecond)
		if status.Running && status.OpenRuns == 0 && treeCPU(pids)-before < time.Millisecond {
			return daemon
		}
	}
	daemon.end()
	r.b.Fatal("the daemon did not come to rest")
	return daemon
}

// turn has the model make a call in the terminal's chat, and returns the result once all is delivered.
func (r *rig) turn(tool string, args object) string {
	r.call.Store(&fakellm.Call{Tool: tool, Args: args})
	r.result.Store(new(""))
	chat := console.Console{
		Client: control.Client{Home: r.home}, In: strings.NewReader("1\n"), Out: io.Discard, Aside: io.Discard,
	}
	_, err := chat.Ask(r.b.Context(), "act", false)
	r.must(err)
	r.llm.Forget()
	return *r.result.Load()
}

// shell runs a line in the workspace, and returns its output and CPU time.
func (r *rig) shell(line string, started func(pid int)) (string, time.Duration, error) {
	var output bytes.Buffer
	cmd := r.command("sh", "-c", line)
	cmd.Stdout, cmd.Stderr = &output, &output
	r.must(cmd.Start())
	started(cmd.Process.Pid)
	err := cmd.Wait()
	if err != nil {
		err = fmt.Errorf("%s: %w: %.2000s", line, err, &output)
	}
	return output.String(), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), err
}

func (r *rig) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if name == "NEW" {
			return uuid.NewString()
		}
		return r.vars[name]
	})
}

// args fills in a case's arguments. One that begins with @ is the text of a file beside the home.
func (r *rig) args(c speedCase) object {
	args := object{}
	for name, value := range c.args {
		switch v := value.(type) {
		case string:
			value = r.expand(v)
			if file, isFile := strings.CutPrefix(v, "@"); isFile {
				data, err := os.ReadFile(filepath.Join(r.dir, file))
				r.must(err)
				value = string(data)
			}
		case []string:
			value = strings.Fields(r.expand(strings.Join(v, " ")))
		}
		args[name] = value
	}
	return args
}

// openPage starts `vigil dashboard`, and returns its address.
func (r *rig) openPage() (server, string) {
	page := server{r.command(r.path, "dashboard")}
	output, err := page.StdoutPipe()
	r.must(cmp.Or(err, page.Start()))
	address, err := bufio.NewReader(output).ReadString('\n')
	r.must(err)
	return page, strings.TrimSpace(address)
}

// request prepares what the page's script would send: an operation as JSON, or a message as a form.
func (r *rig) request(address, name string, args object) *http.Request {
	var body bytes.Buffer
	method, kind := http.MethodPost, "application/json"
	switch file, isForm := args["file"].(string); {
	case isForm:
		form := multipart.NewWriter(&body)
		part, err := form.CreateFormFile("file", "upload.bin")
		r.must(err)
		_, err = io.WriteString(part, file)
		r.must(errors.Join(err, form.WriteField("key", uuid.NewString()), form.Close()))
		kind = form.FormDataContentType()
	case len(args) == 0:
		method = http.MethodGet
	default:
		r.must(json.NewEncoder(&body).Encode(args))
	}
	req, err := http.NewRequest(method, address+"api/"+name, &body)
	r.must(err)
	req.Header.Set("Content-Type", kind)
	req.Header.Set("Origin", "http://"+req.Host)
	return req
}

func (r *rig) send(req *http.Request) string {
	response, err := http.DefaultClient.Do(req)
	r.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.must(err)
	if response.StatusCode/100 != 2 {
		r.b.Fatalf("%s: %s", response.Status, body)
	}
	return string(body)
}

// measure times a case and then its baseline. It fails unless each run gives what the case wants.
func (r *rig) measure(b *testing.B, c speedCase) (own, baseline cost) {
	defer func(outer *testing.B) { r.b = outer }(r.b)
	r.b = b
	var pids []int
	if !c.alone {
		daemon := r.startDaemon()
		defer daemon.end()
		pids = append(pids, daemon.Process.Pid)
	}
	var address string
	if c.via == viaPage {
		var page server
		page, address = r.openPage()
		defer page.end()
		pids = append(pids, page.Process.Pid)
	}
	var args object
	var req *http.Request
	prepare := func() {
		if c.call != nil {
			r.call.Store(c.call)
		}
		if c.via == viaChat || c.call != nil { // No turn is to carry the results of those before it.
			_, err := api.NewChat.Call(b.Context(), control.Client{Home: r.home}.Do, api.None{})
			r.must(err)
		}
		if c.before != "" {
			output, _, err := r.shell(c.before, func(int) {})
			r.must(err)
			r.vars["ID"] = strings.TrimSpace(output)
		}
		args = r.args(c)
		if c.via == viaPage {
			req = r.request(address, c.name, args)
		}
	}
	own = repeat(c.once, pids, prepare, func(started func(int)) (cpu time.Duration) {
		var got string
		var err error
		switch c.via {
		case viaChat:
			got = r.turn(c.name, args)
		case viaPage:
			got = r.send(req)
		case viaShell:
			got, cpu, err = r.shell(cmp.Or(c.line, c.name), started)
		}
		if err != nil || !strings.Contains(got, c.want) {
			b.Fatalf("want %q, got %.1000q: %v", c.want, got, err)
		}
		return cpu
	})
	if c.baseline.line == "" {
		return own, baseline
	}
	if _, _, err := r.shell(c.baseline.needs, func(int) {}); err != nil {
		return own, baseline
	}
	return own, repeat(c.once, nil, func() {}, func(func(int)) time.Duration {
		_, cpu, err := r.shell(c.baseline.line, func(int) {})
		r.must(err)
		return cpu
	})
}

package browser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/tool/web"
	"github.com/vigil/vigil/pkg/agent"
)

func newPool(t *testing.T, dir string, idle time.Duration) *Pool {
	program := Find("")
	if program == "" {
		t.Skip("neither Chromium nor Chrome is installed")
	}
	guard, err := web.New(config.Web{AllowPrivate: []string{"127.0.0.1"}})
	if err != nil {
		t.Fatal(err)
	}
	p := NewPool(dir)
	p.Configure(Settings{Program: program, Idle: idle, Guard: loopbackOnly{guard}})
	t.Cleanup(p.Close)
	return p
}

// model calls the tool, and picks elements from what it was last shown.
type model struct {
	*testing.T
	tool agent.Tool
	page string
}

func (m *model) try(args arguments) (agent.Result, error) {
	m.Helper()
	raw, _ := json.Marshal(args)
	result, err := m.tool.Run(m.Context(), raw)
	if strings.Contains(fmt.Sprint(result.Text, err), "s3cret") {
		m.Fatalf("the model saw the key: %s %v", result.Text, err)
	}
	return result, err
}

func (m *model) do(args arguments, wants ...string) agent.Result {
	m.Helper()
	result, err := m.try(args)
	if err != nil {
		m.Fatalf("%+v: %v", args, err)
	}
	if args.Action != "download" && args.Action != "screenshot" {
		m.page = result.Text
	}
	for _, want := range wants {
		if !strings.Contains(result.Text, want) {
			m.Errorf("%+v: no %q in:\n%s", args, want, result.Text)
		}
	}
	return result
}

func (m *model) refused(args arguments, want string) {
	m.Helper()
	if result, err := m.try(args); err == nil || !strings.Contains(err.Error(), want) {
		m.Errorf("%+v: got %q, %v; want an error with %q", args, result.Text, err, want)
	}
}

func (m *model) number(label string) int {
	m.Helper()
	found := regexp.MustCompile(`\[(\d+) ` + label).FindStringSubmatch(m.page)
	if found == nil {
		m.Fatalf("no %q in:\n%s", label, m.page)
	}
	n, _ := strconv.Atoi(found[1])
	return n
}

func (m *model) traits(args arguments) agent.Traits {
	raw, _ := json.Marshal(args)
	return m.tool.TraitsOf(raw)
}

func TestShopping(t *testing.T) {
	s, dir, workspace := newShop(t), t.TempDir(), t.TempDir()
	p, here := newPool(t, dir, time.Hour), []proxy.Host{{Name: "127.0.0.1", AllowHTTP: true}}
	files := sandbox.New().Files(sandbox.Grant{Workspace: workspace})
	user := User{Profile: "main", Tab: "chat", Files: files, Keys: proxy.Keys{
		{Name: "SHOP_PASSWORD", Value: password, Hosts: here},
		{Name: "BANK_PASSWORD", Value: "s3cret of the bank", Hosts: []proxy.Host{{Name: "bank.test"}}},
		{Name: "TLS_ONLY", Value: "s3cret over TLS", Hosts: []proxy.Host{{Name: "127.0.0.1"}}},
	}}
	m := &model{T: t, tool: p.Tool(user)}
	m.refused(arguments{Action: "read"}, "no page is open")
	m.do(arguments{Action: "open", URL: s.URL}, "Shop <"+s.URL+"/login>", "# Sign in")
	if strings.Contains(m.page, "unseen") {
		t.Error("hidden text is shown")
	}
	name, field := m.number("field: Name"), m.number("password")
	m.refused(arguments{Action: "type", Element: field, Text: "$BANK_PASSWORD"}, "not among the hosts")
	m.refused(arguments{Action: "type", Element: field, Text: "$TLS_ONLY"}, "plain HTTP")
	m.refused(arguments{Action: "type", Element: field, Text: "$NO_SUCH"}, "you have no key")
	m.do(arguments{Action: "type", Element: name, Text: "$SHOP_PASSWORD"}, "Name (filled in)")
	m.do(arguments{Action: "type", Element: name, Text: "ann"})
	m.do(arguments{Action: "type", Element: field, Text: "$SHOP_PASSWORD", Submit: true},
		"# Welcome", "of: Small | Large")
	m.refused(arguments{Action: "click", Element: name}, "not on the page now")

	m.refused(arguments{Action: "type", Element: m.number("select"), Text: "Huge"}, "Small | Large")
	m.do(arguments{Action: "type", Element: m.number("select"), Text: "large"}, `= "Large"`)
	m.refused(arguments{Action: "type", Element: m.number("field: Day"), Text: "3 May"}, "2030-12-31")
	m.do(arguments{Action: "type", Element: m.number("field: Day"), Text: "2031-05-03"})
	for i, item := range []string{"tea", "jam"} {
		add := arguments{Action: "click", Element: m.number("button: Add " + item)}
		click, _ := json.Marshal(add)
		if got, err := m.tool.Preview(t.Context(), click); err != nil || got.Note != "a click on “Add "+item+"”" {
			t.Errorf("the gate would be shown %+v, %v", got, err)
		}
		m.do(add, "“Sure?”, and was answered with Cancel")
		add.Confirm = true
		raw, _ := json.Marshal(add)
		want := agent.Preview{Act: agent.Confirms, Text: "“Sure?”", Note: s.URL}
		if got, err := m.tool.Preview(t.Context(), raw); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("the gate would be shown %+v, %v", got, err)
		}
		m.do(add, fmt.Sprint(i+1, " in the basket"), "answered with OK")
	}
	s.mu.Lock()
	if !slices.Equal(s.basket, []string{"Large tea 2031-05-03", "Large jam 2031-05-03"}) {
		t.Errorf("basket: %q", s.basket)
	}
	s.mu.Unlock()

	invoice := m.number("link: Invoice")
	for args, want := range map[arguments]agent.Traits{
		{Action: "open", URL: "https://a.test/?x"}:              {Outside: true, Destination: "https://a.test/?x"},
		{Action: "click", Element: invoice}:                     {Outside: true},
		{Action: "click", Element: m.number("button: Add tea")}: {Outside: true, Outward: true, Destination: s.URL},
		{Action: "type", Element: invoice, Text: "x"}:           {Outside: true, Outward: true, Destination: s.URL},
		{Action: "press", Text: "Enter"}:                        {Outside: true, Outward: true, Destination: s.URL},
		{Action: "download", Element: invoice, Path: "a.csv"}:   {Outside: true, Writes: true, Path: "a.csv"},
	} {
		want.Blocks = true // Every call holds up the next, which works on the page that it leaves.
		if got := m.traits(args); got != want {
			t.Errorf("%+v has the traits %+v", args, got)
		}
	}
	m.do(arguments{Action: "download", Element: invoice}, "Saved downloads/my_invoice.csv (6 bytes)")
	m.do(arguments{Action: "click", Element: invoice}, "has sent the file my_invoice.csv")
	m.do(arguments{Action: "download"}, "downloads/my_invoice-2.csv")
	shot := m.do(arguments{Action: "screenshot", Path: "shot.jpg"}).Images[0].Data
	if size, err := jpeg.DecodeConfig(bytes.NewReader(shot)); err != nil || size.Width < 1000 {
		t.Errorf("screenshot: %+v, %v", size, err)
	}
	m.do(arguments{Action: "click", Element: m.number("button: Help")}, "Opening hours", "link: Shadow", "new window")
	m.do(arguments{Action: "click", Element: m.number("button: Inner")}, "button: Done")
	m.do(arguments{Action: "back"}, "# Welcome")
	m.do(arguments{Action: "download", URL: s.URL + "/notes.txt", Path: "n.txt"})
	m.refused(arguments{Action: "download", URL: s.URL + "/notes.txt", Path: "shot.jpg"}, "exists already")
	m.refused(arguments{Action: "screenshot", Path: "n.txt"}, "exists already")
	for name, want := range map[string]string{
		"downloads/my_invoice.csv": "tea,3\n", "n.txt": "plain notes", "shot.jpg": string(shot),
	} {
		if got, _ := os.ReadFile(filepath.Join(workspace, name)); string(got) != want {
			t.Errorf("%s holds %.40q", name, got)
		}
	}
	m.refused(arguments{Action: "download", URL: s.URL + "/notes.txt", Path: "../out.txt"}, "outside the workspace")
	m.do(arguments{Action: "open", URL: s.URL + "/echo"}, "Your password is")
	m.refused(arguments{Action: "screenshot"}, "shows a key")

	p.Close()
	p = newPool(t, dir, time.Hour)
	m.tool = p.Tool(user)
	m.do(arguments{Action: "open", URL: s.URL}, "# Welcome")
	m.tool = p.Tool(User{Profile: "other", Tab: "chat"})
	m.do(arguments{Action: "open", URL: s.URL}, "# Sign in")
	m.refused(arguments{Action: "download", URL: s.URL + "/notes.txt"}, "write_file")
}

func TestPagesReachOnlyWhatTheGuardPermits(t *testing.T) {
	s, file := newShop(t), filepath.Join(t.TempDir(), "local.html")
	m := &model{T: t, tool: newPool(t, t.TempDir(), time.Hour).Tool(User{Profile: "main"})}
	for _, address := range []string{
		"file://" + file, "file://localhost" + file, file, "chrome://version",
		"view-source:" + s.URL, "javascript:void(0)", "data:text/html,hi", "",
	} {
		m.refused(arguments{Action: "open", URL: address}, "only http and https")
	}
	m.refused(arguments{Action: "open", URL: s.closed.URL}, "tools.web.allow_private")
	m.do(arguments{Action: "open", URL: s.URL + "/embeds"}, "frame from another site")
	m.do(arguments{Action: "click", Element: m.number("link: Away")}, "tools.web.allow_private")
	m.do(arguments{Action: "open", URL: s.URL + "/missing"}, "HTTP 404")
	if s.reached.Load() > 0 {
		t.Error("a page reached the address that is not permitted")
	}
}

// processesOf finds the processes whose arguments name a folder.
func processesOf(dir string) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range all {
		if args, _ := os.ReadFile(path); bytes.Contains(args, []byte(dir)) {
			found = append(found, path)
		}
	}
	return found
}

func waitUntilGone(t *testing.T, dir string) {
	t.Helper()
	if !await.Within(time.Minute, func() bool { return len(processesOf(dir)) == 0 }) {
		t.Fatal("still running:", processesOf(dir))
	}
}

func TestRenderRunsScriptsAndEndsWhenIdle(t *testing.T) {
	s, dir := newShop(t), t.TempDir()
	html, final, err := newPool(t, dir, time.Second).Render(t.Context(), s.URL+"/script")
	if err != nil || !strings.Contains(html, ">Loaded plain notes<") || final != s.URL+"/script" {
		t.Fatalf("got %s at %s, %v", html, final, err)
	}
	waitUntilGone(t, dir)
}

func TestNoProcessOutlivesAKilledDaemon(t *testing.T) {
	if dir := os.Getenv("TEST_PROFILES"); dir != "" {
		m := &model{T: t, tool: newPool(t, dir, time.Hour).Tool(User{Profile: "main"})}
		m.do(arguments{Action: "open", URL: os.Getenv("TEST_SHOP")})
		fmt.Println("open")
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	if runtime.GOOS != "linux" || Find("") == "" {
		t.Skip("this needs /proc and a browser")
	}
	s, dir := newShop(t), t.TempDir()
	daemon := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	daemon.Env = append(os.Environ(), "TEST_PROFILES="+dir, "TEST_SHOP="+s.URL)
	in, _ := daemon.StdinPipe()
	defer in.Close()
	out, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	running := len(processesOf(dir))
	_ = daemon.Process.Kill()
	_ = daemon.Wait()
	if line != "open\n" || running < 2 {
		t.Fatalf("it said %q, with %d processes", line, running)
	}
	waitUntilGone(t, dir)
}

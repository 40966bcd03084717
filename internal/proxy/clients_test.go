package proxy

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
)

// TestMain is also the Go program among the clients.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "get" {
		fmt.Println(ask(http.DefaultClient, os.Args[2], "", "Authorization", "Bearer "+os.Getenv("KEY")))
		return
	}
	m.Run()
}

// service answers each client as the real thing would, once it has the key.
func service(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	if password != value && r.Header.Get("Authorization") != "Bearer "+value && r.FormValue("key") != value {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		http.Error(w, "who are you?", http.StatusUnauthorized)
		return
	}
	switch r.URL.Path {
	case "/repo.git/info/refs":
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		ref := strings.Repeat("1", 40) + " refs/heads/welcome\x00\n"
		fmt.Fprintf(w, "001e# service=git-upload-pack\n0000%04x%s0000", len(ref)+4, ref)
	case "/simple/tides/":
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<!DOCTYPE html><a `+
			`href="tides-1.0+welcome-py3-none-any.whl">tides-1.0+welcome-py3-none-any.whl</a>`)
	case "/-/whoami":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"username": "welcome"}`)
	default:
		fmt.Fprintln(w, "welcome,", value)
	}
}

func TestRealClientsWorkUnchanged(t *testing.T) {
	self, _ := os.Executable()
	const (
		api    = "https://" + bound
		strict = "import os, ssl, urllib.request as r; c = ssl.create_default_context(); c.verify_flags |" +
			"= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN; "
		headers = "{headers: {authorization: 'Bearer ' + process.env.KEY}}"
	)
	for _, c := range []struct{ name, needs, script string }{
		{"curl with a header", "curl -V", `curl -sS --compressed -H "Authorization: Bearer $KEY" ` + api},
		{"curl with a password", "curl -V", `curl -sS -u "me:$KEY" ` + api},
		{"curl with a form", "curl -V", `curl -sS -d "key=$KEY" ` + api},
		{"curl with parts", "curl -V", `curl -sS -F "key=$KEY" ` + api},
		{"wget", "wget -V", `wget -nv -O- "` + api + `/?key=$KEY"`},
		{"git", "git version", `git ls-remote "https://me:$KEY@` + bound + `/repo.git"`},
		{"urllib as strict as in 3.13", "python3 -V", `python3 -c "` + strict + `print(r.urlopen('` + api +
			`', ('key=' + os.environ['KEY']).encode(), context=c).read())"`},
		{"requests", "python3 -c 'import requests'", `python3 -c "import os, requests; print(requests.get('` + api +
			`', auth=('me', os.environ['KEY'])).text)"`},
		{"pip", "python3 -m pip -V", `python3 -m pip --isolated index versions tides -i "https://me:$KEY@` + bound +
			`/simple" --disable-pip-version-check`},
		{"fetch", "node -v", `node -e "fetch('` + api + `', ` + headers + `).then(r => r.text()).then(console.log)"`},
		{"fetch without TLS", "node -v",
			`node -e "fetch('http://` + bound + `', ` + headers + `).then(r => r.text()).then(console.log)"`},
		{"Node's https", "node -v",
			`node -e "require('https').get('` + api + `', ` + headers + `, r => r.pipe(process.stdout))"`},
		{"npm", "npm -v", `npm whoami --no-update-notifier --fetch-retries 0 --registry ` + api + ` "--//` + bound +
			`/:_authToken=$KEY"`},
		{"Go", "test $(uname) = Linux", `'` + self + `' get ` + api}, // Elsewhere Go asks the system whom to trust.
	} {
		t.Run(c.name, func(t *testing.T) {
			if exec.Command("sh", "-c", c.needs).Run() != nil {
				t.Skip("it needs", c.needs)
			}
			w := newWorld(t, service)
			s, _ := w.open(t, w.keys(Host{Name: bound, AllowHTTP: true}), Hooks{})
			grant := sandbox.Grant{Workspace: t.TempDir(), Network: true, Approval: sandbox.ApproveNever,
				ExecTimeout: 3 * time.Minute, ReadPaths: []string{filepath.Dir(self)}}
			for _, dir := range filepath.SplitList(os.Getenv("PATH")) { // Programs may be installed anywhere.
				if parent := filepath.Dir(dir); parent != "/" && filepath.IsAbs(parent) {
					grant.ReadPaths = append(grant.ReadPaths, parent)
				}
			}
			out, err := sandbox.New().Run(t.Context(), grant,
				sandbox.Command{Script: c.script + " && env", Extras: s.Extras()})
			if err != nil || out.ExitCode != 0 || !strings.Contains(out.Text, "welcome") ||
				strings.Contains(out.Text, "s3cr3t") {
				t.Errorf("got %v, %s\nproblems: %q", err, out.Text, s.Problems())
			}
		})
	}
}

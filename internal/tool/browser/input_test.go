package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/secret"
)

func TestReadingHoveringTypingAndFiles(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("POST /form", func(w http.ResponseWriter, r *http.Request) {
		if file, header, err := r.FormFile("f"); err == nil {
			data, _ := io.ReadAll(file)
			fmt.Fprintf(w, "Got %s: %q", header.Filename, data)
		}
	})
	site, workspace := httptest.NewServer(mux), t.TempDir()
	defer site.Close()
	files, secrets := sandbox.New().Files(sandbox.Grant{Workspace: workspace}), new(secret.Masker)
	secrets.Add("s3cret of the daemon")
	for name, content := range map[string]string{"cv.txt": "Ann\xff", "env": "s3cret of the daemon"} {
		if err := files.WriteFile(name, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	user := User{Profile: "main", Files: files, Uploads: files, Secrets: secrets}
	m := &model{T: t, tool: newPool(t, t.TempDir(), time.Hour).Tool(user)}
	m.do(arguments{Action: "open", URL: site.URL + "/html-struck-price.html"}, "~~349~~279", "4<sup>99</sup>")
	m.do(arguments{Action: "open", URL: site.URL + "/browser-hover-and-keys.html"})
	m.do(arguments{Action: "hover", Element: m.number("hover")}, "link: Invoices")
	m.do(arguments{Action: "type", Element: m.number("field: Town"), Text: "Lis-é"}, "button: Lisbon", `"Lis-é"`)

	m.do(arguments{Action: "open", URL: site.URL + "/office.html"}, "| Tea |  | ~~4 < 5~~ |")
	m.do(arguments{Action: "hover", Text: "Tools"}, "Opened")
	m.do(arguments{Action: "click", Element: m.number("button: Statement")}, "has sent the file")
	m.do(arguments{Action: "read"})
	if strings.Contains(m.page, "has sent") {
		t.Error("the note on a download is repeated")
	}
	m.do(arguments{Action: "download", Path: "statement.txt"})
	if got, _ := os.ReadFile(filepath.Join(workspace, "statement.txt")); string(got) != "tea,3" {
		t.Errorf("the statement holds %q", got)
	}
	send := arguments{Action: "upload", Element: m.number("file"), Path: "cv.txt"}
	if got := m.traits(send); !got.Outward || got.Writes || got.Destination != site.URL || got.Path != "cv.txt" {
		t.Errorf("an upload has the traits %+v", got)
	}
	m.refused(arguments{Action: "upload", Element: send.Element, Path: "../other"}, "outside the workspace")
	m.refused(arguments{Action: "upload", Element: send.Element, Path: "env"}, "keys or passwords")
	m.do(send, `= "cv.txt"`)
	m.do(arguments{Action: "click", Element: m.number("button: Send")}, `Got cv.txt: "Ann\xff"`)
}

func TestChromeIsPreferredToASnap(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if got := Find(""); filepath.Base(got) != "google-chrome" {
		t.Errorf("found %s", got)
	}
}

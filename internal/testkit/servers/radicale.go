package servers

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/porttest"
)

// CalendarUser is Radicale's one account.
const CalendarUser = "ann"

// Radicale is a CalDAV server.
type Radicale struct{ URL string }

// StartRadicale starts a server that has no calendar yet.
func StartRadicale(t testing.TB) Radicale {
	program, err := exec.LookPath("radicale")
	if err != nil {
		t.Skip("Radicale is not installed (Debian: radicale), so CalDAV is not tested against a real server")
	}
	dir := t.TempDir()
	address := porttest.Reserve(t)
	check(os.WriteFile(filepath.Join(dir, "users"), []byte(CalendarUser+":"+Password+"\n"), 0o600))
	settings := fmt.Appendf(nil, "[server]\nhosts = %s\n[storage]\nfilesystem_folder = %s/data\n"+
		"[auth]\ntype = htpasswd\nhtpasswd_filename = %[2]s/users\nhtpasswd_encryption = plain\ndelay = 0\n",
		address, dir)
	check(os.WriteFile(filepath.Join(dir, "conf"), settings, 0o600))
	start(t, dir, exec.Command(program, "--config", filepath.Join(dir, "conf")), listening(address))
	return Radicale{"http://" + address}
}

// Do makes a request below the user's folder, as a calendar program would, and returns the answer. It panics at a
// refusal.
func (r Radicale) Do(method, path, body string) string {
	req := must(http.NewRequest(method, r.URL+"/"+CalendarUser+"/"+path, strings.NewReader(body)))
	req.SetBasicAuth(CalendarUser, Password)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		panic(method + " " + path + ": " + resp.Status)
	}
	return string(must(io.ReadAll(resp.Body)))
}

// AddCalendar creates one whose path and name are the same.
func (r Radicale) AddCalendar(name string) {
	r.Do("MKCALENDAR", name+"/", `<mkcalendar xmlns="urn:ietf:params:xml:ns:caldav"><set xmlns="DAV:"><prop>`+
		`<displayname>`+name+`</displayname></prop></set></mkcalendar>`)
}

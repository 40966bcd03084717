// Package synapse starts a real Matrix homeserver on loopback, with people who use it through matrix-nio.
// A test is skipped unless VIGIL_TEST_MATRIX names a Python that has what requirements.txt lists.
package synapse

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/porttest"
)

// Password is that of every account.
const Password = "correct-horse-battery"

var (
	//go:embed homeserver.yaml
	settings string
	//go:embed people.py
	peopleScript string
)

// Object is a JSON object.
type Object = map[string]any

// Server is a Synapse, and the process in which its people's apps run.
type Server struct {
	URL      string
	accounts atomic.Int64

	mu       sync.Mutex
	requests io.Writer
	answers  *json.Decoder
}

// Start runs a server until the test ends.
func Start(t *testing.T) *Server {
	python := os.Getenv("VIGIL_TEST_MATRIX")
	if python == "" {
		t.Skip("VIGIL_TEST_MATRIX names no Python with Synapse and matrix-nio; .ci/run installs them")
	}
	dir := t.TempDir()
	address := porttest.Reserve(t)
	s := &Server{URL: "http://" + address}
	_, port, _ := strings.Cut(address, ":")
	own := strings.Replace(settings, "8008", port, 1)
	check(t, os.WriteFile(filepath.Join(dir, "homeserver.yaml"), []byte(own), 0o600))
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	defer log.Close()
	run := func(cmd *exec.Cmd) {
		cmd.Dir, cmd.Stderr, cmd.Env = dir, log, []string{} // Without the tester's proxy.
		check(t, cmd.Start())
		t.Cleanup(func() {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		})
	}
	run(exec.Command(python, "-m", "synapse.app.homeserver", "-c", "homeserver.yaml"))
	people := exec.Command(python, "-c", peopleScript)
	s.requests, err = people.StdinPipe()
	check(t, err)
	answers, err := people.StdoutPipe()
	check(t, err)
	s.answers = json.NewDecoder(bufio.NewReader(answers))
	run(people)

	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		err := s.call("", http.MethodGet, "login", nil, nil)
		if err == nil {
			return s
		}
		if time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			t.Fatalf("Synapse did not start: %v\n%s", err, output[max(0, len(output)-3000):])
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *Server) call(token, method, path string, body, answer any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, s.URL+"/_matrix/client/v3/"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Close = true
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if data, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return cmp.Or(err, fmt.Errorf("%s %s: %s", method, path, data))
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(data, answer)
}

// Register makes an account that has no device, and returns its id. A number after the name makes it unique.
func (s *Server) Register(t *testing.T, name string) string {
	t.Helper()
	name = fmt.Sprint(name, s.accounts.Add(1))
	check(t, s.call("", http.MethodPost, "register", Object{
		"username": name, "password": Password, "inhibit_login": true, "auth": Object{"type": "m.login.dummy"},
	}, nil))
	return "@" + name + ":localhost"
}

// As makes one call of the client API as a user, from a device that is gone afterwards.
func (s *Server) As(t *testing.T, user, method, path string, body, answer any) {
	t.Helper()
	var login struct {
		Token string `json:"access_token"`
	}
	check(t, s.call("", http.MethodPost, "login", Object{
		"type": "m.login.password", "identifier": Object{"type": "m.id.user", "user": user}, "password": Password,
		"device_id": visitor,
	}, &login))
	check(t, s.call(login.Token, method, path, body, answer))
	_ = s.call(login.Token, http.MethodPost, "logout", Object{}, nil) // The call may have signed it out.
}

const visitor = "VISITOR"

// Devices lists the ids of a user's devices.
func (s *Server) Devices(t *testing.T, user string) (ids []string) {
	t.Helper()
	var found struct {
		Devices []struct {
			ID string `json:"device_id"`
		}
	}
	s.As(t, user, http.MethodGet, "devices", nil, &found)
	for _, device := range found.Devices {
		if device.ID != visitor {
			ids = append(ids, device.ID)
		}
	}
	return ids
}

// Rooms lists the rooms that a user has joined.
func (s *Server) Rooms(t *testing.T, user string) []string {
	t.Helper()
	var found struct {
		Rooms []string `json:"joined_rooms"`
	}
	s.As(t, user, http.MethodGet, "joined_rooms", nil, &found)
	return found.Rooms
}

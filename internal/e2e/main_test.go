// Package e2e runs the real program as a process, against a fake model server, Telegram and Discord.
// docs/figures.md#proofs describes the proofs and their flags.
package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is how long any condition may take. It only ever ends a test that has failed.
const patience = 4 * time.Minute

var seed = flag.Uint64("seed", 1, "seed of the proofs' random choices")

// scratch holds the program and the homes. Its path is short, for the sake of their sockets.
var scratch string

func TestMain(m *testing.M) {
	err := flag.Set("test.parallel", "8") // These tests mostly wait. The command line still overrides it.
	if err == nil {
		scratch, err = os.MkdirTemp("/tmp", "vigil-")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	m.Run()
	stopChromium()
}

// program is the path of the program, built as it is for a release.
var program = sync.OnceValues(func() (string, error) { return build("release", nil) })

// build compiles the program into a folder of the given name, and returns its path.
func build(name string, env []string, flags ...string) (string, error) {
	const source = "../../cmd/vigil"
	if _, err := os.ReadDir(source); err != nil { // Reading it tells the test cache that results depend on it.
		return "", err
	}
	path := filepath.Join(scratch, name, "vigil")
	// Without -trimpath, a build in which a scratch folder takes part would find nothing in the cache.
	usual := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path}
	args := slices.Concat(usual, flags, []string{source})
	cmd := exec.Command("go", args...)
	cmd.Env = slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"})
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the program: %w\n%s", err, output)
	}
	return path, nil
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(*seed, 0)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%.3000s", what, part, text)
		}
	}
}

func wantNotIn(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%s holds %q: …%q…", what, part, text[max(0, i-200):min(len(text), i+200)])
		}
	}
}

package schedule

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/interpret"
)

const (
	// FileName is the file of orders, in the default agent's workspace.
	FileName = "HEARTBEAT.md"
	// maxRead is above what the parser takes, so that it is the one to refuse.
	maxRead = 256<<10 + 1
	// settle is how long an edit must have been still, so that half a line is not acted on.
	settle = 3 * time.Second
)

// version is the file at one moment. A missing file is an empty one.
type version struct{ text, unreadable string }

func read(file io.Reader) version {
	data, err := io.ReadAll(io.LimitReader(file, maxRead))
	if err != nil {
		return version{unreadable: err.Error()}
	}
	return version{text: string(data)}
}

// readTrusted reads the file without the changes that no owner has approved.
func readTrusted(setup *run.Setup) version {
	cfg := setup.Config
	if !*cfg.Heartbeat.Enabled {
		return version{}
	}
	file, err := setup.Trusted(cfg.Grant(cfg.DefaultAgent())).Open(FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return version{}
	}
	if err != nil {
		return version{unreadable: err.Error()}
	}
	defer file.Close()
	return read(file)
}

func (v version) parse() *interpret.Document {
	if v.unreadable != "" {
		problem := file.Problem{Line: 1, Text: "the file cannot be read, so nothing in it runs: " + v.unreadable}
		return interpret.New(file.File{Problems: []file.Problem{problem}})
	}
	return interpret.New(file.Parse([]byte(v.text)))
}

// follower tracks the file and the config from tick to tick.
type follower struct {
	reading         func(workspace string) (plantedBy func() string)
	cfg             *config.Config
	settled, latest version
	edited          time.Time
	// unsettled is set while the file differs from the settled version.
	unsettled bool
}

// follow reports whether the config or the settled version is new.
// Under a new config, as at the start, the file counts at once and need not settle.
func (f *follower) follow(setup *run.Setup, atOnce bool) (changed bool) {
	plantedBy := func() string { return "" }
	if f.reading != nil {
		plantedBy = f.reading(setup.Config.DefaultAgent().Workspace)
	}
	current := readTrusted(setup)
	if current != f.latest && plantedBy() == "" {
		f.latest, f.edited = current, time.Now()
	}
	hasSettled := f.latest != f.settled && time.Since(f.edited) >= settle
	changed = atOnce || f.cfg != setup.Config || hasSettled
	if changed {
		f.cfg, f.settled = setup.Config, f.latest
	}
	f.unsettled = current != f.settled
	return changed
}

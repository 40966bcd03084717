package schedule

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/interpret"
)

const (
	// FileName is the file of orders, in the default agent's workspace.
	FileName = file.Name
	// maxRead is above what the parser takes, so that it is the one to refuse.
	maxRead = 256<<10 + 1
	// settle is how long an edit must have been still, so that half a line is not acted on.
	settle = 3 * time.Second
)

func filePath(cfg *config.Config) string {
	return filepath.Join(cfg.DefaultAgent().Workspace, FileName)
}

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
	// behind is set from a change of the config or the stored orders until the file is next taken up.
	behind bool
	// unsettled is set while the file has yet to be taken up as it is.
	unsettled bool
}

// follow reports whether the settled version is to be taken up anew.
//
// An editor may empty the file before it writes it, so a version counts only once it has been still. Two count at
// once: whole, if Vigil has just written or stored that one, and the first that is read from a place.
func (f *follower) follow(setup *run.Setup, whole *version) (changed bool) {
	plantedBy := func() string { return "" }
	if f.reading != nil {
		plantedBy = f.reading(setup.Config.DefaultAgent().Workspace)
	}
	current := readTrusted(setup)
	if current != f.latest && plantedBy() == "" {
		f.latest, f.edited = current, time.Now()
	}
	isWhole := time.Since(f.edited) >= settle || whole != nil && *whole == f.latest ||
		f.cfg == nil || placeOf(f.cfg) != placeOf(setup.Config)
	f.behind = f.behind || whole != nil || f.cfg != setup.Config
	f.cfg = setup.Config
	changed = isWhole && (f.behind || f.latest != f.settled)
	if changed {
		f.settled, f.behind = f.latest, false
	}
	f.unsettled = f.behind || current != f.settled
	return changed
}

// placeOf is the folder from which a config has the file read, or "" if it turns the file off.
func placeOf(cfg *config.Config) string {
	if !*cfg.Heartbeat.Enabled {
		return ""
	}
	return cfg.DefaultAgent().Workspace
}

// Saved has the file taken up without waiting for it to settle, if it holds just what Vigil has written.
func (s *Scheduler) Saved(content []byte) { s.vouchFor(version{text: string(content)}) }

func (s *Scheduler) vouchFor(whole version) {
	s.whole.Store(&whole)
	s.nudge()
}

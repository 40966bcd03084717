package api

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
)

const (
	// changeBeat is how often an open page hears that the daemon lives.
	changeBeat = 2 * time.Second
	// changeGap gathers a burst of changes into one.
	changeGap = 100 * time.Millisecond
)

// Follower tells open pages when to read again.
type Follower struct {
	Store *store.Store
	// Shown is fired when something that pages show has changed outside the store, such as the config.
	Shown  *routine.Signal
	Config func() *config.Config
	Health func() Health
	Engine Engine
}

// Follow is a control.Follow. It costs nothing while no page is open.
func (f Follower) Follow(ctx context.Context, tell func(changed bool)) error {
	beat := time.NewTicker(changeBeat)
	defer beat.Stop()
	// The channels are taken before each tell, so that a change which the page's next read misses is told again.
	stored, shown, seen := f.Store.Changed(), f.Shown.Next(), f.unstoredState()
	tell(true)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-stored:
		case <-shown:
		case <-beat.C:
			now := f.unstoredState()
			tell(now != seen)
			seen = now
			continue
		}
		stored, shown = f.Store.Changed(), f.Shown.Next()
		tell(true)
		_ = routine.Sleep(ctx, changeGap)
	}
}

// unstoredState sums up what a page shows that neither a commit nor f.Shown announces: health,
// and the files that people edit by hand.
func (f Follower) unstoredState() string {
	var state strings.Builder
	cfg := f.Config()
	health := f.Health()
	fmt.Fprintln(&state, health.Parts, health.FailingModels, f.Engine.Retries())
	for _, dir := range []string{".", folder.Name} {
		entries, _ := os.ReadDir(filepath.Join(cfg.DefaultAgent().Workspace, dir))
		for _, entry := range entries {
			if !strings.HasSuffix(entry.Name(), ".md") {
				continue
			}
			if info, err := entry.Info(); err == nil {
				fmt.Fprintln(&state, entry.Name(), info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return state.String()
}

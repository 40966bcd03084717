package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/routine"
)

const (
	// changeBeat is how often an open page hears that the daemon lives.
	changeBeat = 2 * time.Second
	// changeGap gathers a burst of changes into one.
	changeGap = 100 * time.Millisecond
)

// follow is a control.Follow. It costs nothing while no page is open.
func (d *Daemon) follow(ctx context.Context, tell func(changed bool)) error {
	beat := time.NewTicker(changeBeat)
	defer beat.Stop()
	// The channels are taken before each tell, so that a change which the page's next read misses is told again.
	stored, shown, seen := d.store.Changed(), d.shown.Next(), d.unstoredState()
	tell(true)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-stored:
		case <-shown:
		case <-beat.C:
			now := d.unstoredState()
			tell(now != seen)
			seen = now
			continue
		}
		stored, shown = d.store.Changed(), d.shown.Next()
		tell(true)
		_ = routine.Sleep(ctx, changeGap)
	}
}

// unstoredState sums up what a page shows that neither a commit nor d.shown announces: health, the config,
// and the files that people edit by hand.
func (d *Daemon) unstoredState() string {
	var state strings.Builder
	cfg := d.config()
	fmt.Fprintf(&state, "%p %v %v", cfg, d.health(), d.failingModels())
	for _, folder := range []string{".", "memory"} {
		entries, _ := os.ReadDir(filepath.Join(cfg.DefaultAgent().Workspace, folder))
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

package setup

import (
	"context"
	"time"

	"github.com/vigil/vigil/internal/cli/doctor"
)

// connectionPoll is long enough for a bot to have connected before the first look.
const connectionPoll = 3 * time.Second

// connectionWatch returns a function to call while waiting for a pairing code. It says why the code
// cannot arrive, whenever that changes, since the daemon's log is not shown.
func (g *guide) connectionWatch(ctx context.Context, platform string) func() {
	looked, said := time.Now(), ""
	return func() {
		if time.Since(looked) < connectionPoll {
			return
		}
		looked = time.Now()
		status, _ := doctor.Status(ctx, g.home) // Without an answer there is nothing to add.
		for _, part := range status.Parts {
			if part.Name != platform || part.Problem == said {
				continue
			}
			said = part.Problem
			if said == "" {
				g.say("The bot is connected now.")
			} else {
				g.say("The bot cannot hear the code: %s.", said)
			}
		}
	}
}

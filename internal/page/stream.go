package page

import (
	"fmt"
	"net/http"
	"time"

	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/routine"
)

// daemonRetry is how often `vigil dashboard` looks for a daemon that is not running.
const daemonRetry = time.Second

// stream pushes server-sent events: "change" when the page should read again, "beat" while the daemon lives
// and nothing changes, and "down" while there is none. A frozen daemon shows as silence.
func stream(follow control.Follow) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no") // For nginx, which would hold the events back.
		send := func(event string) {
			_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
			_ = http.NewResponseController(w).Flush()
		}
		tell := func(changed bool) {
			if changed {
				send("change")
			} else {
				send("beat")
			}
		}
		for ctx := r.Context(); ; _ = routine.Sleep(ctx, daemonRetry) {
			_ = follow(ctx, tell) // Whatever ended it, the remedy is to try again.
			if ctx.Err() != nil {
				return
			}
			send("down")
		}
	}
}

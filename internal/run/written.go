package run

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// lateAfter is how long a message may have waited and still count as written now.
const lateAfter = 5 * time.Minute

// whenWritten returns a line that dates a forwarded or late message, or "" for any other.
// Without it, the "tomorrow" of a message that waited overnight would be a day late.
func whenWritten(m chat.Incoming, now time.Time) string {
	const advice = `. Its "today" and "tomorrow" count from then.]`
	written := m.Written.In(now.Location())
	switch {
	case !m.FirstWritten.IsZero():
		return "\n[The forwarded message was written " + m.FirstWritten.In(now.Location()).Format(nowLayout) + advice
	case m.Written.IsZero() || written.After(now):
		return ""
	case now.Sub(written) > lateAfter || written.Day() != now.Day():
		return "\n[This message was written " + written.Format(nowLayout) + advice
	}
	return ""
}

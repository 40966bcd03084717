package run

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

func TestALateOrForwardedMessageIsDated(t *testing.T) {
	now := time.Date(2027, 1, 5, 0, 2, 0, 0, time.FixedZone("CET", 3600))
	ago := func(d time.Duration) time.Time { return now.Add(-d).UTC() }
	for _, c := range []struct {
		message chat.Incoming
		want    string
	}{
		{chat.Incoming{}, ""},
		{chat.Incoming{Written: ago(time.Minute)}, ""},
		{chat.Incoming{Written: ago(-time.Hour)}, ""},
		{chat.Incoming{Written: ago(3 * time.Minute)}, "This message was written Monday 2027-01-04 23:59 CET"},
		{chat.Incoming{Written: ago(13 * time.Hour)}, "This message was written Monday 2027-01-04 11:02 CET"},
		{chat.Incoming{Written: now, FirstWritten: ago(48 * time.Hour)}, "forwarded message was written Sunday"},
	} {
		if got := whenWritten(c.message, now); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

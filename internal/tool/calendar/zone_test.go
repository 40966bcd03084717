package calendar

import (
	"testing"
	"time"
)

func TestZonesThatAFeedDoesNotDefine(t *testing.T) {
	f := feed{zones: map[string]zone{}}
	for id, want := range map[string]string{
		"(UTC-05:00) Eastern Time (US & Canada)": "16:00", "/mozilla.org/20050126_1/America/New_York": "16:00",
		"america/new_york": "16:00", "GMT+0530": "06:30", "UTC-03:00": "15:00", "(UTC+01:00) Atlantis": "", "": "",
	} {
		got := ""
		if z, err := f.zone(id); err == nil {
			got = z(time.Date(2027, 7, 1, 12, 0, 0, 0, time.UTC)).Format("15:04")
		}
		if got != want {
			t.Errorf("noon in %q is %q UTC, want %q", id, got, want)
		}
	}
}

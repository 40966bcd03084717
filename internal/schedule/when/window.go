package when

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
)

// Window is a part of each day, from its start up to but not including its end. It may span midnight.
// The zero Window is always open.
type Window struct{ start, end clock }

// ParseWindow reads "08:00-22:00", "08:00 and 20:00", "9am to 5pm" or "22:00-06:00". Empty text is the zero Window.
func ParseWindow(text string) (Window, error) {
	w := words(text)
	if len(w) == 0 {
		return Window{}, nil
	}
	if w[0] == "between" || w[0] == "from" {
		w = w[1:]
	}
	bad := func(cause string) (Window, error) {
		const advice = `write the hours like "08:00-22:00" or "9am to 5pm"`
		return Window{}, fmt.Errorf("%q %s; %s", clip.Line(text, 80), cause, advice)
	}
	if len(w) != 3 || w[1] != "to" && w[1] != "and" {
		return bad("is not a start and an end")
	}
	start, isStart := parseClock(w[0])
	end, isEnd := parseClock(w[2])
	_, bareStart := ParseNumber(w[0])
	_, bareEnd := ParseNumber(w[2])
	switch {
	case !isStart || !isEnd:
		return bad("holds something that is not a time of day")
	case start == 0 && end == minutesPerDay:
		return Window{}, nil
	case start%minutesPerDay == end%minutesPerDay:
		return bad("ends when it starts")
	case bareEnd && end < start && (start <= 12*60 && w[2][0] != '0'), // 9 to 5
		bareStart && strings.HasSuffix(w[2], "pm") && start > 0 && start+12*60 < end: // 1 to 5pm
		return bad("could mean morning or afternoon")
	}
	return Window{start % minutesPerDay, end % minutesPerDay}, nil
}

// Excludes reports whether all of a schedule's times of day lie outside the window.
// It is false for a schedule with a zone of its own, since the answer would depend on the owner's zone.
func (w Window) Excludes(s Schedule) bool {
	times := s.clocks()
	return s.zone == nil && times != nil && !slices.ContainsFunc(times, w.admits)
}

func (w Window) admits(c clock) bool {
	if w.start < w.end {
		return w.start <= c && c < w.end
	}
	return w.start <= c || c < w.end
}

// Rest is the hours that the window leaves out.
func (w Window) Rest() Window { return Window{w.end, w.start} }

// IsZero reports whether the window is always open.
func (w Window) IsZero() bool { return w == Window{} }

// String is the form "08:00-22:00", which ParseWindow reads back.
func (w Window) String() string {
	if w.end == 0 {
		w.end = minutesPerDay
	}
	return w.start.String() + "-" + w.end.String()
}

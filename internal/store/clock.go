package store

import "time"

const (
	// longestStep is the most that the clock may move on between two looks and be believed at once.
	longestStep = 2 * 24 * time.Hour
	// probation is how long a clock has to run on after a longer step.
	probation = 3 * 24 * time.Hour
)

type clockState struct {
	// Believed is the latest time that was taken for true, to within an hour.
	Believed time.Time `json:"believed"`
	// Doubted is the first time that was seen after a leap from there.
	Doubted time.Time `json:"doubted,omitzero"`
}

// BelievesClock reports whether things may be removed for their age. A clock that has leapt ahead may be wrong,
// and would make everything old, so it first has to run on for some days.
func (s *Store) BelievesClock(now time.Time) (bool, error) {
	state, err := clockReading.Get(s.Reader)
	if err != nil {
		return false, err
	}
	step, doubted := now.Sub(state.Believed), now.Sub(state.Doubted)
	switch {
	case step.Abs() < time.Hour && state.Doubted.IsZero():
		return true, nil
	case state.Believed.IsZero() || step <= longestStep:
		state = clockState{Believed: now}
	case state.Doubted.IsZero() || doubted < 0:
		state.Doubted = now
	case doubted < probation:
		return false, nil
	default:
		state = clockState{Believed: now}
	}
	err = s.Write(func(tx *Tx) error { return clockReading.Set(tx, state) })
	return err == nil && state.Doubted.IsZero(), err
}

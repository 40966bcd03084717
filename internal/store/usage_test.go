package store

import (
	"testing"
)

func TestStoreWithAbsurdFiguresOpens(t *testing.T) {
	// Two calls of 2^62 tokens overflow, and SQLite then keeps the sum as a float.
	s := openReleased(t, format6, `
		INSERT INTO usage VALUES ('2026-01-01', 'main', '', 'liar', 1, 2, (1 << 62) + (1 << 62), 0, 0, 20, 1e13),
			('2026-01-01', 'main', '', 'sound', 1, 2, 500, 0, 0, 20, 0.5);
		INSERT INTO runs (id, parent, root, call, depth, kind, label, agent, rights, address, origin, background, turn,
		created, steps, input)
			VALUES ('r', '', 'r', '', 0, 'turn', '', 'main', '{}', 'telegram:1', '', 0, 1, 1, 2,
			(1 << 62) + (1 << 62))`)
	sums, err := s.SpendingSince("")
	if err != nil || len(sums) != 2 || sums[0].Usage.Total()+sums[1].Usage.Total() != 520 ||
		sums[0].Cost+sums[1].Cost != 0.5 {
		t.Errorf("the sums are %+v: %v", sums, err)
	}
	if open, err := s.OpenRuns(); err != nil || len(open) != 1 || open[0].Usage.Total() != 0 {
		t.Errorf("the open runs are %+v: %v", open, err)
	}
}

package store

import (
	"errors"
	"testing"
)

func TestASubmittedWriteIsAheadOfEveryLaterOne(t *testing.T) {
	s := openIn(t, t.TempDir())
	held := make(chan struct{})
	commit, err := s.Submit(func(tx *Tx) error {
		tx.After(func() { <-held })
		return testNotes.Set(tx, "first", "kept")
	})
	if err != nil || !commit.Pending() {
		t.Errorf("error %v, pending %t", err, commit.Pending())
	}
	close(held)
	if err := s.Write(func(*Tx) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if got, err := testNotes.Get(s.Reader, "first"); got != "kept" || err != nil || commit.Pending() {
		t.Errorf("read %q, error %v, pending %t", got, err, commit.Pending())
	}

	refusal := errors.New("changed my mind")
	if commit, err = s.Submit(func(*Tx) error { return refusal }); !errors.Is(err, refusal) {
		t.Errorf("a failed write returned %v", err)
	}
	if err := commit.Wait(); !errors.Is(err, refusal) {
		t.Errorf("its commit returned %v", err)
	}
}

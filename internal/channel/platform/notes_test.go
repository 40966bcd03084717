package platform

import (
	"context"
	"testing"

	"github.com/vigil/vigil/internal/testkit/chattest"
)

func TestANoteIsWrittenDuringAStop(t *testing.T) {
	notes := Notes{Memory: chattest.NewHost(t), Prefix: "bot/"}
	stopping, stop := context.WithCancel(t.Context())
	stop()
	if err := notes.Set(stopping, "cursor", "7"); err != nil {
		t.Fatal(err)
	}
	if got, err := notes.Get(t.Context(), "cursor"); got != "7" {
		t.Errorf("the cursor is %q (%v), want 7", got, err)
	}
}

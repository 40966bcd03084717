package setup

import (
	"io"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/channel/matrix"
	"github.com/vigil/vigil/internal/config"
)

func TestAnErrorNamesTheFlagThatWasGiven(t *testing.T) {
	home := config.Home(t.TempDir())
	if _, err := tryInit(t, home, Options{Model: localModel}); err != nil {
		t.Fatal(err)
	}
	// The user's id is refused before any request is made.
	bot := &matrix.Settings{Homeserver: "https://matrix.invalid", User: "vigil", Password: "correct-horse"}
	err := Run(t.Context(), home, Options{Bots: config.Channels{"matrix": bot}}, strings.NewReader(""), io.Discard)
	if err == nil || !strings.Contains(err.Error(), "--matrix-user is not a user id") {
		t.Errorf("got %v", err)
	}
}

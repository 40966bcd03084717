package routine

import (
	"errors"
	"strings"
	"testing"
)

func breakDown() { panic("oh no") }

func TestAPanicAsideReachesTheCallerWithItsStack(t *testing.T) {
	err := Catch(func() error {
		Aside(breakDown)
		return nil
	})
	caught, ok := errors.AsType[*PanicError](err)
	if !ok || caught.Value != "oh no" || !strings.Contains(caught.Stack, "breakDown") {
		t.Errorf("caught %#v", err)
	}
}

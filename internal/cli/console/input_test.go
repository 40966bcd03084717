package console

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPastedLinesAreOneMessageAndTypedOnesAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines := make(chan string)
		go func() {
			lines <- "\n"
			lines <- "  /indented\n"
			time.Sleep(time.Second)
			lines <- "typed\n"
			close(lines)
		}()
		pasted := withRestOfPaste("first\n", lines)
		if typed := withRestOfPaste(<-lines, lines); pasted != "first\n\n  /indented\n" || typed != "typed\n" {
			t.Errorf("got %q and %q", pasted, typed)
		}
	})
}

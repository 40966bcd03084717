package terminal

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/chat"
)

func TestPipeGetsOnlyFinishedTextThatCannotSteerATerminal(t *testing.T) {
	var out strings.Builder
	screen := NewScreen(&out, "> ")
	screen.Show(Frame{Text: "half", Preview: true})
	screen.Show(Frame{Text: NewChannel().Split("**See** [this](https://example.test) `a_b` \u009b2J")[0]})
	if want := "See this (https://example.test) a_b \ufffd2J\n"; out.String() != want {
		t.Errorf("shown %q, want %q", &out, want)
	}
}

func TestNumberChoosesAButtonOnlyStraightAfterIt(t *testing.T) {
	screen := NewScreen(&strings.Builder{}, "")
	screen.Show(Frame{
		Text:    "May I?",
		Buttons: []chat.Button{{Label: "Allow", Data: "/allow x"}, {Label: "Deny", Data: "/deny x"}},
	})
	first, _ := screen.Choose("2")
	second, _ := screen.Choose("1")
	if first != "/deny x" || second != "1" {
		t.Errorf("got %q and then %q", first, second)
	}
}

func TestPreviewWrapsByColumns(t *testing.T) {
	if got, want := strings.Join(wrap("a世界你好\n\n\tabc", 6), "|"), "a世界|你好||    ab|c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

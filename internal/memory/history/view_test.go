package history

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/llm"
)

func TestABriefIsShortenedWithItsMessage(t *testing.T) {
	const limit = 600
	long := strings.Repeat("word ", 1000)
	whole := &llm.Brief{Request: long, Remarks: long, Now: "noon"}
	m := llm.Message{Role: llm.User, Text: long + long, Images: []llm.Image{{}}, Brief: whole}
	shorten(&m, limit, limit)
	if size := len(m.Brief.Request) + len(m.Brief.Remarks); size > limit || m.Brief.Now != "noon" {
		t.Errorf("the brief has %d bytes and the time %q", size, m.Brief.Now)
	}
	if !strings.HasPrefix(m.Brief.Request, imageNote) {
		t.Errorf("the request %q does not say that an image is left out", m.Brief.Request)
	}
	if whole.Request != long {
		t.Error("the stored brief was changed")
	}
}

func TestCutTreatsItsOwnNoteAsText(t *testing.T) {
	start := "first" + cutNote + "second"
	if got := cut(start+strings.Repeat(" word", 200), 300); !strings.HasPrefix(got, start) || len(got) > 300 {
		t.Errorf("got %q", got)
	}
}

func TestCuttingAgainLeavesOneNote(t *testing.T) {
	text := strings.Repeat("wörd 長 ", 200)
	for limit := 1000; limit >= leastBytes; limit-- {
		text = cut(text, limit)
		if len(text) > limit || strings.Count(text, "[…") != 1 || !strings.Contains(text, cutNote) {
			t.Fatalf("at %d bytes: %q", limit, text)
		}
	}
}

func TestAResultThatIsCutUnreadSaysHowToReadIt(t *testing.T) {
	page := llm.Message{Role: llm.ToolResult, Text: strings.Repeat("line\n", 3000) + "[Read on with offset=3001.]"}
	own := []llm.Message{{Role: llm.User, Text: "Read it"}, {Role: llm.Assistant}, page, page}
	for _, m := range new(view).fit(nil, own, 4000)[2:] {
		if strings.Count(m.Text, "[…") != 1 || !strings.Contains(m.Text, unseenNote) {
			t.Errorf("the result is %q", m.Text)
		}
	}
}

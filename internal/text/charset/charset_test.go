package charset

import (
	"fmt"
	"strings"
	"testing"
)

func TestSevenBitJapaneseDoesNotPassForUTF8(t *testing.T) {
	data := []byte("\x1b$B2q5D\x1b(B")
	if _, err := Decode(data, ""); !strings.Contains(fmt.Sprint(err), "iso-2022-jp") {
		t.Errorf("got %v", err)
	}
	if got, err := Decode(data, "iso-2022-jp"); got != "会議" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Decode([]byte("\x1b[31mred\x1b(B"), ""); err != nil {
		t.Errorf("a terminal's colours give %v", err)
	}
}

package files

import (
	"errors"
	"testing"
)

func TestWordsAreOfAnyScript(t *testing.T) {
	for _, c := range []struct {
		pattern, line string
		want          bool
	}{
		{`\bécole\b`, "l'école.", true},
		{`\bécole\b`, "écoles", false},
		{`\bcole\b`, "école", false},
		{`(?i)\bпривет\b`, "Привет", true},
		{`\b(Öl|Café)s?\b`, "zwei Cafés", true},
		{`\bÖl\b|\bCafé\b`, "ein Café, bitte", true},
		{`\bÖl\b|\bCafé\b`, "Cafétisch", false},
		{`\b\w+ß\b`, "Fuß", true},
		{`^\w+$`, "Привет", true},
		{`^[\w.-]+@`, "jörg.b@example.test", true},
		{`a\Wb`, "aéb", false},
		{`\b\d{3}\b`, "1234", false},
		{`\b\d{3}\b`, "a 123", true},
		{`\b\.go\b`, "main.go", true},
		{`\bcat\b.*\bdog\b`, "cat and dog", true},
		{`\bcat\b.*\bdog\b`, "cat and hotdog", false},
		{`C:\\windows\\bin`, `C:\windows\bin`, true},
		{`[\\w]`, "é", false},
		{`\Q\w\E`, `\w`, true},
	} {
		pattern, err := compilePattern(c.pattern)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
		} else if got := finder(pattern)([]byte(c.line)) != nil; got != c.want {
			t.Errorf("%s on %q is %t", c.pattern, c.line, got)
		}
	}
}

func TestABoundaryThatWouldMissIsRefused(t *testing.T) {
	for _, source := range []string{`la.*\bécole`, `\bcafé\b.*x`} {
		if _, err := compilePattern(source); !errors.Is(err, errInnerBoundary) {
			t.Errorf("%s gives %v", source, err)
		}
	}
}

func TestGrepFindsAWholeWordWithAnAccent(t *testing.T) {
	w := newWorkspace(t, map[string]string{"f": "écoles\nune école\n"})
	if got := w.call("grep", args{"pattern": `\bécole\b`}); got != "f:2:une école\n" {
		t.Errorf("got %q", got)
	}
}

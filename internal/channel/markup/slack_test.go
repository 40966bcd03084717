package markup

import (
	"strings"
	"testing"
)

func TestSlackGetsRichText(t *testing.T) {
	const section = `{"type":"rich_text_section","elements":[`
	const text, link = `{"type":"text","text":`, `{"type":"link","text":`
	for markdown, want := range map[string]string{
		"**a** 2*3*4": section + text + `"a","style":{"bold":true}},` + text + `" 2*3*4"}]}`,
		"[bank](https://e.test/x)": section + link + `"bank","url":"https://e.test/x"},` +
			text + `" (e.test)"}]}`,
		"(see https://e.test/a_(b)).": section + text + `"(see "},` +
			link + `"https://e.test/a_(b)","url":"https://e.test/a_(b)"},` + text + `")."}]}`,
		"`https://e.test`": section + text + `"https://e.test","style":{"code":true}}]}`,
		"> a\n```go\nb\n```": `{"type":"rich_text_quote","elements":[` + text + `"a"}]},` +
			section + text + `"\n"}]},` +
			`{"type":"rich_text_preformatted","elements":[` + text + `"b"}],"language":"go"}`,
	} {
		if got := strings.Join(Slack(markdown), "\n"); got != `{"type":"rich_text","elements":[`+want+`]}` {
			t.Errorf("%q gave\n%s, want\n%s", markdown, got, want)
		}
	}
}

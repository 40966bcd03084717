package markup

import (
	"fmt"
	"strings"
	"testing"
)

// sketch writes nodes as tag[children], with a link's address after its tag.
func sketch(nodes []Node) string {
	var out strings.Builder
	for _, n := range nodes {
		out.WriteString(n.Text)
		if n.Tag != "" {
			fmt.Fprintf(&out, "%s[%s]", strings.Join(strings.Fields(n.Tag+" "+n.Link+" "+n.Align), " "),
				sketch(n.Children))
		}
	}
	return out.String()
}

func TestTree(t *testing.T) {
	for markdown, want := range map[string]string{
		"# Day\r\n**a** *b* ~~c~~ `d`":          "h3[Day]p[strong[a] em[b] s[c] code[d]]",
		"- [x] one\n- two\n\n> so\nthen":        "ul[li[p[☑ one]]li[p[two]]]blockquote[p[so\nthen]]",
		"```go\na < b\n```":                     "pre[a < b]",
		"|a|b|\n|-|-:|\n|`x\\|y`|2|":            "table[tr[th[a]th right[b]]tr[td[code[x|y]]td right[2]]]",
		"2*3*4 and __init__":                    "p[2*3*4 and __init__]",
		"<img src=x onerror=y> <b>z</b>":        "p[<img src=x onerror=y> <b>z</b>]",
		"![chart](https://a.test/c.png)":        "p[a https://a.test/c.png[chart] (a.test)]",
		"![](https://a.test/c.png)":             "p[a https://a.test/c.png[https://a.test/c.png]]",
		"[go](javascript:x) [up](../api/stop)":  "p[go (javascript:x) up (../api/stop)]",
		"[in](https://bank.test@a.test)":        "p[in (https://bank.test@a.test)]",
		"[![i](http://a.test)](http://b.test)":  "p[a http://b.test[i (http://a.test)] (b.test)]",
		"See (https://a.test/x_y_z). httpd too": "p[See (a https://a.test/x_y_z[https://a.test/x_y_z]). httpd too]",
		"http://a.test/Go_(game).":              "p[a http://a.test/Go_(game)[http://a.test/Go_(game)].]",
		"***":                                   "p[***]",
	} {
		if got := sketch(Tree(markdown)); got != want {
			t.Errorf("%q gives\n%s, want\n%s", markdown, got, want)
		}
	}
}

func TestTreeKeepsWhatIsTooLongToParse(t *testing.T) {
	long := strings.Repeat("*a* ", maxSourceBytes/4+1)
	if got := TextOf(Tree(long)); got != long {
		t.Errorf("%d bytes became %d", len(long), len(got))
	}
}

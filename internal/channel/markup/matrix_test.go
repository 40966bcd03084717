package markup

import "testing"

func TestMatrixKeepsTextAndLayout(t *testing.T) {
	for markdown, want := range map[string][2]string{
		"**a** <b> & c\nd":         {"<p><b>a</b> &lt;b&gt; &amp; c<br>d</p>", "a <b> & c\nd"},
		"https://example.org/?a&b": {"", "https://example.org/?a&b"},
		"Run:\n\n```sh\na <b\n c\n```": {
			"<p>Run:</p><pre><code class=\"language-sh\">a &lt;b\n c</code></pre>", "Run:\n\na <b\n c",
		},
		"[news](https://news.example/x) (so)":  {"", "news (https://news.example/x) (so)"},
		"[news](https://a.example@b.example/)": {"", "news (https://a.example@b.example/) (b.example)"},
		"[example.org](https://example.org/x)": {"", "example.org (https://example.org/x)"},
	} {
		pieces := Matrix(markdown)
		if len(pieces) != 1 || want[0] != "" && pieces[0] != want[0] || MatrixPlain(pieces[0]) != want[1] {
			t.Errorf("%q gave %q, which reads %q", markdown, pieces, MatrixPlain(pieces[0]))
		}
	}
}

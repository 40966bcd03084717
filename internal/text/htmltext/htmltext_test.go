package htmltext

import "testing"

func TestMeaningSurvives(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{`<del>349</del><ins>279</ins>, 4<sup>99</sup>, H<sub>2</sub>O`,
			"~~349~~279, 4<sup>99</sup>, H<sub>2</sub>O"},
		{`<span style="Text-Decoration: red line-through">9</span>7`, "~~9~~7"},
		{`<style>/**/.a,.b{vertical-align:super}</style>4<span class=b>99`, "4<sup>99</sup>"},
		{`<style>@media print{.a{color:red}.b{display:none}}</style><p id=a class=b>x`, "x"},
		{`a<span hidden>b</span>c<p style="display:none !important"> </p>`, "a [hidden text left out] c"},
		{`<input type=checkbox checked>Yes<input type=radio>No`, "☒ Yes ☐ No"},
		{`<select><option>Meat<option selected>Fish</select>`, "☐ Meat ☒ Fish"},
		{`<input value=Ann><input type=hidden value=x>`, "[Ann]"},
		{`<ruby>大阪<rp>（</rp><rt>おおさか</rt></ruby>`, "大阪(おおさか)"},
		{`<a href="https://a.example"><img alt=Track></a>`, "[Track](https://a.example)"},
		{`<a href="https://a.example"><img src=x></a>`, "[picture](https://a.example)"},
		{`1 &lt; 2 &amp;lt; &amp;`, "1 < 2 &lt; &"},
		{`<table><tr><td><td>Only layout<td></table>`, "Only layout"},
		{`<table><tr><td>Out<td>In<tr><td><td>4|0</table>`, "| Out | In |\n|---|---|\n|  | 4\\|0 |"},
		{`<table><tr style="text-decoration:line-through"><td>a<td>b</table>`, "| ~~a~~ | ~~b~~ |\n|---|---|"},
		{`<table role=presentation><td>x<td><table><td><h2>a</h2>b<td>c`, "x\n\n| ## a<br>b | c |\n|---|---|"},
		{`<table><tr><td colspan=2>a<td rowspan=2>b<td>c<tr><td>d<td>e<td>f`,
			"| a |  | b | c |\n|---|---|---|---|\n| d | e | b | f |"},
	} {
		if got, err := Markdown(c.source); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.source, got, err, c.want)
		}
	}
}

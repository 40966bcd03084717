package htmltext

import (
	"strings"
	"testing"
)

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
		{`<style>.p .w{text-decoration:line-through}</style><p class=p><span class=w>50</span><span>40</span>`,
			"~~50~~40"},
		{`<style>.w .d{display:block}.d{display:none}</style><div class=w><p class=d>B7</div>`, "B7"},
		{`<style>p{display:none!important}#a{display:block}</style><p id=a>x`, "[hidden text left out]"},
		{`<style>p>i+[a="b, c"]:not(.d){vertical-align:super}</style><p><i></i>4<u a="b, c">9`, "4<sup>9</sup>"},
		{`<style>p{display:none}@media(min-width:9px){p{display:block}b{display:none}}</style><p>a<b>b`, "a**b**"},
		{`<style>body{display:none}</style>x`, "x"},
		{`<span style="display:block">12</span><span style="display:block">34</span>`, "12\n\n34"},
		{`<span>349</span><span>279</span>, 4<span class=c>99</span>, 1<span>2</span>3`, "349 279, 4 99, 123"},
		{`<math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math> tab`, "1 1/2 tab"},
		{`<math><mfrac><mrow><mi>a</mi><mo>+</mo><msup><mn>2</mn><mn>3</mn></msup></mrow><msqrt><mn>9</mn></msqrt>`,
			"(a+2<sup>3</sup>)/√(9)"},
		{`<ol start=4 type=a><li>x<li value=9>y</ol>`, "- d. x\n- i. y"},
		{`<ol reversed><li>x<li>y</ol>`, "- 2. x\n- 1. y"},
		{`<ol style="list-style:upper-roman"><li>x<li>y</ol>`, "- I. x\n- II. y"},
		{`<ol start=4> <li>x <li>y</ol>`, "4. x\n5. y"},
		{`<img src="cid:x">`, "[picture]"},
	} {
		if got, err := Markdown(c.source); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.source, got, err, c.want)
		}
	}
}

func TestStylesThatAreNotAppliedAreNamed(t *testing.T) {
	for _, source := range []string{
		"<style>p" + strings.Repeat(" div", 30) + "{display:none}</style>" + strings.Repeat("<div>", 90) + "x",
		"<style>:is(p){text-decoration:line-through}</style><p>x",
	} {
		if got, err := Markdown(source); !strings.Contains(got, "x\n\n[Some styles are not applied") {
			t.Errorf("got %q, %v", got, err)
		}
	}
	for source, want := range map[string]bool{
		`<link href=a.css rel="stylesheet">`: true, `<style>@import "a.css"`: true, `<link rel=icon>`: false,
	} {
		if got := UnreadStyles(source); (got != "") != want {
			t.Errorf("%s: got %q", source, got)
		}
	}
}

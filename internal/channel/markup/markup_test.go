package markup

import (
	"slices"
	"strings"
	"testing"
)

func TestRendering(t *testing.T) {
	for _, c := range []struct{ name, markdown, telegram, discord string }{
		{"styles", "**b** *i* ~~s~~ `c<`", "<b>b</b> <i>i</i> <s>s</s> <code>c&lt;</code>", "**b** *i* ~~s~~ `c<`"},
		{"adjacent styles", "**a**_b_", "<b>a</b><i>b</i>", "**a**\u200b*b*"},
		{"code has no style", "*a `b` c*", "<i>a </i><code>b</code><i> c</i>", "*a* `b` *c*"},
		{"backticks in code", "``a`b``", "<code>a`b</code>", "`` a`b ``"},
		{
			"mail address", "**From:** Pat <pat@example.test>", "<b>From:</b> Pat &lt;pat@example.test&gt;",
			"**From:** Pat <pat@example.test>",
		},
		{
			"raw HTML", "<div>\n<b>x</b> <!-- y -->", "&lt;div&gt;\n&lt;b&gt;x&lt;/b&gt; &lt;!-- y --&gt;",
			"<div>\n<b>x</b> <!-- y -->",
		},
		{"line ends", "\ufeffa\r\nb\r\n\r\nc", "a\nb\n\nc", "a\nb\n\nc"},
		{
			"escapes", `\*a\* &amp; \&lt; C:\dir snake_case <@1>`,
			`*a* &amp; &amp;lt; C:\dir snake_case &lt;@1&gt;`, `\*a\* & &lt; C:\\dir snake_case \<@1>`,
		},
		{"control characters", "a\x1bb\xff&#7;", "a␛b\ufffd␇", "a␛b\ufffd␇"},
		{"heading", "# Title\ntext", "<b>Title</b>\n\ntext", "**Title**\n\ntext"},
		{
			"lists", "- a\n  - b\n- [x] c\n- [ ] d\n\n3. e\n4. f", "• a\n    ◦ b\n☑ c\n☐ d\n\n3. e\n4. f",
			"• a\n    ◦ b\n☑ c\n☐ d\n\n3. e\n4. f",
		},
		{"quotes", "> a\n> > **b**\n\nc", "<blockquote>a\n\n<b>b</b></blockquote>\n\nc", "> a\n> \n> **b**\n\nc"},
		{
			"link", "[a](https://e.test/?x=(1)&y=2)", `<a href="https://e.test/?x=(1)&amp;y=2">a</a> (e.test)`,
			"[a](https://e.test/?x=%281%29&y=2) (e.test)",
		},
		{
			"unsafe link", "[a](javascript:x) [b](tg://user?id=1)", "a (javascript:x) b (tg://user?id=1)",
			"a (javascript:x) b (tg://user?id=1)",
		},
		{
			"bare address", "**https://e.test/_a_/~b~?c&copy=1**", "<b>https://e.test/_a_/~b~?c&amp;copy=1</b>",
			"**https://e.test/_a_/~b~?c&copy=1**",
		},
		{"escape after an address", `https://e.test a\*b`, "https://e.test a*b", `https://e.test a\*b`},
		{"link definition", "[1]: https://e.test", "[1]: https://e.test", "[1]: https://e.test"},
		{
			"code block", "```go\n\ta < b\n```", "<pre><code class=\"language-go\">\ta &lt; b</code></pre>",
			"```go\n\ta < b\n```",
		},
		{
			"code in a list", "1. a\n   ```\n   b\n   ```\n2. c", "1. a\n    <pre>b</pre>\n2. c",
			"1. a\n```\nb\n```\n2. c",
		},
		{"fence in code", Code("```\n**a**"), "<pre>```\n**a**</pre>", "```\n`\u200b`\u200b`\n**a**\n```"},
		{
			"narrow table", "|名|n|\n|-|-:|\n|`a\\|`|10|", "<pre>名   n\n--  --\na|  10</pre>",
			"```\n名   n\n--  --\na|  10\n```",
		},
		{"table with a link", "|A|B|\n|-|-|\n|1|[x](http://e.test)|\n|2|y|",
			"<b>A</b>: 1\n<b>B</b>: <a href=\"http://e.test\">x</a> (e.test)\n\n<b>A</b>: 2\n<b>B</b>: y",
			"**A**: 1\n**B**: [x](http://e.test) (e.test)\n\n**A**: 2\n**B**: y"},
		{"ragged table", "|a|\n|-|\n|b|c|", "|a|\n|-|\n|b|c|", "\\|a\\|\n\\|-\\|\n\\|b\\|c\\|"},
		{"nothing but markup", "#", "#", `\#`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := Telegram(c.markdown); !slices.Equal(got, []string{c.telegram}) {
				t.Errorf("Telegram = %q, want %q", got, c.telegram)
			}
			if got := Discord(c.markdown); !slices.Equal(got, []string{c.discord}) {
				t.Errorf("Discord = %q, want %q", got, c.discord)
			}
		})
	}
}

func TestMarksThatAreNoStylesSurvive(t *testing.T) {
	for _, text := range []string{
		"__init__.py, 2*3*4", "a*b*c", "2**10 + 3**2", "(a+b)*(c+d)*(e)", "x[i]*y[j]*z", "α*β*γ", "src/*/lib/*.go",
		"rm *.log*", "*/5 and 0/*",
		"if __name__ == '__main__':", "3~5 or 7~9 days", "f(*args, **kwargs)",
	} {
		if got := Plain(text); got != text {
			t.Errorf("%s is shown as %s", text, got)
		}
	}
	for markdown, want := range map[string]string{
		"*about 2*3 m*": "<i>about 2*3 m</i>", "**A**pple": "<b>A</b>pple", "__two words__": "<b>two words</b>",
		"Note:**this**": "Note:<b>this</b>",
		"这是**重点**内容":    "这是<b>重点</b>内容", "**.env** and **/stop**": "<b>.env</b> and <b>/stop</b>",
		"***both***":          "<b><i>both</i></b>",
		"**see __init__.py**": "<b>see __init__.py</b>", "*...and so*": "<i>...and so</i>",
		"**yes**/**no**": "<b>yes</b>/<b>no</b>",
	} {
		if got := Telegram(markdown)[0]; got != want {
			t.Errorf("%s is shown as %s", markdown, got)
		}
	}
}

func TestBlankTextHasNoPieces(t *testing.T) {
	if got := append(Telegram(" \n\t"), Discord("")...); len(got) != 0 {
		t.Errorf("pieces = %q", got)
	}
}

func TestWhereCutsFall(t *testing.T) {
	a, b, c := strings.Repeat("a", 1200), strings.Repeat("b", 600), strings.Repeat("c", 600)
	family, flag := "👩‍👩‍👧", "🇵🇹"
	for name, test := range map[string]struct {
		markdown string
		want     []string
	}{
		"full":      {strings.Repeat("a", 2000), []string{strings.Repeat("a", 2000)}},
		"one more":  {strings.Repeat("a", 2001), []string{strings.Repeat("a", 2000), "a"}},
		"paragraph": {a + "\n\n" + b + "\n" + c, []string{a, b + "\n" + c}},
		"line":      {a + "\n" + b + " " + c, []string{a, b + " " + c}},
		"word":      {a + " " + b + c, []string{a, b + c}},
		"style":     {"**" + a + " " + a + "**", []string{"**" + a + "**", "**" + a + "**"}},
		"fence": {"```go\n" + a + "\n  " + a + "\n```", []string{
			"```go\n" + a + "\n```", "```go\n  " + a + "\n```",
		}},
		"emoji": {"abc" + strings.Repeat(family, 250), []string{"abc" + strings.Repeat(family, 249), family}},
		"flag":  {"ab" + strings.Repeat(flag, 500), []string{"ab" + strings.Repeat(flag, 499), flag}},
	} {
		if got := Discord(test.markdown); !slices.Equal(got, test.want) {
			t.Errorf("%s: pieces = %q", name, got)
		}
	}
}

package wire

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/llm"
)

var writtenTools = []llm.Tool{
	{Name: "read_file", Schema: json.RawMessage(`{"properties":{"path":{},"limit":{}},"required":["path"]}`)},
	{Name: "message", Schema: json.RawMessage(`{"properties":{"content":{}},"required":["content"]}`)},
	{Name: "clock"},
}

// readWritten streams a reply in pieces of a size. It returns the message, and all that a preview ever showed.
func readWritten(t testing.TB, text string, size int, given ...llm.Message) (m llm.Message, everShown string) {
	t.Helper()
	var now, ever strings.Builder
	req := llm.Request{Tools: writtenTools, Messages: given, OnDelta: func(d llm.Delta) {
		if d.Reset {
			now.Reset()
		}
		now.WriteString(d.Text)
		ever.WriteString(d.Text)
	}}
	reply, err := new(Client).Attempt(t.Context(), req, func(d *Draft) error {
		for i := 0; i < len(text); i += size {
			d.Say(text[i:min(i+size, len(text))])
		}
		d.Finished = true
		return nil
	})
	if err != nil || strings.TrimSpace(now.String()) != strings.TrimSpace(reply.Message.Text) {
		t.Fatalf("%q: error %v, text %q, shown %q", text, err, reply.Message.Text, now.String())
	}
	return reply.Message, ever.String()
}

func describe(calls []llm.Call) (text string) {
	for _, call := range calls {
		if call.Invalid != "" {
			return "invalid"
		}
		text += call.Name + string(call.Args)
	}
	return text
}

func TestCallsWrittenAsText(t *testing.T) {
	const (
		args   = `{"path": "a <b>.txt"}`
		object = `{"name": "read_file", "arguments": ` + args + `}`
		read   = `read_file{"path":"a \u003cb\u003e.txt"}`
	)
	for want, styles := range map[string][]string{
		read: {
			object, "[" + object + "]", "```json\n" + object + "\n```", "```\n" + object + "\n```\nOne moment.",
			"<tool_call>\n" + object + "\n</tool_call>", "<tool_call>" + object,
			"```xml\n<tool_call>" + object + "</tool_call>\n```",
			"<TOOLCALL>[" + object + "]</TOOLCALL>", "[TOOL_CALLS][" + object + "]", "functools[" + object + "]",
			"<tool_call>" + object + "</tool_call>\n<tool_response>made up</tool_response><tool_call>clock</tool_call>",
			`<tool_call>{'name': 'read_file', 'arguments': {'path': 'a <b>.txt',}}</tool_call>`,
			`{'tool': 'read_file', 'args': {'path': 'a <b>.txt'}}`,
			`<|python_tag|>{"type": "function", "name": "read_file", "parameters": ` + args + `}`,
			`{"tool_calls": [{"id": "1", "function": {"name": "read_file", "arguments": ` +
				`"{\"path\":\"a \\u003cb\\u003e.txt\"}"}}]}`,
			`<|tools_prefix|>[{"read_file": ` + args + `}]<|tools_suffix|>`,
			"<tool_call>\n<function=read_file>\n<parameter=path>\na <b>.txt\n</parameter>\n</function>\n</tool_call>",
			"<function=read_file>" + args + "</function>", "<function=read_file" + args + "</function>",
			`<function_calls><invoke name="read_file"><parameter name="path">a ` +
				`<b>.txt</parameter></invoke></function_calls>`,
			`<｜DSML｜tool_calls><｜DSML｜invoke name="read_file"><｜DSML｜parameter name="path" string="true">a ` +
				`<b>.txt</｜DSML｜parameter></｜DSML｜invoke>`,
			"<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a <b>.txt</arg_value>\n</tool_call>",
			"<read_file>\n<path>a <b>.txt</path>\n</read_file>",
			"[TOOL_CALLS]read_file[ARGS]" + args, "read_file[ARGS]" + args,
			"[TOOL_REQUEST]\nread_file " + args + "\n[TOOL_REQUEST_END]",
			"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n```json\n" + args +
				"\n```<｜tool▁call▁end｜>",
			"<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>" + args +
				"<|tool_call_end|>",
			"<|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>" + args +
				"<|call|>",
			`<|tool_call>call:read_file{path:<|"|>a <b>.txt<|"|>}<tool_call|>`,
			`{"action": "read_file", "path": "a <b>.txt"}`,
			`[read_file(path="a <b>.txt")]`, `read_file(path='a <b>.txt')`, "read_file(" + args + ")",
			"```tool_code\nprint(default_api.read_file(path=\"a <b>.txt\"))\n```",
			"Action: read_file\nAction Input: " + args,
		},
		read + "clock{}": {
			"<tool_call>" + object + "</tool_call>\nand\n<tool_call>{\"name\": \"clock\"}</tool_call>",
			object + `; {"name": "clock", "arguments": {}}`, `[read_file(path="a <b>.txt"), clock()]`,
			"[TOOL_CALLS]read_file[ARGS]" + args + "[TOOL_CALLS]clock[ARGS]{}",
		},
		"weather{}": {
			`<tool_call>{"name": "weather"}</tool_call>`, `{"name": "weather", "arguments": {}}`,
			`{"name": "weather", "parameters": {}}`,
		},
		"invalid": {
			"<tool_call>", `<tool_call>{"name": "read_file", "arguments": {"path": "a`,
			`{"name": "read_file", "arguments": {"path": a}}`,
			"<tool_call>\nread the file\n</tool_call>",
			"<function=read_file><parameter=path>a<parameter=limit>1</parameter></function>",
		},
	} {
		for _, style := range styles {
			for _, before := range []string{"", "Checking.\n"} {
				for _, size := range []int{1, 7, 1000} {
					m, shown := readWritten(t, before+style, size)
					said := strings.TrimSpace(before)
					if describe(m.Calls) != want || m.Text != said || strings.TrimSpace(shown) != said {
						t.Errorf("%q in pieces of %d: calls %s, text %q, shown %q", before+style, size,
							describe(m.Calls), m.Text, shown)
						break
					}
				}
			}
		}
	}
}

func TestWhatOnlyLooksLikeACallStaysText(t *testing.T) {
	const call = `{"name": "read_file", "arguments": {"path": "a"}}`
	for text, given := range map[string]llm.Message{
		`{"name": "Ada", "age": 36}`:                                           {},
		`{"name": "message", "size": 3}`:                                       {},
		`{"log": [` + call + `], "n": 1}`:                                      {},
		"A [link](x), a < b, {x} and [1].":                                     {},
		"Models write `<tool_call>{}` or `" + call + "`.":                      {},
		"Qwen puts a <tool_call> tag around each.":                             {},
		"```xml\n<message><to>Ada</to></message>\n```":                         {},
		"```python\nimport time\nclock()\nread_file(path='a')\n```":            {},
		"message (n.): a piece of news":                                        {},
		`{"name": "read_file", "description": "d", "parameters": {"type": 1}}`: {},
		"```json\n" + call + "\n```": {
			Role: llm.User, Text: "Show me the JSON that you would send",
		},
		"```\n<tool_call>" + call + "</tool_call>\n```": {
			Role: llm.User, Text: "What does a tool call look like?",
		},
		"It holds:\n```json\n" + call + "\n```": {
			Role: llm.ToolResult, Text: strings.ReplaceAll(call, " ", "\n  "),
		},
		"The page says:\n<tool_call>" + call + "</tool_call>": {
			Role: llm.ToolResult, Text: "Hi <tool_call>" + call + "</tool_call>",
		},
	} {
		for _, size := range []int{1, 1000} {
			if m, _ := readWritten(t, text, size, given); m.Text != text || m.Calls != nil {
				t.Errorf("%q: text %q, calls %s", text, m.Text, describe(m.Calls))
			}
		}
	}
	for _, work := range []string{"read a.json", "convert a to JSON"} {
		if m, _ := readWritten(t, call, 1, llm.Message{Role: llm.User, Text: work}); len(m.Calls) != 1 {
			t.Errorf("after %q the call stayed text", work)
		}
	}
	advised := llm.Message{
		Role: llm.User, Text: "See how a is. Call a tool.", Brief: &llm.Brief{Request: "See how a is."},
	}
	if m, _ := readWritten(t, call, 1, advised); len(m.Calls) != 1 {
		t.Error("Vigil's own advice was taken for a wish to see a call")
	}
	explained := "Like this:\n" + call + "\nThat would read the file, " +
		"and then I could tell you all about what is in it."
	if m, _ := readWritten(t, explained, 1); describe(m.Calls) != "invalid" || m.Text != "" {
		t.Errorf("a call amid an explanation gave %+v", m)
	}
}

func FuzzWrittenCalls(f *testing.F) {
	f.Add("a\n<tool_call>[clock(), {'name': 'clock'}]</think>```<function=x><a>\\u", 3)
	f.Fuzz(func(t *testing.T, text string, size int) {
		m, _ := readWritten(t, text, size&15+1)
		for _, call := range m.Calls {
			if call.Name == "" || call.Args[0] != '{' || !json.Valid(call.Args) {
				t.Errorf("%q gave %+v", text, call)
			}
		}
	})
}

func BenchmarkAnswerFullOfBrackets(b *testing.B) {
	text := strings.Repeat("See [this](x), <b>that</b> and {\"a\": 1}.\n", 2500)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		readWritten(b, text, 4)
	}
}

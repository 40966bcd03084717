package wire

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/text/literal"
)

// The styles differ in their wrapping, and agree on what is inside: an object that holds the name and the arguments,
// or a name followed by an object, by keywords in brackets, or by elements. So any wrapping is skipped.
const (
	maxHeader    = 16
	specialToken = `<[|｜][^<>\n]{1,40}>|<[^<>\s]{1,40}[|｜]>|\]<\]minimax\[>\[`
	callTag      = `(?:\w+:|[|｜]DSML[|｜] ?)?(?:tool|function)(?:[_-]?(?:calls?|use|code|request|sep))?(?::\w+)?>`
	namespace    = `(?:\w+:|[|｜]DSML[|｜] ?)?`
)

var (
	wrapping = lazy.Regexp(
		`^(?i:` + specialToken + `|<` + callTag + `|\[(?:tool_calls?|tool_request|args)\]|\[call_id\]\w+|` +
			fence + `\w*|print\(|>>>|[:=])`)
	closing = lazy.Regexp(
		`^(?i:</` + callTag + `|<[|｜][^<>\n]*end[^<>\n]*>|<tool_call\|>|\[(?:/tool_calls?|\w*end\w*)\]|` +
			`\]<\]minimax\[>\[|` + fence + `\B|\))`)
	word = lazy.Regexp(`^[\w.-]+`)
	// positional is values in brackets with nothing after them.
	positional = lazy.Regexp(`^\(["'][^\n]*\)\s*$`)
	// invoke opens a call and names its tool.
	invoke = lazy.Regexp(`^<` + namespace + `(?:function=|(?:invoke|function|tool|tool_call) name=)` +
		`["']?([\w.-]+)["']?\s*(/?>)?`)
	// element opens an argument and names it, in an attribute, in an element ahead of it, or as its own name.
	element = lazy.Regexp(`^(?:<arg_key(?::\w+)?>([^<]+)</arg_key(?::\w+)?>\s*)?<(` + namespace +
		`[\w:-]+)(?:(?:=| name=)["']?([^"'>]+)["']?)?([^<>]*)>`)

	// noise are the words of a header that are not the tool's name.
	noise = []string{
		"function", "functools", "call", "tool", "json", "to", "assistant", "commentary", "analysis", "action", "input",
	}
	nameKeys = []string{"name", "tool", "tool_name", "function", "function_name", "action"}
	argKeys  = []string{"arguments", "args", "parameters", "params", "input", "tool_input", "action_input", "tool_args"}
	// otherKeys may stand beside those. Any other key makes an object data, such as a tool's description.
	otherKeys = []string{"id", "type", "index", "tool_call_id", "thought"}
)

func trim(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }

// read returns the calls that text starts with, and the rest. Without a marker it takes only what is plainly a call.
func (r TextCallReader) read(text string, isMarked bool) (calls []TextCall, rest string, ok bool) {
	calls, rest, ok = r.readBody(text, isMarked)
	for fences := 0; ok; {
		end := closing().FindString(trim(rest))
		if end == fence {
			fences++
		}
		if end == "" || fences > 1 { // A second fence opens the next block.
			break
		}
		rest = trim(rest)[len(end):]
	}
	return calls, rest, ok
}

func (r TextCallReader) readBody(text string, isMarked bool) (calls []TextCall, rest string, ok bool) {
	name, names := "", 0
	for range maxHeader {
		text = trim(text)
		head := text[:min(len(text), 2*lookahead)]
		if match := invoke().FindStringSubmatch(head); match != nil {
			return readArgs(toolName(match[1]), text[len(match[0]):], match[2] == "/>")
		}
		if name != "" && r.offers(name) && isMarked && closing().MatchString(head) && !strings.HasPrefix(head, fence) {
			return readArgs(name, text, true)
		}
		if skip := wrapping().FindString(head); skip != "" {
			text = text[len(skip):]
			continue
		}
		found := word().FindString(head)
		if found == "" {
			break
		}
		text = text[len(found):]
		isNoise := slices.Contains(noise, strings.ToLower(found)) || strings.Trim(found, "0123456789") == ""
		if r.offers(toolName(found)) || !isNoise && !r.offers(name) {
			name, names = toolName(found), names+1
		}
	}
	if names > 1 && !r.offers(name) { // A sentence.
		return nil, text, false
	}
	if name != "" {
		calls, rest, ok = readArgs(name, text, false)
		if !ok && r.offers(name) && positional().MatchString(text) {
			const invalid = "you wrote this call as text, without the names of its arguments; call the tool"
			return []TextCall{{Name: name, Invalid: invalid}}, "", true
		}
		return calls, rest, ok && (isMarked || r.fits(calls[0]))
	}
	if strings.HasPrefix(text, "<") {
		return r.readElements(text, isMarked)
	}
	value, rest, ok := literal.Read(text)
	if list, isList := strings.CutPrefix(text, "["); !ok && isList && word().MatchString(trim(list)) {
		return r.readFunctions(list, isMarked)
	}
	if ok {
		calls = r.callsIn(value, isMarked)
	}
	return calls, rest, calls != nil
}

func toolName(written string) string {
	for _, prefix := range []string{"functions.", "default_api.", "tools."} {
		written = strings.TrimPrefix(written, prefix)
	}
	return written
}

// readArgs reads what follows a tool's name. With none set, the call has ended already.
func readArgs(name, text string, none bool) (calls []TextCall, rest string, ok bool) {
	var args any
	text = trim(text)
	switch {
	case none:
		args, rest, ok = map[string]any{}, text, true
	case strings.HasPrefix(text, "{"):
		args, rest, ok = literal.Read(text)
		// The name was given twice.
		if inner, isCall := callIn(args); isCall && inner.Name == name && inner.Args != nil {
			return []TextCall{inner}, rest, ok
		}
	case strings.HasPrefix(text, "("):
		args, rest, ok = literal.Keywords(text)
		if !ok && strings.HasPrefix(trim(text[1:]), "{") {
			args, rest, ok = literal.Read(text[1:])
		}
	default:
		args, rest, ok = elements(text)
	}
	data, err := json.Marshal(args)
	return []TextCall{{Name: name, Args: data}}, rest, ok && err == nil
}

// readFunctions reads the inside of a list such as [a(x=1), b()].
func (r TextCallReader) readFunctions(text string, isMarked bool) (calls []TextCall, rest string, ok bool) {
	for {
		name := word().FindString(trim(text))
		text = trim(text)[len(name):]
		if !strings.HasPrefix(text, "(") {
			return nil, text, false
		}
		call, rest, ok := readArgs(toolName(name), text, false)
		if !ok || !isMarked && !r.fits(call[0]) {
			return nil, rest, false
		}
		calls = append(calls, call...)
		text = strings.TrimPrefix(trim(rest), ",")
		if rest, closed := strings.CutPrefix(trim(text), "]"); closed {
			return calls, rest, true
		}
	}
}

// readElements reads a call that is an element named after its tool, or a name element and an arguments element.
func (r TextCallReader) readElements(text string, isMarked bool) (calls []TextCall, rest string, ok bool) {
	if name, body, _ := strings.Cut(text[1:], ">"); r.offers(name) {
		calls, rest, ok = readArgs(name, body, false)
		return calls, strings.TrimPrefix(trim(rest), "</"+name+">"), ok && r.fits(calls[0])
	}
	fields, rest, ok := elements(text)
	if ok {
		calls = r.callsIn(fields, isMarked)
	}
	return calls, rest, calls != nil
}

// elements reads arguments up to and including the tag that closes them.
// Their values are text, which the tool's schema converts.
func elements(text string) (args map[string]any, rest string, ok bool) {
	const minimaxToken = "]<]minimax[>["
	args = map[string]any{}
	for {
		text = trim(strings.TrimPrefix(trim(text), minimaxToken))
		if strings.HasPrefix(text, "</") {
			_, rest, ok = strings.Cut(text, ">")
			return args, rest, ok
		}
		match := element().FindStringSubmatch(text[:min(len(text), 4*lookahead)])
		if match == nil {
			return nil, text, false
		}
		value, rest, closed := strings.Cut(text[len(match[0]):], "</"+match[2]+">")
		// A value that lacks its closing tag may have run on into the next element.
		if !closed || strings.Contains(value, "<"+match[2]+"=") {
			return nil, text, false
		}
		value = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSuffix(value, minimaxToken), "\n"), "\n")
		if inner, isData := strings.CutPrefix(value, "<![CDATA["); isData {
			value = strings.TrimSuffix(inner, "]]>")
		}
		key := strings.TrimSpace(match[1] + match[3])
		if key == "" {
			key = match[2]
		}
		args[key], text = value, rest
		if data, isJSON := literal.JSON(value); isJSON && strings.Contains(match[4], `string="false"`) {
			args[key] = data
		}
	}
}

// callsIn returns the calls that a value consists of, or nil if any of it is something else.
func (r TextCallReader) callsIn(value any, isMarked bool) (calls []TextCall) {
	if list, isList := value.([]any); isList {
		for _, item := range list {
			more := r.callsIn(item, isMarked)
			if more == nil {
				return nil
			}
			calls = append(calls, more...)
		}
		return calls
	}
	fields, _ := value.(map[string]any)
	for _, key := range []string{"tool_calls", "tool_call", "function_call", "function"} {
		if _, isName := fields[key].(string); fields[key] != nil && !isName {
			return r.callsIn(fields[key], isMarked)
		}
	}
	call, ok := callIn(fields)
	if keys := slices.Collect(maps.Keys(fields)); !ok && isMarked && len(keys) == 1 { // The name is the key.
		call, ok = callIn(map[string]any{"name": keys[0], "args": fields[keys[0]]})
	}
	for _, key := range []string{"action", "tool"} { // The arguments stand beside the name.
		if name, _ := fields[key].(string); !ok && r.offers(name) {
			args := maps.Clone(fields)
			delete(args, key)
			call.Name = name
			call.Args, _ = json.Marshal(args)
			ok = r.fits(call)
		}
	}
	// A tool that is not on offer may yet be found on demand, so the usual keys are enough.
	usual := fields["name"] != nil && (fields["arguments"] != nil || fields["parameters"] != nil) &&
		call.Name == word().FindString(call.Name)
	if !ok || !isMarked && !usual && (!r.offers(call.Name) || call.Args == nil) {
		return nil
	}
	return []TextCall{call}
}

// callIn reads an object that holds a name and perhaps arguments.
func callIn(value any) (call TextCall, ok bool) {
	fields, _ := value.(map[string]any)
	for key, field := range fields {
		text, isText := field.(string)
		switch {
		case slices.Contains(nameKeys, key) && isText && call.Name == "":
			call.Name = toolName(strings.TrimSpace(text))
		case slices.Contains(argKeys, key) && call.Args == nil:
			call.Args, _ = json.Marshal(field)
			if isText {
				call.Args, _ = literal.JSON(text)
			}
			if field != nil && !strings.HasPrefix(string(call.Args), "{") {
				return TextCall{}, false
			}
		case !slices.Contains(otherKeys, key):
			return TextCall{}, false
		}
	}
	return call, call.Name != ""
}

// This file finds the tool calls that a model has written into its answer, as happens when
// a server does not parse that model's style, and tells them from calls that are only being shown.

package wire

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// lookahead is how many bytes it takes to tell whether a call begins at some place.
	lookahead = 96
	// maxTries bounds the places in one reply at which a call is read.
	maxTries = 2000
	// maxSignOff is how much may follow a bare call, such as "One moment.", before it counts as part of an explanation.
	maxSignOff = 60
	fence      = "```"
)

// A marker is markup that models use for calls and nothing else.
const marker = `(?i:<[|｜]?(?:\w+:|DSML[|｜])? ?(?:tool[_▁-]?(?:call|use|code|request)|tools_prefix|` +
	`function[_▁]?call|function=|(?:invoke|function|tool) name=|python_(?:tag|start)|(?:start_action|action_start))|` +
	`\[/?tool_(?:call|request)|\]<\]minimax|<\|open\|>tools|` +
	`(?:<\|start\|>assistant|<\|channel\|>\w+)* ?to=functions\.|functools\[)`

var (
	marked = lazy.Regexp(`^` + marker)
	// bare matches the start of a call: an object, a function with arguments, or a name and then an object.
	// Its group, if it matches, must be the name of a tool.
	bare = lazy.Regexp(`^(?:(?:Action|Tool call|Function call):\s*)?(?:` + fence + `\w*\s*)?` +
		`(?:` + marker + `|\[?\s*\{\s*(?:["']|name|tool)|` +
		`(?:<|\[\s*|print\(|>>>)?(?:\w+\.)?([\w-]+)(?:>|\(|\[ARGS\]|\s*\{|<\||\s+Action Input:))`)
	// madeUpResult is where a model goes on to imagine what its call returned.
	madeUpResult = lazy.Regexp(`(?i)tool[_▁ ]?(?:response|result|output)|function_result|observation:`)

	asksForJSON  = lazy.Regexp(`(?i)(\.|\b(?:to|into|as|in) )?\bjson\b( files?\b)?`)
	asksToSee    = lazy.Regexp(`(?i)\b(?:json|xml|examples?|syntax|format|looks? like|how)\b`)
	aboutCalling = lazy.Regexp(`(?i)\b(?:tools?|functions?|tool_call)\b`)
)

// TextCall is a call as it was written.
type TextCall struct {
	Name string
	Args json.RawMessage
	// Invalid tells the model why it is not run.
	Invalid string
}

// TextCallReader reads the replies to one request. It finds no calls if it is zero, or if the request has no tools.
type TextCallReader struct {
	tools    []llm.Tool
	messages []llm.Message
}

// TextCallsFor returns the TextCallReader for a request.
func TextCallsFor(req llm.Request) TextCallReader { return TextCallReader{req.Tools, req.Messages} }

func (r TextCallReader) offers(name string) bool {
	return slices.ContainsFunc(r.tools, func(t llm.Tool) bool { return t.Name == name })
}

// fits reports whether a call has the arguments of a tool on offer.
// The name alone is not enough, since code or XML in an answer may happen to use it.
func (r TextCallReader) fits(call TextCall) bool {
	var args map[string]json.RawMessage
	var schema struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	for _, tool := range r.tools {
		if tool.Name == call.Name {
			_, _ = json.Unmarshal(tool.Schema, &schema), json.Unmarshal(call.Args, &args)
			known := len(args) == 0 && len(schema.Required) == 0
			for name := range args {
				known = known || schema.Properties == nil || schema.Properties[name] != nil
			}
			return known
		}
	}
	return false
}

// Safe returns how many bytes of an unfinished reply hold no call. Those before from are known to hold none.
// If stop is set, what follows looks like a call, and only Split can tell.
func (r TextCallReader) Safe(text string, from int) (safe int, stop bool) {
	if len(r.tools) == 0 {
		return len(text), false
	}
	for i := from; i < len(text); i++ {
		if !r.mayBegin(text, i) {
			continue
		}
		if r.begins(text[i:]) {
			return i, true
		}
		if len(text)-i < lookahead {
			return i, false
		}
	}
	return len(text), false
}

// lineOpenings are the words with which a call may begin a line, besides the name of a tool.
var lineOpenings = []string{
	"Action:", "Tool call:", "Function call:", "functions.", "functools[", "default_api.", "print(", "to=", ">>>",
}

// mayBegin is a quick test for a call at text[i]. It also holds if only the call's first bytes have come.
func (r TextCallReader) mayBegin(text string, i int) bool {
	rest := text[i:min(i+lookahead, len(text))]
	starts := func(word string) bool { return strings.HasPrefix(rest, word) || strings.HasPrefix(word, rest) }
	if strings.IndexByte("<[]{", rest[0]) >= 0 || starts(fence) {
		return true
	}
	return startsLine(text, i) && (slices.ContainsFunc(r.tools, func(t llm.Tool) bool { return starts(t.Name) }) ||
		slices.ContainsFunc(lineOpenings, starts))
}

func startsLine(text string, i int) bool {
	before := strings.TrimRight(text[max(i-lookahead, 0):i], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

func (r TextCallReader) begins(text string) bool {
	match := bare().FindStringSubmatch(text[:min(lookahead, len(text))])
	return match != nil && (match[1] == "" || r.offers(match[1]))
}

// Split returns what a whole reply says ahead of its first call, and its calls. What it says after one is dropped,
// because that was written without the result. A call that cannot be read is returned as Invalid.
func (r TextCallReader) Split(text string) (prose string, calls []TextCall) {
	prose, end := text, 0
	explained := false
	for i, tries := 0, 0; i < len(text) && tries < maxTries && len(r.tools) > 0; i++ {
		if !r.mayBegin(text, i) || !r.begins(text[i:]) {
			continue
		}
		if calls != nil && madeUpResult().MatchString(text[end:i]) {
			return prose, calls
		}
		found, next, isMarked := r.callsAt(text, i, calls != nil)
		tries++
		if found == nil {
			i = max(i, next-1)
			continue
		}
		if calls == nil {
			prose = strings.TrimRightFunc(text[:i], unicode.IsSpace)
		}
		calls = append(calls, found...)
		end = next
		i = next - 1
		rest := strings.TrimSpace(text[end:])
		explained = !isMarked && len(rest) > maxSignOff && !madeUpResult().MatchString(clip.Head(rest, lookahead))
	}
	if explained {
		const invalid = "your answer held this call as text, so it was neither run nor shown; " +
			"call the tool, or answer in words"
		return "", []TextCall{{Name: calls[0].Name, Invalid: invalid}}
	}
	return prose, calls
}

// callsAt returns the calls that begin at text[i], or none if it is text there, and where to look next.
func (r TextCallReader) callsAt(text string, i int, afterCall bool) (calls []TextCall, next int, isMarked bool) {
	head := clip.Head(text[i:], lookahead)
	isMarked = marked().MatchString(head)
	inBlock := strings.Count(text[:i], fence)%2 == 1
	if inBlock && !isMarked { // Part of some code.
		return nil, i, false
	}
	calls, rest, ok := r.read(text[i:], isMarked || strings.HasPrefix(head, fence) && hasMarker().MatchString(head))
	next = len(text) - len(rest)
	line := text[strings.LastIndexByte(text[:i], '\n')+1 : i]
	switch {
	case strings.Count(line, "`")%2 == 1 && !afterCall: // Inline code speaks of a call.
		return nil, next, false
	case !ok && isMarked && (startsLine(text, i) || opensCall().MatchString(head)), !ok && r.namesTool(head):
		const invalid = "you wrote a tool call as text that cannot be read; " +
			"call the tool again, with one JSON object as its arguments"
		calls, next = []TextCall{{Invalid: invalid}}, len(text)
	case !ok:
		return nil, next, false
	}
	if afterCall {
		return calls, next, isMarked
	}
	if (inBlock || !isMarked) && r.askedToSee(calls[0].Name) || r.quotes(text[i:next]) {
		return nil, next, false
	}
	return calls, next, isMarked
}

var (
	hasMarker = lazy.Regexp(marker)
	opensCall = lazy.Regexp(`^[^>\]]*(?:[>\]]\s*(?:[<{\[]|\w+[(\[{<])|=)`)
	namedCall = lazy.Regexp(`^(?:` + fence + `\w*)?[\s\[]*\{\s*["']?(?:name|tool)["']?\s*:\s*["']([\w-]+)["']\s*,` +
		`\s*["']?(?:arguments|args|parameters)`)
)

// namesTool reports the start of a bare call to a tool on offer, however it goes on.
func (r TextCallReader) namesTool(head string) bool {
	match := namedCall().FindStringSubmatch(head)
	return match != nil && r.offers(match[1])
}

// askedToSee reports whether the user's latest message asks for JSON, or about how a tool is called.
func (r TextCallReader) askedToSee(tool string) bool {
	for _, m := range slices.Backward(r.messages) {
		if m.Role != llm.User {
			continue
		}
		asked := m.Text
		if m.Brief != nil { // Vigil's own advice speaks of tools too.
			asked = m.Brief.Request
		}
		aboutACall := aboutCalling().MatchString(asked) || tool != "" && strings.Contains(asked, tool)
		if aboutACall && asksToSee().MatchString(asked) {
			return true
		}
		return slices.ContainsFunc(asksForJSON().FindAllStringSubmatch(asked, -1), func(match []string) bool {
			// JSON in a file's name, or as the target of a conversion, is work for a tool.
			return match[1]+match[2] == "" || !r.offers(tool)
		})
	}
	return false
}

// quotes reports whether a call occurs in what the model was given.
// A model that repeats a page or a file must not thereby run the calls in it.
func (r TextCallReader) quotes(written string) bool {
	if body, fenced := strings.CutPrefix(written, fence); fenced {
		written = strings.TrimLeftFunc(body, unicode.IsLetter)
	}
	written = squeeze(written)
	return slices.ContainsFunc(r.messages, func(m llm.Message) bool {
		return m.Role != llm.Assistant && !m.IsError && len(m.Text) >= len(written) &&
			strings.Contains(squeeze(m.Text), written)
	})
}

func squeeze(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || c == '`' {
			return -1
		}
		return c
	}, text)
}

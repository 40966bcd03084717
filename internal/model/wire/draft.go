package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/literal"
	"github.com/vigil/vigil/pkg/llm"
)

// The limits of one reply, far above what a model's output limit allows.
const (
	MaxReplyBytes = 4 << 20
	maxCalls      = 2000
)

// Draft collects a reply as it streams in.
type Draft struct {
	Answer
	Calls []*DraftCall
	Usage llm.Usage
	// Finished is set when the provider says that the reply is over, and Truncated if its output limit was why.
	Finished, Truncated bool
	// Refused is set when the provider marks the text as a refusal.
	Refused bool

	argBytes int
	attempt  *meter.Attempt
}

// DraftCall is a call as the model wrote it.
type DraftCall struct {
	ID, Name string
	args     strings.Builder
	invalid  string
}

// Args returns the arguments so far.
func (d *DraftCall) Args() string { return d.args.String() }

// AddCall starts a call. The reply has one call for each, in order.
func (d *Draft) AddCall(id, name string) *DraftCall {
	call := &DraftCall{ID: id, Name: name}
	d.Calls = append(d.Calls, call)
	return call
}

// AddArgs adds a piece of a call's arguments.
func (d *Draft) AddArgs(call *DraftCall, piece string) {
	call.args.WriteString(piece)
	d.argBytes += len(piece)
}

// Garbled ends a reply in which the provider found a faulty call. It keeps the call if the provider has passed on
// its text, for the tool to judge, and otherwise adds one that tells the model what was wrong.
func (d *Draft) Garbled(written, why string) {
	d.Finished = true
	_, calls := d.calls.Split(written)
	if len(calls) == 0 || calls[0].Invalid != "" {
		calls = []TextCall{{Invalid: "your tool call was refused, so write it again: " + why}}
	}
	d.addWritten(calls)
}

func (d *Draft) addWritten(calls []TextCall) {
	for _, written := range calls {
		call := d.AddCall("", written.Name)
		call.invalid = written.Invalid
		d.AddArgs(call, string(written.Args))
	}
}

// message returns the whole reply. A call written as text counts only if the provider has parsed none.
func (d *Draft) message(req llm.Request) llm.Message {
	text, reasoning, written := d.finish()
	if len(d.Calls) == 0 {
		d.addWritten(written)
	}
	return llm.Message{Role: llm.Assistant, Text: text, Reasoning: reasoning, Calls: d.cleanCalls(req)}
}

// Overfull reports that the reply is past its limits, so that reading on is pointless.
// An adapter asks after each event.
func (d *Draft) Overfull() bool {
	return d.meter() != nil && !d.Finished || d.size() > MaxReplyBytes || len(d.Calls) > maxCalls
}

func (d *Draft) size() int { return d.text.Len() + d.reasoning.Len() + d.argBytes }

// Attempt has stream fill a draft, and returns it as the reply that llm.Model promises.
// It is where every request to a model is metered.
// On failure it withdraws the text that was shown, and returns an *llm.Error or the cause of ctx.
func (c *Client) Attempt(ctx context.Context, req llm.Request, stream func(*Draft) error) (llm.Reply, error) {
	call := meter.Call{Model: cmp.Or(c.Name, c.Model), Input: req.EstimateTokens(), MaxOutput: c.SentLimit()}
	attempt, err := meter.Begin(ctx, call)
	if err != nil {
		return llm.Reply{}, err
	}
	d := &Draft{Answer: Answer{onDelta: req.OnDelta, calls: TextCallsFor(req)}, attempt: attempt}
	defer func() { attempt.Broke(d.Usage) }() // It does nothing after Done or Refused.
	sent := c.settings()
	send := func() error {
		err := stream(d)
		if errors.Is(err, errStaleConnection) {
			return stream(d)
		}
		return err
	}
	err = send()
	for d.costNothing(err) && c.dropRefused(sent, err) {
		sent = c.settings()
		err = send()
	}
	if d.costNothing(err) {
		attempt.Refused()
	}
	if err := c.verdict(d, err); err != nil {
		d.withdraw()
		return llm.Reply{}, cmp.Or(context.Cause(ctx), err)
	}
	recognised := len(d.Calls) > 0
	message := d.message(req)
	return llm.Reply{
		Message: message, Usage: attempt.Done(d.Usage), Model: cmp.Or(c.Name, c.Model),
		Truncated: d.Truncated, Refused: d.Refused, CallsInText: !recognised && len(message.Calls) > 0,
	}, nil
}

func (c *Client) verdict(d *Draft, err error) error {
	if err := d.meter(); err != nil && !d.Finished {
		return err
	}
	if d.Overfull() || errors.Is(err, bufio.ErrTooLong) {
		return c.tooLong()
	}
	if known, ok := errors.AsType[*llm.Error](err); ok {
		return known
	}
	if err != nil {
		return c.Fail(llm.Unavailable, "unreadable reply: "+err.Error())
	}
	if !d.Finished {
		return c.Fail(llm.Unavailable, "the reply broke off")
	}
	return nil
}

func (d *Draft) cleanCalls(req llm.Request) []llm.Call {
	if len(d.Calls) == 0 {
		return nil
	}
	taken := map[string]bool{"": true}
	for _, m := range req.Messages {
		for _, call := range m.Calls {
			taken[call.ID] = true
		}
	}
	calls := make([]llm.Call, len(d.Calls))
	for i, draft := range d.Calls {
		calls[i] = draft.clean(req.Tools, d.Truncated)
		if taken[calls[i].ID] {
			calls[i].ID = rand.Text()[:idBytes]
		}
		taken[calls[i].ID] = true
	}
	return calls
}

func (d *DraftCall) clean(tools []llm.Tool, truncated bool) llm.Call {
	name, _, _ := strings.Cut(d.Name, "<|") // Servers of gpt-oss may leave a special token after the name.
	name = strings.TrimPrefix(strings.TrimSpace(name), "functions.")
	call := llm.Call{ID: d.ID, Name: name, Args: json.RawMessage("{}"), Invalid: d.invalid}
	args := strings.TrimSpace(strings.ToValidUTF8(d.Args(), "\uFFFD"))
	offered := slices.ContainsFunc(tools, func(t llm.Tool) bool { return t.Name == call.Name })
	if !offered && !IsPlain(call.Name) { // Providers refuse such a name in a history.
		call.Invalid = cmp.Or(call.Invalid, `the call needs the name of a tool, not "`+clip.Line(call.Name, 80)+`"`)
		call.Name = "unnamed"
	}
	switch object := readObject(args); {
	case truncated:
		call.Invalid = "the reply was cut off at the output limit; do it in smaller pieces"
	case call.Invalid != "", args == "" || args == "null": // That is how a tool without parameters is called.
	case object == nil:
		call.Invalid = "the arguments are not a JSON object: " + clip.Line(args, 200)
	default:
		call.Args = object
	}
	return call
}

// readObject returns arguments as a JSON object, also if they were written as Python would or encoded twice, or nil.
func readObject(args string) json.RawMessage {
	_ = json.Unmarshal([]byte(args), &args) // It changes only a JSON string.
	if object, ok := literal.JSON(args); ok && object[0] == '{' {
		return object
	}
	return nil
}

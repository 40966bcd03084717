package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

// A provider may refuse a request for its length, for something in it, or for a reason of its own, and the wording of
// its error does not tell which. So the request is retried with more and more left out. Only when a retry is answered
// is anything stored, and then only what later turns need to get through.

const (
	refusedNote = "[Left out, because the model's provider refused it. Do not fetch it again.]"
	// leastToHalve is a number of tokens. A shorter conversation was not refused for its length.
	leastToHalve = 1000
)

// retry is a request with something left out.
type retry struct {
	req    llm.Request
	window window
	view   view
	// leftOut tells the user what is missing. keep, if set, makes that hold for later requests.
	leftOut string
	keep    func(context.Context) error
}

// afterRefusal retries with reduced requests. It returns the first answer, or else the refusal.
func (k *keeper) afterRefusal(
	ctx context.Context, model llm.Model, req llm.Request, own []llm.Message, refusal *llm.Error,
) (llm.Reply, error) {
	history := k.run.History()
	base := func() retry { return retry{req: req, window: k.window, view: view{slices.Clone(k.view.shown), true}} }
	request := func(r *retry) llm.Request {
		sent, room := r.window.frame(r.req)
		sent.Messages = r.view.fit(history, own, room)
		return sent
	}
	whole := request(new(base()))
	var tried []llm.Request
	reductions := []func(*retry){
		// Try the whole request again, since a refusal may be temporary. Like every retry, it has no signed reasoning.
		func(*retry) {},
		k.shorter(whole, own, 2), k.shorter(whole, own, 4), k.withhold(own, false),
		k.shorter(whole, own, 16), k.withhold(own, true), k.afresh(own), k.bare(own),
	}
	if refusal.Cause != llm.Rejected {
		// It may be an outage. Then the smallest request fails too, or, if the outage is over, the whole one passes.
		probe := base()
		k.afresh(own)(&probe)
		probe.req.OnDelta = nil
		if _, err := model.Generate(ctx, request(&probe)); err != nil {
			return llm.Reply{}, refusal
		}
	}
	for _, reduce := range reductions {
		r := base()
		r.view.unsign()
		reduce(&r)
		sent := request(&r)
		if slices.ContainsFunc(tried, func(t llm.Request) bool {
			return len(t.Tools) == len(sent.Tools) && reflect.DeepEqual(t.Messages, sent.Messages)
		}) {
			continue
		}
		tried = append(tried, sent)
		reply, err := model.Generate(ctx, sent)
		if cause := llm.CauseOf(err); cause == refusal.Cause || cause == llm.Rejected || cause == llm.Overflow {
			continue
		}
		if err != nil {
			return reply, err
		}
		return reply, k.adopt(ctx, r, refusal)
	}
	return llm.Reply{}, refusal
}

// mayBeRefusal reports whether a reduced request may avoid an error. Content filters and chat templates also refuse
// with 403 and 500, so those count once a second turn of the chat has failed.
func (k *keeper) mayBeRefusal(err *llm.Error) bool {
	if err.Status == http.StatusForbidden || err.Status == http.StatusInternalServerError {
		failed := slices.ContainsFunc(k.past.steps[k.past.accepted():], func(s store.Step) bool { return s.Run != "" })
		return failed || err.Cause == llm.Rejected
	}
	return err.Cause == llm.Rejected
}

func (k *keeper) adopt(ctx context.Context, r retry, refusal *llm.Error) error {
	k.window, k.view = r.window, r.view
	if r.leftOut != "" {
		k.run.Footnote(fmt.Sprintf("I left out %s, because model %q refused the request. It said: %s",
			r.leftOut, refusal.Model, clip.Line(refusal.Detail, 160)))
	}
	if err := k.markIfAltered(); err != nil || r.keep == nil {
		return err
	}
	return r.keep(ctx)
}

// shorter treats the refusal as an overflow, and cuts the request to a fraction. The turns that it leaves out are
// summed up afterwards.
func (k *keeper) shorter(whole llm.Request, own []llm.Message, fraction int64) func(*retry) {
	return func(r *retry) {
		if size(whole.Messages) < leastToHalve {
			return
		}
		allowed := max(size(whole.Messages)/fraction, leastToHalve/2)
		r.window.limit = whole.EstimateTokens() - size(whole.Messages) + allowed
		_, room := r.window.frame(r.req)
		r.leftOut, r.keep = "parts of long texts", func(ctx context.Context) error {
			return k.compactIfFull(ctx, r.req, own)
		}
		if old, fullness := k.past.split(room); fullness > compactAt && len(old) > 0 {
			r.leftOut = "the older part of our conversation, which goes on as a summary"
			clear(r.view.shown[k.past.length(0):k.past.length(len(old))])
		}
	}
}

// withhold replaces what no model has accepted yet: the latest results, and what has come since the chat's last answer.
// With all set, it replaces every call's arguments and result too.
func (k *keeper) withhold(own []llm.Message, all bool) func(*retry) {
	return func(r *retry) {
		begin, unaccepted := len(k.run.History()), len(k.past.steps)
		if !slices.ContainsFunc(own, isReply) {
			unaccepted = k.past.accepted()
		}
		var ids []int64
		for i, step := range k.past.steps {
			if i >= unaccepted || all && isToolTraffic(step.Message) {
				ids = append(ids, step.ID)
			}
		}
		r.leftOut = "what a tool returned"
		first := k.past.length(unaccepted)
		// The results that follow the last accepted call have not been accepted themselves.
		for first > 0 && r.view.shown[first-1].Role == llm.ToolResult && unaccepted < len(k.past.steps) {
			first--
		}
		for i, m := range r.view.shown[:begin] {
			if i >= first || all && isToolTraffic(m) {
				r.view.shown[i] = withheld(m)
			}
			if i >= first && m.Role != llm.ToolResult {
				r.leftOut = "the messages since my last answer"
			}
		}
		mine := suspects(own, all)
		for _, i := range mine {
			r.view.shown[begin+i] = withheld(r.view.shown[begin+i])
		}
		r.keep = func(context.Context) error {
			k.refused = append(k.refused, mine...)
			return k.markRefused(ids, all)
		}
	}
}

// markRefused keeps steps of the past, and the run's own suspects, out of later turns' requests.
func (k *keeper) markRefused(ids []int64, all bool) error {
	if !k.run.Props.InChat() {
		return nil
	}
	for i, step := range k.past.steps {
		k.past.steps[i].Details.Refused = step.Details.Refused || slices.Contains(ids, step.ID)
	}
	return k.run.Write(func(tx *store.Tx) error {
		steps, err := tx.Steps(k.run.ID)
		for _, i := range suspects(store.Messages(steps), all) {
			ids = append(ids, steps[i].ID)
		}
		return errors.Join(err, tx.MarkRefused(ids))
	})
}

// afresh leaves out the whole past, as /new does.
func (k *keeper) afresh(own []llm.Message) func(*retry) {
	return func(r *retry) {
		k.withhold(own, true)(r)
		begin, keepWithheld := len(k.run.History()), r.keep
		clear(r.view.shown[:begin])
		r.leftOut = "our earlier conversation, which I can still search"
		r.keep = func(ctx context.Context) error {
			old := append([]store.Step{{Turn: k.past.FirstTurn, ID: k.past.FirstStep - 1}}, k.past.steps...)
			err := errors.Join(keepWithheld(ctx), k.replace(old, ""))
			k.view.shown = slices.Concat(k.run.History(), k.view.shown[begin:])
			return err
		}
	}
}

// bare leaves out the tools, instruction files and history, in case a tool's schema or a file is what was refused. It
// lasts for one answer, in which the model cannot act.
func (k *keeper) bare(own []llm.Message) func(*retry) {
	return func(r *retry) {
		if !k.run.Props.Attended || slices.ContainsFunc(own, isReply) {
			return
		}
		r.req.System = prompt.Role(k.run.Props) + " For this answer you have no tools, notes or earlier messages."
		r.req.Tools = nil
		clear(r.view.shown[:len(k.run.History())])
		r.leftOut = "my tools, my instruction files and our earlier conversation for this answer (look for the " +
			"cause in memory/MEMORY.md, USER.md, AGENTS.md, SOUL.md, a skill or a new MCP server)"
	}
}

// suspects returns the positions of a run's latest results or, with all set, of all its calls and results.
func suspects(own []llm.Message, all bool) (positions []int) {
	for i, m := range slices.Backward(own) {
		if isReply(m) && !all {
			break
		}
		if isToolTraffic(m) {
			positions = append(positions, i)
		}
	}
	return positions
}

func isReply(m llm.Message) bool       { return m.Role == llm.Assistant }
func isToolTraffic(m llm.Message) bool { return m.Role == llm.ToolResult || len(m.Calls) > 0 }

// withheld returns a message without its content.
func withheld(m llm.Message) llm.Message {
	blank := llm.Message{Role: m.Role, Text: refusedNote, CallID: m.CallID}
	for _, call := range m.Calls {
		blank.Text = ""
		blank.Calls = append(blank.Calls, llm.Call{
			ID:   call.ID,
			Name: call.Name,
			Args: json.RawMessage("{}"),
		})
	}
	return blank
}

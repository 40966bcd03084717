package run

import (
	"slices"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

// Conversation gives access to what a run sends to its model. It is for the Feature that keeps the history,
// and for a kind's Work.
type Conversation struct {
	*Handle
	active *active
}

func (a *active) conversation() *Conversation { return &Conversation{Handle: a.handle(), active: a} }

// History is the conversation before the run, with which each of its requests begins.
func (c *Conversation) History() []llm.Message { return c.active.loop.History }

// SetHistory replaces History, from the next request on.
func (c *Conversation) SetHistory(messages []llm.Message) { c.active.loop.History = messages }

// Density is how many tokens the provider counted in the model's latest call, for each that was estimated.
func (c *Conversation) Density() float64 {
	c.active.mu.Lock()
	defer c.active.mu.Unlock()
	return c.active.density
}

// Footnote adds a remark of Vigil's own, in plain text, to the run's answer. It is for model middleware.
func (c *Conversation) Footnote(text string) {
	text = markup.Escape(text)
	if !slices.Contains(c.active.footnotes, text) {
		c.active.footnotes = append(c.active.footnotes, text)
	}
}

const notDoneYet = "Not done yet: this waits for an owner's approval."

// FillWaiting gives the calls of parked turns in a chat's history a result that says so. Nothing of that is stored.
// An open turn whose steps are in the history was parked when that was read, even if it has been allowed since.
// Without a result, the model would take its work for failed, and do it a second time.
func (c *Conversation) FillWaiting(history []store.Step) ([]store.Step, error) {
	turns, err := c.DB.OpenTurns(c.Address)
	for _, turn := range turns {
		for i, step := range slices.Backward(history) {
			if step.Run != turn.ID || step.Message.Role != llm.Assistant {
				continue
			}
			for _, call := range step.Message.Calls { // Ahead of the real results, which win where there are any.
				step.Message = llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: notDoneYet}
				step.Details = store.StepDetails{}
				history = slices.Insert(history, i+1, step)
			}
			break
		}
	}
	return history, err
}

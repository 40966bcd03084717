package agent

import (
	"encoding/json"
	"time"
)

// EventType says what an Event reports.
type EventType string

// The types of event.
const (
	// Created opens a run, and opens it again when it is resumed.
	Created EventType = "agent.created"
	// Done has the final text, or the error, in Text.
	Done      EventType = "agent.done"
	TextDelta EventType = "text.delta"
	// TextReset withdraws the deltas of the current step, because the model is asked again.
	TextReset EventType = "text.reset"
	ToolStart EventType = "tool.start"
	// ToolEnd has the result in Text, and follows the result's commit.
	ToolEnd EventType = "tool.end"
)

// Event is one moment of a run.
type Event struct {
	Type        EventType       `json:"type"`
	Time        time.Time       `json:"time"`
	ExecutionID string          `json:"execution_id"`
	ParentID    string          `json:"parent_execution_id,omitempty"`
	Agent       string          `json:"agent"`
	Text        string          `json:"text,omitempty"`
	IsError     bool            `json:"is_error,omitempty"`
	Tool        string          `json:"tool,omitempty"`
	CallID      string          `json:"call_id,omitempty"`
	Args        json.RawMessage `json:"args,omitempty"`
	Details     map[string]any  `json:"details,omitempty"`
}

func (r *Run) emit(e Event) {
	if r.OnEvent == nil {
		return
	}
	e.Time = time.Now()
	e.ExecutionID = r.ID
	e.ParentID = r.ParentID
	e.Agent = r.Agent.Name
	r.OnEvent(e)
}

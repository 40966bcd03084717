package control

import "github.com/vigil/vigil/pkg/chat"

// The commands through which a script reaches a chat. Each takes a Message as JSON.
const (
	// NotifyCommand sends the text as it is.
	NotifyCommand = "notify"
	// AskCommand starts a run that reports to the chat, and answers with the run's id.
	AskCommand = "askto"
)

// ReportHereCommand makes the terminal the chat that gets the reports while no platform has an owner.
const ReportHereCommand = "reporthere"

// Message is a script's text for a chat.
type Message struct {
	// To is zero for wherever the heartbeat reports.
	To chat.Address `json:"to,omitzero"`
	// Name is that of a person who is let in, in place of To.
	Name string `json:"name,omitempty"`
	Text string `json:"text"`
}

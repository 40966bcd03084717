package llm

import "strings"

// Brief holds the parts from which the Text of a user's message was put together, so that nothing has to cut
// that text up again. It is not sent to a model. Its JSON form is stored, and so is stable.
type Brief struct {
	// Request is what was asked, without the advice, remarks and time that the host has added.
	Request string `json:"request,omitempty"`
	// Tasks are the parts of a scheduled Request that are to be carried out, as their author wrote them.
	Tasks []Task `json:"tasks,omitempty"`
	// Notes are the other parts of such a Request. They hold for every task.
	Notes string `json:"notes,omitempty"`
	// Remarks are what the host tells the model beside the request, such as what earlier runs reported.
	Remarks string `json:"remarks,omitempty"`
	// Now is the local time of the message, as the model is told it.
	Now string `json:"now,omitempty"`
}

// Task is a piece of work in a Brief.
type Task struct {
	// Heading is the one that the task stands under, if any.
	Heading string `json:"heading,omitempty"`
	Text    string `json:"text"`
}

// Map returns a copy of b in which f has rewritten each part but the time.
func (b Brief) Map(f func(string) string) Brief {
	mapped := Brief{Request: f(b.Request), Notes: f(b.Notes), Remarks: f(b.Remarks), Now: b.Now}
	for _, task := range b.Tasks {
		mapped.Tasks = append(mapped.Tasks, Task{Heading: f(task.Heading), Text: f(task.Text)})
	}
	return mapped
}

// AddRemark appends a paragraph of the host's to the message, and to its Brief if it has one.
func (m *Message) AddRemark(remark string) {
	m.Text += "\n\n" + remark
	if m.Brief != nil {
		brief := *m.Brief // Copies of the message share the old one.
		brief.Remarks = strings.TrimSpace(brief.Remarks + "\n\n" + remark)
		m.Brief = &brief
	}
}

package endpoint

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/vigil/vigil/pkg/llm"
)

const (
	// keepAliveGap is well below the minute after which proxies give up on a silent stream.
	keepAliveGap = 10 * time.Second
	writeTimeout = 30 * time.Second
)

// completion is a whole answer, or one chunk of a stream.
type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

type choice struct {
	Index        int     `json:"index"`
	Message      *words  `json:"message,omitempty"`
	Delta        *words  `json:"delta,omitempty"`
	FinishReason *string `json:"finish_reason"`
}

type words struct {
	Role    string `json:"role,omitempty"`
	Content string `json:"content"`
}

type usage struct {
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
}

type errorBody struct {
	Error *apiError `json:"error"`
}

// response writes an answer, as a stream or else whole at its end. After a write has failed it writes no more.
type response struct {
	w                    http.ResponseWriter
	head                 completion
	stream, usageIsAsked bool
	// begun is set once a stream has its status, so that an error has to be an event.
	begun bool
	// text is the answer so far.
	text strings.Builder
	err  error
}

func (r *response) answers(req *request) {
	r.head = completion{ID: "chatcmpl-" + rand.Text(), Created: time.Now().Unix(), Model: req.Model}
	r.stream, r.usageIsAsked = req.streams(), req.StreamOptions.IncludeUsage
}

func (r *response) write(text string) {
	if r.err != nil {
		return
	}
	control := http.NewResponseController(r.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // A connection that is closed fails the write too.
	_, err := r.w.Write([]byte(text))
	r.err = cmp.Or(err, control.Flush())
	_ = control.SetWriteDeadline(time.Time{})
}

func encode(value any) string {
	data, _ := json.Marshal(value) // Every type here can be encoded.
	return string(data)
}

func (r *response) json(status int, value any) error {
	r.w.Header().Set("Content-Type", "application/json")
	r.w.WriteHeader(status)
	r.write(encode(value))
	return r.err
}

func (r *response) event(data string) { r.write("data: " + data + "\n\n") }

func (r *response) chunk(used *usage, choices ...choice) {
	chunk := r.head
	chunk.Object = "chat.completion.chunk"
	chunk.Choices, chunk.Usage = append([]choice{}, choices...), used
	r.event(encode(chunk))
}

// begin opens a stream, and does nothing for a whole answer.
func (r *response) begin() {
	if !r.stream {
		return
	}
	r.begun = true
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("Cache-Control", "no-cache")
	r.w.Header().Set("X-Accel-Buffering", "no") // Or nginx would hold the stream back.
	r.chunk(nil, choice{Delta: &words{Role: "assistant"}})
}

func (r *response) keepAlive() {
	if r.begun {
		r.write(": keep-alive\n\n")
	}
}

// add continues the answer.
func (r *response) add(text string) {
	r.text.WriteString(text)
	if r.begun && text != "" {
		r.chunk(nil, choice{Delta: &words{Content: text}})
	}
}

// paragraph continues the answer after an empty line.
func (r *response) paragraph(text string) {
	if text != "" && r.text.Len() > 0 {
		text = "\n\n" + text
	}
	r.add(text)
}

// finish returns nil once all of the answer has been written.
func (r *response) finish(used llm.Usage) error {
	tokens := &usage{used.Total() - used.Output, used.Output, used.Total()}
	if !r.stream {
		whole := r.head
		whole.Object, whole.Usage = "chat.completion", tokens
		whole.Choices = []choice{{Message: &words{"assistant", r.text.String()}, FinishReason: new("stop")}}
		return r.json(http.StatusOK, whole)
	}
	r.chunk(nil, choice{Delta: &words{}, FinishReason: new("stop")})
	if r.usageIsAsked {
		r.chunk(tokens)
	}
	r.event("[DONE]")
	return r.err
}

// fail ends the response with an error. Whether that was written is then in r.err.
func (r *response) fail(e *apiError) {
	if r.begun {
		r.event(encode(errorBody{e}))
		r.event("[DONE]")
		return
	}
	if e.Code == runFailed { // Vigil has retried already, and the run may have had effects.
		r.w.Header().Set("X-Should-Retry", "false")
	}
	_ = r.json(e.status, errorBody{e})
}

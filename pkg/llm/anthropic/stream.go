package anthropic

import (
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

type event struct {
	Type    string
	Index   int
	Block   block `json:"content_block"`
	Message struct{ Usage usage }
	Usage   usage
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
}

type usage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// growing is a block whose deltas are still arriving.
type growing struct {
	block
	text, signature strings.Builder
	call            *wire.DraftCall
}

type stream struct {
	client *wire.Client
	draft  *wire.Draft
	blocks []*growing
}

func (s *stream) read(e event) error {
	switch e.Type {
	case "message_start":
		s.count(e.Message.Usage)
	case "content_block_start":
		s.start(e.Block)
	case "content_block_delta":
		if e.Index < 0 || e.Index >= len(s.blocks) {
			return fmt.Errorf("a piece of block %d came before its start", e.Index)
		}
		s.grow(s.blocks[e.Index], e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON, e.Delta.Signature)
	case "message_delta":
		s.count(e.Usage)
		switch e.Delta.StopReason {
		case "max_tokens", "model_context_window_exceeded":
			s.draft.Truncated = true
		case "refusal":
			return s.client.Fail(llm.Rejected, "it declined to answer")
		}
	case "message_stop":
		s.draft.Finished = true
	}
	return nil
}

// count takes running totals, of which an event may leave some out.
func (s *stream) count(u usage) {
	have := &s.draft.Usage
	have.Input, have.Output = max(have.Input, u.Input), max(have.Output, u.Output)
	have.CacheRead, have.CacheWrite = max(have.CacheRead, u.CacheRead), max(have.CacheWrite, u.CacheWrite)
}

func (s *stream) start(b block) {
	g := &growing{block: b}
	s.blocks = append(s.blocks, g)
	if b.Type == "tool_use" {
		g.call = s.draft.AddCall(b.ID, b.Name)
	}
	if b.Thinking != nil {
		b.Text = *b.Thinking
	}
	s.grow(g, b.Text, b.Signature)
}

func (s *stream) grow(g *growing, piece, signature string) {
	switch g.Type {
	case "tool_use":
		s.draft.AddArgs(g.call, piece)
	case "text":
		s.draft.Say(piece)
		g.text.WriteString(piece)
	case "thinking":
		s.draft.Think(piece)
		g.text.WriteString(piece)
		g.signature.WriteString(signature)
	}
}

// replayable returns the blocks in their order, or none if there is no signed thinking among them.
func (s *stream) replayable() []block {
	var kept []block
	signed := false
	for _, g := range s.blocks {
		text := g.text.String()
		switch {
		case g.Type == "thinking" && g.signature.Len() > 0:
			kept = append(kept, block{Type: g.Type, Thinking: &text, Signature: g.signature.String()})
			signed = true
		case g.Type == "redacted_thinking":
			kept = append(kept, block{Type: g.Type, Data: g.Data})
			signed = true
		case g.Type == "text" && !isBlank(text):
			kept = append(kept, block{Type: g.Type, Text: text})
		case g.Type == "tool_use":
			kept = append(kept, block{Type: g.Type}) // The rest is in the message's calls.
		}
	}
	if !signed {
		return nil
	}
	return kept
}

// isBlank reports text that Anthropic refuses as a block.
func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

package model

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/pkg/llm"
)

func TestAResultsImageFollowsTheStepsLastResult(t *testing.T) {
	req := llm.Request{
		Messages: []llm.Message{
			{Role: llm.ToolResult, Images: []llm.Image{{MIME: "image/png"}}}, {Role: llm.ToolResult},
		},
	}
	sent := func(vision bool) (messages []llm.Message) {
		_, _ = withImages(llm.ModelFunc(func(_ context.Context, req llm.Request) (llm.Reply, error) {
			messages = slices.Clone(req.Messages)
			return llm.Reply{}, nil
		}), vision).Generate(t.Context(), req)
		return messages
	}
	if m := sent(true); len(m) != 3 || m[0].Images != nil || m[2].Role != llm.User || len(m[2].Images) != 1 {
		t.Errorf("with vision: %+v", m)
	}
	if m := sent(false); len(m) != 2 || m[0].Images != nil || !strings.Contains(m[0].Text, "cannot see") {
		t.Errorf("without: %+v", m)
	}
}

func TestNoteOfAnImageReachesTheBrief(t *testing.T) {
	m := llm.Message{Role: llm.User, Text: "Look", Images: []llm.Image{{}}, Brief: &llm.Brief{Request: "Look"}}
	if got := withoutImages(m); got.Text != "Look"+imageNote || got.Brief.Request != got.Text {
		t.Errorf("text %q, brief %+v", got.Text, got.Brief)
	}
	if m.Brief.Request != "Look" {
		t.Errorf("the caller's brief became %+v", m.Brief)
	}
}

package model

import (
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/llm"
)

const (
	imageNote        = "\n[An image was attached, which you cannot see.]"
	resultImagesNote = "[The images that those calls returned. This is not from the user.]"
)

// withImages puts a note in place of each image for a model that cannot see. It does the same
// after a rejection, so that neither a wrong setting nor one bad picture spoils a conversation.
func withImages(model llm.Model, vision bool) llm.Model { return &imageFilter{model, vision} }

type imageFilter struct {
	model  llm.Model
	vision bool
}

func (f *imageFilter) Generate(ctx context.Context, req llm.Request) (reply llm.Reply, err error) {
	for _, req.Messages = range f.versions(req.Messages) {
		if reply, err = f.model.Generate(ctx, req); llm.CauseOf(err) != llm.Rejected {
			break
		}
	}
	return reply, err
}

// versions returns the forms in which a conversation is offered, until one is not rejected.
func (f *imageFilter) versions(given []llm.Message) [][]llm.Message {
	switch {
	case !slices.ContainsFunc(given, func(m llm.Message) bool { return len(m.Images) > 0 }):
		return [][]llm.Message{given}
	case f.vision:
		return [][]llm.Message{imagesAfterResults(given), notesForImages(given)}
	}
	return [][]llm.Message{notesForImages(given)}
}

func notesForImages(messages []llm.Message) []llm.Message {
	messages = slices.Clone(messages)
	for i, m := range messages {
		if len(m.Images) > 0 {
			messages[i] = withoutImages(m)
		}
	}
	return messages
}

// withoutImages puts a note in place of each of a message's images.
func withoutImages(m llm.Message) llm.Message {
	notes := strings.Repeat(imageNote, len(m.Images))
	m.Text += notes
	m.Images = nil
	if m.Brief == nil {
		return m
	}
	// A guided model reads the brief, so the notes go at its end too.
	brief := *m.Brief
	if brief.Remarks != "" {
		brief.Remarks += notes
	} else {
		brief.Request += notes
	}
	m.Brief = &brief
	return m
}

// imagesAfterResults moves the images of a step's results into a user's message that follows them,
// which is the one place where every provider takes images.
func imagesAfterResults(messages []llm.Message) (moved []llm.Message) {
	var images []llm.Image
	for i, m := range messages {
		if m.Role == llm.ToolResult {
			images = append(images, m.Images...)
			m.Images = nil
		}
		moved = append(moved, m)
		if len(images) > 0 && (i+1 == len(messages) || messages[i+1].Role != llm.ToolResult) {
			moved = append(moved, llm.Message{Role: llm.User, Text: resultImagesNote, Images: images})
			images = nil
		}
	}
	return moved
}

package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

// rendering is a server's result on its way to a model.
type rendering struct {
	parts   []string
	images  []llm.Image
	partial bool
}

// render returns the whole of a result, and names whatever it has to leave out.
func render(ctx context.Context, result *sdk.CallToolResult) agent.Result {
	var r rendering
	for _, content := range result.Content {
		r.parts = append(r.parts, r.read(ctx, content))
	}
	if result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent) // It was decoded from JSON.
		if !slices.ContainsFunc(r.parts, func(text string) bool { return repeats(data, text) }) {
			r.parts = append(r.parts, string(data))
		}
	}
	text := cmp.Or(strings.Join(r.parts, "\n"), "[no output]")
	return agent.Result{Text: text, Images: r.images, IsError: result.IsError, Partial: r.partial}
}

// leaveOut returns the note that stands in for some content.
func (r *rendering) leaveOut(note string) string {
	r.partial = true
	return "[" + note + "]"
}

// repeats reports whether structured content says no more than a text. The protocol asks servers to send both,
// and its Python SDK wraps what is no object in {"result": …}.
func repeats(structured []byte, text string) bool {
	var whole any
	_ = json.Unmarshal(structured, &whole)
	said := any(text)
	_ = json.Unmarshal([]byte(text), &said) // What is not JSON stays a string.
	return reflect.DeepEqual(whole, said) || reflect.DeepEqual(whole, map[string]any{"result": said}) ||
		reflect.DeepEqual(whole, map[string]any{"result": text})
}

func (r *rendering) read(ctx context.Context, content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ResourceLink:
		return c.Name + ": " + c.URI
	case *sdk.EmbeddedResource:
		return r.readResource(ctx, cmp.Or(c.Resource, &sdk.ResourceContents{}))
	case *sdk.ImageContent:
		return r.addImage(ctx, c.Data)
	}
	return r.leaveOut("a sound is left out")
}

func (r *rendering) readResource(ctx context.Context, resource *sdk.ResourceContents) string {
	switch data := resource.Blob; {
	case resource.Text != "" || len(data) == 0:
		return resource.Text
	case document.Is(data):
		text, err := document.Text(ctx, data)
		if err != nil {
			return r.leaveOut(resource.URI + " is left out: " + err.Error())
		}
		r.partial = r.partial || document.HasGaps(text)
		return resource.URI + ":\n" + text
	case tool.IsImage(data):
		return r.addImage(ctx, data)
	case utf8.Valid(data) && !slices.Contains(data, 0):
		return string(data)
	}
	return r.leaveOut(resource.URI + " is left out: it is no document, picture or text in UTF-8")
}

func (r *rendering) addImage(ctx context.Context, data []byte) string {
	image, err := tool.Image(ctx, data)
	switch {
	case err != nil:
		return r.leaveOut("an image is left out: " + err.Error())
	case len(r.images) == maxImages:
		return r.leaveOut("a further image is left out")
	}
	r.images = append(r.images, image)
	return "[an image]"
}

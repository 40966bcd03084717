package mcp

import (
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/internal/testkit/pdftest"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

func TestAResultThatLeavesSomethingOutIsPartial(t *testing.T) {
	for content, want := range map[sdk.Content]bool{
		&sdk.TextContent{Text: "ok"}:            false,
		&sdk.AudioContent{}:                     true,
		&sdk.ImageContent{Data: []byte("none")}: true,
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{Blob: []byte{0, 0xff}}}: true,
	} {
		if got := render(t.Context(), &sdk.CallToolResult{Content: []sdk.Content{content}}); got.Partial != want {
			t.Errorf("%q: Partial is %v", got.Text, got.Partial)
		}
	}
}

func TestAnEmbeddedFileIsRead(t *testing.T) {
	document.KeepCodeIn(pdftest.CodeFolder())
	for want, blob := range map[string][]byte{
		"Paid in 40.00": pdftest.Saying("Paid in 40.00"), "tea,jam": []byte("tea,jam"), "is left out": {0, 0xff},
	} {
		embedded := &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "notes://s", Blob: blob}}
		got := render(t.Context(), &sdk.CallToolResult{Content: []sdk.Content{embedded}}).Text
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALongResultIsReadToItsEnd(t *testing.T) {
	long := `{"a":"` + strings.Repeat("é", tool.MaxOutput) + `"}`
	r := ready(t, overHTTP(t, newServer("echo")))
	note := regexp.MustCompile(`\n\[Page .* read_on with (.*)\.\]$`)
	var whole string
	for page, err := r.call(t, "echo", long); ; {
		if err != nil || len(page) > tool.MaxOutput {
			t.Fatalf("got %d bytes, %v", len(page), err)
		}
		whole += note.ReplaceAllString(page, "")
		next := note.FindStringSubmatch(page)
		if next == nil {
			break
		}
		var result agent.Result
		result, err = r.results.tool().Run(t.Context(), []byte(next[1]))
		page = result.Text
	}
	if whole != long {
		t.Errorf("read %d of %d bytes", len(whole), len(long))
	}
	oldest := r.results.kept[0].id
	r.results.firstPage(strings.Repeat("x", maxKeptBytes))
	_, err := r.results.readOn(t.Context(), readOnArgs{oldest, 2})
	wantError(t, err, "any more")
}

package files

import (
	"io"
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/llm"
)

// glimpseSize is how many bytes identify the start or the end of a file.
const glimpseSize = 32

// glimpsed reports whether a result has shown the start or the end of a file, and none all of it. That is what a
// command such as cat or head does, which leaves no view.
func (c *conversation) glimpsed(file io.ReaderAt, size int64) bool {
	sent := c.sent.Load()
	if sent == nil || size <= glimpseSize {
		return false
	}
	isShown := func(offset, length int64) bool {
		data, err := io.ReadAll(io.NewSectionReader(file, offset, length))
		text := strings.TrimSpace(strings.ToValidUTF8(string(data), ""))
		return err == nil && text != "" && slices.ContainsFunc(*sent, func(m llm.Message) bool {
			return m.Role == llm.ToolResult && strings.Contains(m.Text, text)
		})
	}
	return (isShown(0, glimpseSize) || isShown(size-glimpseSize, glimpseSize)) && (size > maxEdit || !isShown(0, size))
}

package memory

import (
	"fmt"
	"path"
	"strings"

	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

// maxUnfoldedNote is how much of a note its reference returns, in bytes.
const maxUnfoldedNote = 16 << 10

// hides reports whether a search shows stubs for outside content.
func hides(h *run.Handle) bool { return h.Folds() && h.ExposedBy() == "" }

func matchStub(reference string) string {
	return fmt.Sprintf("[A match that holds outside text. If you need it, call recall with the query %q.]", reference)
}

func messageStub(u store.Utterance) string { return matchStub(run.Reference(u.Step)) }

func noteStub(l line) string { return matchStub("#"+l.path) + "\n" }

// unfold returns what a stub stands for, if the query is a stub's reference.
func unfold(h *run.Handle, query string) (text string, found bool, err error) {
	name, isReference := strings.CutPrefix(query, "#")
	if isReference && strings.HasPrefix(path.Clean(name), folder.Name+"/") {
		data, err := h.Files.ReadFile(name, maxFile)
		return clip.Short(string(data), maxUnfoldedNote), true, err
	}
	return h.Unfold(query)
}

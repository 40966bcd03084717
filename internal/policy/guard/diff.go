package guard

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/diff"
)

// maxCompared bounds the memory of a comparison. Past it, the new version is shown whole.
const maxCompared = 1 << 20

// render returns size bytes of a proposal's diff from an offset, and whether more follows.
// It stops computing the diff once it has those bytes.
func render(
	content func(hash string) ([]byte, error), mask func(string) string, p proposal, offset, size int,
) (part string, more bool, err error) {
	var out strings.Builder
	end := offset + size
	for _, c := range p.Changes {
		if out.Len() > end {
			break
		}
		switch {
		// Only its text differs.
		case c.From.Exists && c.To.Exists && c.From.Mode == c.To.Mode && c.From.Link == c.To.Link:
			fmt.Fprintf(&out, "%s:\n", markup.Visible(c.Path))
			// Its mode is nothing to remark on.
		case !c.From.Exists && c.To.Exists && c.To.Link == "" && c.To.Mode&^0o644 == 0:
			fmt.Fprintf(&out, "%s (new):\n", markup.Visible(c.Path))
		default:
			fmt.Fprintf(&out, "%s: %s → %s\n", markup.Visible(c.Path), state(c.From), state(c.To))
		}
		from, fromErr := content(c.From.Hash)
		to, toErr := content(c.To.Hash)
		if err := errors.Join(fromErr, toErr); err != nil {
			return "", false, err
		}
		lines, prefix := string(to), "+"
		if len(from)+len(to) <= maxCompared {
			lines, prefix = diff.Hunks(from, to), ""
		} else {
			out.WriteString("Too large to compare. The new version, whole:\n")
		}
		for line := range strings.Lines(mask(lines)) { // Masked first, since a cut could halve a secret.
			if out.Len() > end {
				break
			}
			line = clip.Head(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), end+2*utf8.UTFMax)
			out.WriteString(prefix + markup.Visible(line) + "\n")
		}
	}
	text := out.String()
	return clip.Head(text, end)[len(clip.Head(text, offset)):], len(text) > end, nil
}

func state(s store.FileState) string {
	switch {
	case !s.Exists:
		return "nothing"
	case s.Link != "":
		return "link to " + markup.Visible(s.Link)
	case s.Mode.IsDir():
		return fmt.Sprintf("folder (%03o)", s.Mode.Perm())
	}
	return fmt.Sprintf("file (%03o, %d bytes)", s.Mode.Perm(), s.Size)
}

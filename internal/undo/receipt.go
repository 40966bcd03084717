package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/model/guided"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const maxReceipt = 20

// receipts lets a guided model end its answer with what the ledger has of its run.
func (u *Undoer) receipts(run *run.Builder) {
	changes := func() ([]string, error) { return u.receipt(run.Handle) }
	run.BeforeRequest(func(ctx context.Context, _ llm.Request) context.Context {
		return guided.WithChanges(ctx, changes)
	})
}

// receipt has a line for each thing that a run and its descendants have changed.
func (u *Undoer) receipt(run *run.Handle) (lines []string, err error) {
	changes, err := run.DB.ChangesUnder(run.ID)
	seen := map[string]bool{}
	relative := strings.NewReplacer(" "+disk.RealPath(run.As.Grant.Workspace)+"/", " ")
	slices.Reverse(changes)
	for _, c := range u.brief(changes) {
		line := "✅ " + u.describe(c)
		if receipt := u.Ledger.kindOf(c).Receipt; receipt != nil {
			line = markup.Visible(clip.Line(u.Secrets.Mask(relative.Replace(receipt(c))), maxDescription))
		}
		if !seen[line] {
			seen[line] = true
			lines = append(lines, line)
		}
	}
	if more := len(lines) - maxReceipt; more > 0 {
		lines = append(lines[:maxReceipt], fmt.Sprintf("… +%d (/trace %s)", more, run.Root))
	}
	return lines, err
}

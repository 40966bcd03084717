package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/runs"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/words"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// Of a longer query, the rest is ignored.
	maxQuery = 1000
	maxTerms = 16
	// maxHits is for notes and for messages, each.
	maxHits      = 8
	excerptBytes = 400
)

type recallArgs struct {
	Query string `json:"query"`
}

func recallTool(run *runs.Active) agent.Tool {
	tool := agent.NewTool("recall", "Search your notes and this chat's past by keywords.", func(ctx context.Context, args recallArgs) (agent.Result, error) {
		text, err := recall(ctx, run, args.Query)
		return agent.Text(strings.ToValidUTF8(text, "?")), err
	})
	tool.Repeatable, tool.Forms = true, recallForms
	return tool
}

func recall(ctx context.Context, run *runs.Active, query string) (string, error) {
	terms := words.Query(clip.Head(query, maxQuery))
	if len(terms) == 0 {
		return "", errors.New("the query has no words")
	}
	terms = terms[:min(len(terms), maxTerms)]
	steps, err := run.DB.Search(run.Run, terms, maxHits)
	if err != nil {
		return "", err
	}
	notes := searchNotes(ctx, run, terms)

	var out []string
	run.Expose(store.ExposureOf(steps))
	for _, hit := range notes.best() {
		if err := run.ExposeByFile(hit.path); err != nil {
			return "", err
		}
		out = append(out, fmt.Sprintf("%s:%d: %s", hit.path, hit.line, excerpt(hit.text, terms)))
	}
	for _, step := range steps {
		at := step.At.In(run.Setup.Config.Location()).Format("2006-01-02 15:04")
		out = append(out, fmt.Sprintf("%s %s: %s", at, speaker(step), excerpt(step.Said(), terms)))
	}
	if len(out) == 0 {
		out = append(out, "Nothing found. Try other words.")
	}
	if len(notes.skipped) > 0 {
		out = append(out, "Too large to search: "+clip.Line(strings.Join(notes.skipped, ", "), excerptBytes))
	}
	return strings.Join(out, "\n"), ctx.Err()
}

// speaker is who said a step. What a call delivered, the assistant did.
func speaker(step store.Step) llm.Role {
	if step.Message.Role == llm.User {
		return llm.User
	}
	return llm.Assistant
}

// excerpt returns the passage around the term that the text has least often, which tells the most.
func excerpt(text string, terms []string) string {
	first, counts := make([]int, len(terms)), make([]int, len(terms))
	if len(text) > excerptBytes {
		for at, term := range words.Terms(text) {
			if i := slices.Index(terms, term); i >= 0 {
				if counts[i]++; counts[i] == 1 {
					first[i] = at
				}
			}
		}
	}
	best := 0
	for i, count := range counts {
		if count > 0 && (counts[best] == 0 || count < counts[best]) {
			best = i
		}
	}
	if start := min(first[best]-excerptBytes/3, len(text)-excerptBytes); start > 0 {
		return "…" + clip.Line(clip.Tail(text, len(text)-start), excerptBytes)
	}
	return clip.Line(text, excerptBytes)
}

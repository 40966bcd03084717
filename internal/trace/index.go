package trace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// indexDelay lets traces that end together share a write, and keeps that write out of the way of their answers.
	indexDelay      = time.Second
	indexedPerWrite = 32
	// maxIndexedText bounds what can be found of one message or argument, and maxIndexedTrace of all those of a trace.
	maxIndexedText  = 4 << 10
	maxIndexedTrace = 128 << 10
)

// keepIndexing makes traces searchable soon after they end. No run waits for it, and its queue is in the store.
func (k *Keeper) keepIndexing(ctx context.Context) {
	for routine.Sleep(ctx, indexDelay) {
		ended := k.ended.Next()
		if err := k.Index(ctx); err != nil && ctx.Err() == nil {
			k.Log.Warn("traces could not be indexed", zap.Error(err))
		}
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

// Index makes every trace that has ended searchable, the newest first.
func (k *Keeper) Index(ctx context.Context) error {
	for {
		roots, err := k.Store.UnindexedRoots(indexedPerWrite)
		if err != nil || len(roots) == 0 {
			return err
		}
		var entries []store.TraceEntry
		for _, root := range roots {
			entry, err := indexEntry(k.Store.Reader, root)
			if errors.Is(err, store.ErrNotFound) { // Pruned meanwhile.
				continue
			}
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
		err = k.Store.Write(func(tx *store.Tx) (err error) {
			for _, entry := range entries {
				err = errors.Join(err, tx.IndexTrace(entry))
			}
			return err
		})
		if err != nil || len(roots) < indexedPerWrite || !routine.Sleep(ctx, betweenWrites) {
			return err
		}
	}
}

// indexEntry reads what a trace is found by: each run's id, label, request and result, and its calls and arguments.
// What tools returned is left out, or every trace that opened a page would be found by that page's words.
func indexEntry(db *store.Reader, root store.Run) (store.TraceEntry, error) {
	sums, sumErr := db.TreeSums(root.ID)
	tree, treeErr := db.TreeHead(root.ID, maxRuns)
	if err := errors.Join(sumErr, treeErr); err != nil {
		return store.TraceEntry{}, err
	}
	var texts []string
	agents, room := map[string]bool{}, maxIndexedTrace
	add := func(text string) {
		text = clip.Head(text, min(maxIndexedText, room))
		texts = append(texts, text)
		room -= len(text)
	}
	for _, run := range tree {
		agents[run.Agent] = true
		texts = append(texts, run.ID, run.Label)
		add(run.Result)
		if room < maxIndexedText {
			continue
		}
		steps, err := db.Outlines(run.ID, maxSteps, maxIndexedText)
		if err != nil {
			return store.TraceEntry{}, err
		}
		for _, step := range steps {
			if step.Message.Role == llm.User {
				add(cmp.Or(step.Details.Said, step.Message.Text))
			}
			for _, call := range step.Message.Calls {
				var args any
				_ = json.Unmarshal(call.Args, &args) // A call with broken arguments is found by its name.
				add(call.Name)
				eachText(args, add)
			}
		}
	}
	return store.NewTraceEntry(root, sums, slices.Collect(maps.Keys(agents)), texts), nil
}

// eachText visits the strings in decoded JSON.
func eachText(value any, visit func(string)) {
	switch value := value.(type) {
	case string:
		visit(value)
	case []any:
		for _, item := range value {
			eachText(item, visit)
		}
	case map[string]any:
		for _, item := range value {
			eachText(item, visit)
		}
	}
}

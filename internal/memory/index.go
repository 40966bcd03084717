package memory

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// indexOrigin names the indexing in usage and in faults.
	indexOrigin = "embeddings"
	// batchSize is the most passages in a request, which is a limit of some servers.
	batchSize = 32
	// maxBatches is how many batches of messages, and how many of notes, one pass sends, so that neither keeps the
	// other waiting.
	maxBatches = 16
	// maxIndexedLines is how many lines of an agent's notes are searched by meaning.
	maxIndexedLines = 50_000
	// budgetShare keeps a long history from using up the day's budget, which heartbeats and jobs need.
	budgetShare = 0.25
)

// item is a step or a line that has no vectors yet.
type item struct {
	key  int64
	text string
}

// index makes one pass at what has no vectors yet, and reports whether some may be left.
func (k *Keeper) index(ctx context.Context) (more bool, err error) {
	setup := k.Engine.Setup()
	cfg := setup.Config
	if cfg.Embeddings.Model == "" {
		return false, nil
	}
	stored, err := k.Store.VectorModel()
	if err == nil && stored != "" && !strings.HasPrefix(stored, modelPrefix(cfg.Embeddings)) {
		err = k.Store.Write(func(tx *store.Tx) error { return tx.UseVectorModel("") })
	}
	if err != nil {
		return false, err
	}
	ctx = k.Engine.Metered(ctx, indexOrigin)
	for range maxBatches {
		steps, err := k.Store.WithoutVectors(batchSize)
		if err != nil {
			return false, err
		}
		if len(steps) == 0 {
			break
		}
		items := make([]item, len(steps))
		for i, step := range steps {
			items[i] = item{step.ID, cmp.Or(step.Said(), "…")}
		}
		if _, err := k.indexBatch(ctx, cfg, items, (*store.Tx).AddStepVectors); err != nil {
			return false, err
		}
		more = true
	}
	lines, err := k.linesWithoutVectors(ctx, setup)
	for n := 0; err == nil && len(lines) > 0 && n < maxBatches; n++ {
		lines, err = k.indexBatch(ctx, cfg, lines, (*store.Tx).AddLineVectors)
		more = true
	}
	return more, err
}

// linesWithoutVectors reads each agent's notes under its grant, and removes the vectors of lines that are gone.
func (k *Keeper) linesWithoutVectors(ctx context.Context, setup *run.Setup) (items []item, _ error) {
	hashes, err := k.Store.LinesWithVectors()
	if err != nil {
		return nil, err
	}
	present := map[int64]bool{}
	for _, hash := range hashes {
		present[hash] = false
	}
	for _, agent := range setup.Config.Agents.Entries {
		grant, count := setup.Config.Grant(agent), 0
		if !grant.Tools.Has("recall") {
			continue
		}
		eachLine(ctx, setup.Sandbox.Files(grant), grant, func(l line) {
			count++
			if count > maxIndexedLines {
				return
			}
			hash := hashOf(l.text)
			if _, known := present[hash]; !known {
				items = append(items, item{hash, l.text})
			}
			present[hash] = true
		})
	}
	maps.DeleteFunc(present, func(_ int64, present bool) bool { return present })
	if len(present) == 0 || ctx.Err() != nil {
		return items, ctx.Err()
	}
	return items, k.Store.Write(func(tx *store.Tx) error {
		return tx.RemoveLineVectors(slices.Collect(maps.Keys(present)))
	})
}

// indexBatch stores the vectors of as many of the first items as fit one request, and returns the rest.
func (k *Keeper) indexBatch(
	ctx context.Context, cfg *config.Config, items []item, add func(*store.Tx, store.Vectors) error,
) (rest []item, _ error) {
	if err := k.withinShare(cfg); err != nil {
		return nil, err
	}
	var texts []string
	var counts []int
	for _, item := range items {
		// Secrets are masked first, since a cut could split one.
		masked := strings.ToValidUTF8(k.Secrets.Mask(item.text), "?")
		parts := passages(masked)
		if len(texts)+len(parts) > batchSize {
			break
		}
		texts = append(texts, parts...)
		counts = append(counts, len(parts))
	}
	values, err := embedAll(ctx, cfg.Embeddings, texts)
	if err != nil {
		return nil, err
	}
	return items[len(counts):], k.Store.Write(func(tx *store.Tx) error {
		if err := tx.UseVectorModel(modelName(cfg.Embeddings, len(values[0]))); err != nil {
			return err
		}
		for i, count := range counts {
			v := store.Vectors{Key: items[i].key, Data: []byte{}}
			for _, passage := range values[:count] {
				v.Data = append(v.Data, newVector(passage)...)
			}
			if err := add(tx, v); err != nil {
				return err
			}
			values = values[count:]
		}
		return k.Outbox.Recovered(tx, outbox.ToOwner, indexOrigin, "Search by meaning")
	})
}

// embedAll gives a text that the endpoint will not take a vector of zeros, so that it holds up no others.
// A trial with one word tells such a text from an endpoint that takes nothing.
func embedAll(ctx context.Context, cfg config.Embeddings, texts []string) ([][]float32, error) {
	values, err := model.Embed(ctx, cfg, texts)
	if err == nil || !mayBeAboutText(err) {
		return values, err
	}
	trial, err := model.Embed(ctx, cfg, []string{"hello"})
	if err != nil {
		return nil, err
	}
	for _, text := range texts {
		one, err := model.Embed(ctx, cfg, []string{text})
		if mayBeAboutText(err) {
			one = [][]float32{make([]float32, len(trial[0]))}
		} else if err != nil {
			return nil, err
		}
		values = append(values, one...)
	}
	if !slices.ContainsFunc(values, func(v []float32) bool {
		return slices.Max(v) != slices.Min(v)
	}) { // It may have gone down since the trial.
		_, err = model.Embed(ctx, cfg, []string{"hello"})
	}
	return values, err
}

// mayBeAboutText includes status 500, with which llama.cpp refuses a text that is too long.
func mayBeAboutText(err error) bool {
	refusal, ok := errors.AsType[*llm.Error](err)
	return ok && (refusal.Cause == llm.Rejected || refusal.Cause == llm.Overflow || refusal.Status == 500)
}

// withinShare returns run.ErrBudget once indexing has had its share of today's budget.
func (k *Keeper) withinShare(cfg *config.Config) error {
	sums, err := k.Store.SpendingSince(run.Day(cfg, time.Now()))
	var tokens, cost float64
	for _, sum := range sums {
		if sum.Origin == indexOrigin {
			tokens, cost = tokens+float64(sum.Usage.Total()), cost+sum.Cost
		}
	}
	limit := cfg.Budget.BackgroundCostPerDay
	if tokens >= budgetShare*float64(*cfg.Budget.BackgroundTokensPerDay) || limit != nil && cost >= budgetShare**limit {
		return run.ErrBudget
	}
	return err
}

package memory

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
)

const (
	// passageBytes is about as much as the smallest models read. A text is cut into at most maxPassages.
	passageBytes = 800
	maxPassages  = 8
	// queryPatience is how long a search waits for the endpoint before it makes do with words.
	queryPatience = 10 * time.Second

	// meaningWeight is what the best match by meaning counts for, if the best by words counts for 1.
	meaningWeight = 0.7
	// maxNear is how many texts can count as near a query, and clearlyNear the score at which one is a match in its
	// own right.
	maxNear     = 100
	clearlyNear = 0.5
)

// vector is the meaning of a passage, with a signed byte for each dimension. Only its direction counts.
type vector []byte

func newVector(values []float32) vector {
	largest := 0.0
	for _, x := range values {
		largest = max(largest, math.Abs(float64(x)))
	}
	v := make(vector, len(values))
	for i, x := range values {
		if largest > 0 {
			v[i] = byte(int8(math.Round(float64(x) / largest * math.MaxInt8)))
		}
	}
	return v
}

// closest returns the cosine and the number of the nearest among some passages' vectors.
func (v vector) closest(passages []byte) (best float64, passage int) {
	for n := range len(passages) / len(v) {
		var dot, own, other int
		for i, b := range passages[n*len(v):][:len(v)] {
			x, y := int(int8(v[i])), int(int8(b))
			dot = dot + x*y
			own = own + x*x
			other = other + y*y
		}
		if cosine := float64(dot) / math.Sqrt(float64(max(own*other, 1))); cosine > best {
			best, passage = cosine, n
		}
	}
	return best, passage
}

// outstanding keeps the cosines that stand out, as scores up to 1. Each model has its own range of cosines, so only
// their order and distances count.
func outstanding(cosines scores) scores {
	near, ids := scores{}, cosines.best(maxNear)
	if len(ids) == 0 {
		return near
	}
	top := cosines[ids[0]]
	floor := top / 2
	if last := cosines[ids[len(ids)-1]]; last < top {
		floor = max(floor, last)
	}
	for _, id := range ids {
		if cosines[id] > floor {
			near[id] = (cosines[id] - floor) / (top - floor)
		}
	}
	return near
}

// passages cuts a text at spaces, where it has some.
func passages(text string) (parts []string) {
	for text != "" && len(parts) < maxPassages {
		part := clip.Head(text, passageBytes)
		if i := strings.LastIndexAny(part, " \n"); len(part) < len(text) && i > passageBytes/2 {
			part = part[:i+1]
		}
		if part == "" { // It is not UTF-8.
			break
		}
		parts = append(parts, part)
		text = text[len(part):]
	}
	return parts
}

// hashOf is the key of a text's vectors.
func hashOf(text string) int64 {
	sum := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// modelPrefix is the start of a modelName. It includes the address, because some servers answer to any model name. The
// address is hashed, because it may hold a key.
func modelPrefix(cfg config.Embeddings) string {
	return fmt.Sprintf("%s %x ", cfg.Model, hashOf(cfg.BaseURL))
}

// modelName is the same for vectors that can be compared.
func modelName(cfg config.Embeddings, dimensions int) string {
	return modelPrefix(cfg) + fmt.Sprint(dimensions)
}

// meaningOf returns a query's vector, or nil if nothing is stored to compare it with. The request counts towards the
// run's usage.
func meaningOf(ctx context.Context, run *run.Handle, text string) (vector, error) {
	cfg := run.Setup.Config.Embeddings
	if cfg.Model == "" {
		return nil, nil
	}
	stored, err := run.DB.VectorModel()
	if err != nil || !strings.HasPrefix(stored, modelPrefix(cfg)) {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	values, err := model.Embed(ctx, cfg, passages(text)[:1]) // The arguments of a call hold no secret.
	if err != nil || stored != modelName(cfg, len(values[0])) {
		return nil, err
	}
	return newVector(values[0]), nil
}

// closestPassage returns the offset of the part of a message that is nearest in meaning.
func (q *query) closestPassage(db *store.Reader, u store.Utterance) (offset int, err error) {
	parts := passages(u.Said())
	if q.meaning == nil || len(parts) < 2 {
		return 0, nil
	}
	vectors, err := db.StepVectors(u.ID)
	_, n := q.meaning.closest(vectors)
	return len(strings.Join(parts[:min(n, len(parts))], "")), err
}

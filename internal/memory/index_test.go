package memory

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

// endpoint embeds a text by the subjects that it mentions, and refuses one that holds POISON.
type endpoint struct {
	*httptest.Server
	mu     sync.Mutex
	texts  []string
	status int
	// padding makes the vectors longer, as another model's would be.
	padding int
}

var subjects = [][]string{{"heating", "plumber", "boiler"}, {"pet", "kitten"}, {"holiday", "beach"}}

func newEndpoint(t *testing.T) *endpoint {
	e := &endpoint{}
	e.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.mu.Lock()
		defer e.mu.Unlock()
		w.Header().Set("Connection", "close") // An idle connection would keep a synctest bubble's clock from moving.
		var request struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		if e.status != 0 {
			http.Error(w, "no", e.status)
			return
		}
		if strings.Contains(fmt.Sprint(request.Input), "POISON") ||
			len(request.Input) > batchSize ||
			r.URL.Path != "/embeddings" {
			http.Error(w, "bad input", http.StatusBadRequest)
			return
		}
		var data []map[string]any
		for i, text := range slices.Backward(request.Input) {
			v := make([]float32, len(subjects)+1+e.padding)
			v[len(subjects)] = 0.1
			for n, subject := range subjects {
				if slices.ContainsFunc(subject, func(word string) bool { return strings.Contains(text, word) }) {
					v[n] = 1
				}
			}
			data, e.texts = append(data, map[string]any{"index": i, "embedding": v}), append(e.texts, text)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{
			"data":  data,
			"usage": map[string]int{"prompt_tokens": 10 * len(data)},
		})
	}))
	t.Cleanup(e.Close)
	return e
}

func (e *endpoint) config(model string) string {
	return fmt.Sprintf(`"embeddings": {"base_url": %q, "model": %q}`, e.URL, model)
}

func (e *endpoint) set(status, padding int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.status, e.padding = status, padding
}

// take returns the texts that were embedded since it was last called, sorted.
func (e *endpoint) take() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	texts := e.texts
	e.texts = nil
	slices.Sort(texts)
	return texts
}

func TestRecallByMeaning(t *testing.T) {
	e := newEndpoint(t)
	synctest.Test(t, func(t *testing.T) {
		h := start(t, e.config("small")+`, "tools": {"deny_paths": ["memory/closed.md"]}`)
		h.Write("workspace/memory/2000-01-01.md", "- The boiler leaks\n- Fed the kitten\n- Its key is "+runstest.Secret)
		h.Write("workspace/memory/closed.md", "walrus")
		for _, text := range []string{
			"The plumber comes on Monday",
			"POISON",
			"Off to the beach",
			strings.Repeat("filler ", 343) + "a new boiler",
		} {
			h.deliver(owner, "", text)
			time.Sleep(2 * pause)
		}
		h.say(guest, "My plumber is ill")
		h.expect(h.recall(owner, "query", "heating repair"),
			[]string{"plumber comes", "The boiler leaks", "a new boiler"}, []string{"beach", "kitten", "is ill"})
		h.expect(h.recall(owner, "query", "heating", "from", "2000-01-02"), []string{"Nothing found"}, nil)
		h.expect(h.recall(guest, "query", "heating"), []string{"is ill"}, []string{"Monday", "boiler"})
		h.expect(fmt.Sprint(e.take()), []string{"Its key is"}, []string{runstest.Secret, "walrus"})

		h.Restart()
		time.Sleep(48 * time.Hour)
		h.Write("workspace/memory/2000-01-01.md", "- Fed the kitten\n- A holiday")
		h.say(owner, "News")
		if got := e.take(); !slices.Equal(got, []string{"- A holiday", "News", "ok"}) {
			t.Errorf("embedded %q, want only what is new", got)
		}
		if hashes, err := h.Store.LinesWithVectors(); len(hashes) != 2 {
			t.Errorf("%d lines have vectors, %v", len(hashes), err)
		}
		sums, _ := h.Store.SpendingSince("2000-01-03")
		if !slices.ContainsFunc(sums, func(s store.Spending) bool {
			return s.Origin == indexOrigin && s.Model == "small" && s.Background && s.Usage.Total() == 30
		}) {
			t.Errorf("spending: %+v", sums)
		}
	})
}

func TestAnotherModelIndexesAfresh(t *testing.T) {
	e := newEndpoint(t)
	synctest.Test(t, func(t *testing.T) {
		h := start(t, e.config("small"))
		h.say(owner, "The plumber comes")
		for _, change := range []func(){
			func() {
				h.Config = e.config("large")
				h.Restart()
			},
			func() { e.set(0, 3) }, // The server has another model under the same name.
		} {
			e.take()
			change()
			h.expect(h.recall(owner, "query", "plumber"), []string{"plumber comes"}, nil)
			h.expect(fmt.Sprint(e.take()), []string{"plumber comes"}, nil)
			h.expect(h.recall(owner, "query", "heating"), []string{"plumber comes"}, nil)
		}
	})
}

func TestWordsWorkWhileTheEndpointIsDown(t *testing.T) {
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusBadRequest, http.StatusOK} {
		e := newEndpoint(t)
		synctest.Test(t, func(t *testing.T) {
			h := start(t, e.config("small"))
			h.say(owner, "Hello")
			e.set(status, 0)
			h.say(owner, "The plumber comes")
			h.expect(h.recall(owner, "query", "plumber"), []string{"plumber comes", "by words only"}, nil)
			time.Sleep(5 * time.Hour)
			h.Expect(owner, "ok", "ok", "ok", "by words only")
			e.set(0, 0)
			time.Sleep(lastRetry + time.Minute)
			h.Expect(owner, "works again")
			h.expect(h.recall(owner, "query", "heating"), []string{"plumber comes"}, nil)
		})
	}
}

func TestALongHistoryLeavesMostOfTheBudget(t *testing.T) {
	e := newEndpoint(t)
	synctest.Test(t, func(t *testing.T) {
		h := start(t, e.config("small")+`, "budget": {"background_tokens_per_day": 2000}`)
		for i := range 100 {
			h.deliver(owner, "", fmt.Sprintf("%03d", i))
		}
		time.Sleep(23 * time.Hour)
		if got := e.take(); len(got) != 2*batchSize || got[len(got)-1] != "099" {
			t.Errorf("on the first day, embedded %q", got)
		}
		time.Sleep(3 * time.Hour)
		if got := e.take(); len(got) != 100-2*batchSize || got[0] != "000" {
			t.Errorf("on the second, %q", got)
		}
	})
}

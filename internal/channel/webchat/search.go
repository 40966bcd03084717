package webchat

import (
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/store"
)

// searchBatch is how many messages a search reads at a time.
const searchBatch = 200

// search returns the latest messages that hold every word, in any case. It compares in Go, since SQLite knows the
// case of ASCII letters only. Earlier says that there are more.
func (c *Channel) search(_ http.ResponseWriter, r *http.Request) (any, error) {
	words := strings.Fields(strings.ToLower(r.FormValue("q")))
	var found []store.WebMessage
	for before := int64(math.MaxInt64); len(words) > 0 && len(found) <= pageLength && r.Context().Err() == nil; {
		batch, err := c.Store.WebMessagesBefore(before, searchBatch)
		if err != nil {
			return nil, err
		}
		if len(batch) == 0 {
			break
		}
		before = batch[0].ID
		found = append(slices.DeleteFunc(batch, func(m store.WebMessage) bool { return !holds(m, words) }), found...)
	}
	return c.lastPage(found)
}

func holds(m store.WebMessage, words []string) bool {
	text := strings.ToLower(m.Label + "\n" + m.Text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

package page

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/vigil/vigil/internal/channel/markup"
)

// parseMarkdown answers a text with its tree, so that the page reads Markdown with the parser that the bots use.
// It needs no daemon.
func parseMarkdown(w http.ResponseWriter, r *http.Request) {
	var text string
	if err := json.NewDecoder(io.LimitReader(r.Body, maxBody)).Decode(&text); err != nil {
		http.Error(w, fmt.Sprintf("send a JSON string of at most %d KiB", maxBody>>10), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(markup.Tree(text))
}

package page

import (
	"encoding/json"
	"errors"
	"net/http"
)

// answers are the commands that the buttons of requests and troubles hold.
var answers = []string{"allow", "accept", "always", "allowwatch", "deny", "reject", "choose", "answer", "approvals", "tasks", "pause", "outbox"}

func needsRoutes(mux *http.ServeMux, api relay) {
	mux.Handle("GET /api/needs", api.data("needs", words()))
	mux.Handle("GET /api/needs/changes/{id}/{page}", api.data("changes", words("{id}", "{page}")))
	for _, name := range answers {
		mux.Handle("POST /api/needs/"+name, api.answer(name, bodyString))
	}
	// It waits for a model, so it has a turn of its own.
	mux.Handle("POST /api/needs/trymodel", newRelay(api.command).answer("trymodel", bodyString))
}

// bodyString hands over the string that the request's JSON holds.
func bodyString(r *http.Request) (text string, _ error) {
	data, err := body(r)
	if err == nil && json.Unmarshal([]byte(data), &text) != nil {
		err = errors.New("the request's body must be a JSON string")
	}
	return text, err
}

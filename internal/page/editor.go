package page

import (
	"encoding/json"
	"net/http"
)

func editorRoutes(mux *http.ServeMux, api relay) {
	mux.Handle("GET /api/memory", api.data("files", words()))
	mux.Handle("GET /api/file", api.data("openfile", fileName))
	mux.Handle("POST /api/file", api.data("savefile", body))
}

func fileName(r *http.Request) (string, error) {
	name, err := json.Marshal(struct {
		Agent string `json:"agent"`
		Path  string `json:"path"`
	}{r.FormValue("agent"), r.FormValue("path")})
	return string(name), err
}

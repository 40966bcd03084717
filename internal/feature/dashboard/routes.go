package dashboard

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed page
var embedded embed.FS

const daysShown = "14"

// routes serves the page's files and its API. It checks no rights: whoever reaches it is an owner.
func routes(command Command) *http.ServeMux {
	page, _ := fs.Sub(embedded, "page") // It fails only for an invalid name.
	api := newRelay(command)
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))

	mux.Handle("GET /api/status", api.data("status", words()))
	mux.Handle("GET /api/usage", api.data("usage", words(daysShown)))

	mux.Handle("GET /api/traces", api.data("trace", words()))
	mux.Handle("GET /api/traces/{id}", api.data("trace", words("{id}")))
	mux.Handle("GET /api/spans/{id}", api.data("spans", words("{id}")))
	mux.Handle("POST /api/stop/{id}", api.data("stop", words("{id}")))

	mux.Handle("GET /api/heartbeat", api.data("heartbeat", words()))
	return mux
}

package page

import "net/http"

const daysShown = "14"

func traceRoutes(mux *http.ServeMux, api relay) {
	mux.Handle("GET /api/usage", api.data("usage", words(daysShown)))
	mux.Handle("GET /api/traces", api.data("trace", words()))
	mux.Handle("GET /api/traces/{id}", api.data("trace", words("{id}")))
	mux.Handle("POST /api/traces/{id}/stop", api.answer("stoptrace", words("{id}")))
	mux.Handle("GET /api/search", api.data("findtraces", query))
	mux.Handle("GET /api/spans/{id}", api.data("spans", words("{id}")))
	mux.Handle("POST /api/stop/{id}", api.data("stop", words("{id}")))
}

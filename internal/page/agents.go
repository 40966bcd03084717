package page

import "net/http"

func agentRoutes(mux *http.ServeMux, api relay) {
	mux.Handle("GET /api/agents", api.data("agents", words()))
}

package page

import "net/http"

func orderRoutes(mux *http.ServeMux, api relay) {
	mux.Handle("GET /api/orders", api.data("orders", words()))
	mux.Handle("POST /api/order", api.answer("order", body))
	mux.Handle("POST /api/draft", api.data("draft", body))
}

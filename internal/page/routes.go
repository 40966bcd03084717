package page

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/vigil/vigil/internal/api/control"
)

//go:embed static
var embedded embed.FS

// Daemon is how the page reaches Vigil: over the control socket, or from inside the daemon.
type Daemon struct {
	Command Command
	Follow  control.Follow
	// Chat serves /api/chat/, which carries files and so does not go through commands.
	Chat http.Handler
}

// views add their routes. static/views.js lists their scripts.
var views = []func(*http.ServeMux, relay){
	needsRoutes,
	orderRoutes,
	editorRoutes,
	traceRoutes,
	agentRoutes,
}

// routes serves the page's files and its API. It checks no rights: whoever reaches it is an owner.
func routes(daemon Daemon) *http.ServeMux {
	page, _ := fs.Sub(embedded, "static") // It fails only for an invalid name.
	api := newRelay(daemon.Command)
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/changes", stream(daemon.Follow))
	mux.Handle("GET /api/status", api.data("status", words()))
	mux.Handle("GET /api/heartbeat", api.data("heartbeat", words()))
	mux.HandleFunc("GET /api/session", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }) // A Site has its own answer.
	if daemon.Chat != nil {
		mux.Handle("GET /api/chat/", daemon.Chat)
		mux.Handle("POST /api/chat/", daemon.Chat)
	}
	for _, add := range views {
		add(mux, api)
	}
	return mux
}

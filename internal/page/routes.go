package page

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/control"
	"github.com/vigil/vigil/internal/api/setup"
)

//go:embed static
var embedded embed.FS

// Daemon is how the page reaches Vigil: over the control socket, or from inside the daemon.
type Daemon struct {
	Client api.Client
	Follow control.Follow
	// Chat serves /api/chat/, which carries files and so does not go through operations.
	Chat http.Handler
	// Setup serves the operations of package setup, which work with no daemon too.
	Setup api.Client
}

// routes serves the page's files and its API. It checks no rights: whoever reaches it is an owner.
func routes(daemon Daemon) *http.ServeMux {
	page, _ := fs.Sub(embedded, "static") // It fails only for an invalid name.
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/changes", stream(daemon.Follow))
	mux.HandleFunc("POST /api/markdown", parseMarkdown)
	// A Site answers this route itself, as only it has sessions.
	mux.HandleFunc("GET /api/session", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	})
	if daemon.Chat != nil {
		mux.Handle("GET /api/chat/", daemon.Chat)
		mux.Handle("POST /api/chat/", daemon.Chat)
	}
	if daemon.Setup != nil {
		addOperations(mux, setup.Operations, daemon.Setup)
	}
	addOperations(mux, operations, daemon.Client)
	return mux
}

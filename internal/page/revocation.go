package page

import (
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/routine"
)

// sessionCheck is how often a request that stays open is checked again.
const sessionCheck = 2 * time.Second

// signOutFile changes whenever all browsers are signed out. It is a file because `vigil dashboard` is another process,
// which has to know at each request, with or without a daemon.
func signOutFile(home config.Home) string { return filepath.Join(home.State(), "signed-out") }

func markSignOut(home config.Home) error {
	return disk.WritePrivate(signOutFile(home), []byte(rand.Text()))
}

// latestSignOut is empty if there has been none.
func latestSignOut(home config.Home) string {
	mark, _ := os.ReadFile(signOutFile(home))
	return string(mark)
}

// serveWhile ends a request once its browser is signed out. The stream of changes would outlast that otherwise.
func serveWhile(signedIn func() bool, page http.Handler, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func() {
		for routine.Sleep(ctx, sessionCheck) {
			if !signedIn() {
				cancel()
			}
		}
	}()
	page.ServeHTTP(w, r.WithContext(ctx))
}

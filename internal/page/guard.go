package page

import (
	"net/http"
	"slices"
	"strings"
)

// policy admits the page's own files and nothing else. With trusted types, no string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'"

// guard is what both ways of serving the page check, before they ask who is there.
type guard struct {
	hosts []string
	// origin is the page's own where a proxy stands in front, which may change Host and the scheme.
	origin string
	// wrongHost says how to reach the page.
	wrongHost string
}

// admits checks Host against DNS rebinding, and Origin against other sites. If it reports false, it has answered.
func (g guard) admits(w http.ResponseWriter, r *http.Request) bool {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Dns-Prefetch-Control", "off") // Or a browser would look up the hosts of a model's links.
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	host, origin := strings.ToLower(r.Host), r.Header.Get("Origin")
	own := origin != "" && (origin == "http://"+host || origin == g.origin)
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	switch {
	case !slices.Contains(g.hosts, host):
		http.Error(w, g.wrongHost, http.StatusForbidden)
	case !own && (origin != "" || !reads):
		http.Error(w, "Only the dashboard's own page may ask that.", http.StatusForbidden)
	default:
		return true
	}
	return false
}

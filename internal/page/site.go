package page

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
)

const (
	cookieName = "vigil_session"
	// cookieLife is the longest that browsers allow. The store decides when a session ends.
	cookieLife     = 400 * 24 * time.Hour
	maxConnections = 256
	maxCodeBytes   = 256
)

// Site is the page as the daemon serves it, to browsers that are signed in.
//
// Each browser gets the page under a random path of its own, and a cookie for that path alone. Cookies know no ports,
// so one for "/" would go to any other server on the same host, such as one that an agent has started.
type Site struct {
	Daemon   Daemon
	Sessions *Sessions
}

// Server implements app.Service.
func (s Site) Server(ctx context.Context) (_ *http.Server, connections int) {
	return &http.Server{
		Handler:           s.handler(),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       10 * time.Minute,
		IdleTimeout:       2 * time.Minute,
	}, maxConnections
}

func (s Site) handler() http.Handler {
	mux := http.NewServeMux()
	for path, file := range map[string]string{
		"{$}":        "signin/index.html",
		"signin.js":  "signin/signin.js",
		"storage.js": "signin/storage.js",
		"signin.css": "signin/signin.css",
		"page.css":   "page.css",
		"icon.svg":   "icon.svg",
	} {
		mux.HandleFunc("GET /"+path, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, embedded, "static/"+file)
		})
	}
	mux.HandleFunc("POST /signin", s.signIn)
	mux.Handle("/{path}/{rest...}", s.signedIn(routes(s.Daemon)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.guard().admits(w, r) {
			mux.ServeHTTP(w, r)
		}
	})
}

// guard also admits the names under which a proxy on this machine reaches the port.
func (s Site) guard() guard {
	settings := s.Sessions.Config().Dashboard
	g := guard{
		origin: settings.Origin(),
		wrongHost: "Vigil does not know the page under this name. " +
			"Set dashboard.url in config.json to the address that you open.",
	}
	_, port, _ := net.SplitHostPort(settings.Listen)
	g.hosts = []string{strings.ToLower(settings.Listen), "127.0.0.1:" + port, "localhost:" + port, "[::1]:" + port}
	if public, err := url.Parse(g.origin); err == nil {
		g.hosts = append(g.hosts, public.Host, public.Hostname()) // The usual set-up of nginx drops the port.
	}
	return g
}

// signIn takes a link's code, and answers with the path of the browser's page.
func (s Site) signIn(w http.ResponseWriter, r *http.Request) {
	code, _ := io.ReadAll(io.LimitReader(r.Body, maxCodeBytes)) // One that is cut short is unknown.
	path, cookie, err := s.Sessions.redeem(string(code), r.UserAgent())
	if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	setCookie(w, r, path, cookie, int(cookieLife.Seconds()))
	_, _ = io.WriteString(w, "/"+path+"/")
}

func setCookie(w http.ResponseWriter, r *http.Request, path, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: value, Path: "/" + path + "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:")})
}

func (s Site) session(r *http.Request) (session store.WebSession, err error) {
	err = errSignedOut
	for _, cookie := range r.CookiesNamed(cookieName) { // Another server on the host may have set one of that name.
		if errors.Is(err, errSignedOut) {
			session, err = s.Sessions.find(r.PathValue("path"), cookie.Value)
		}
	}
	return session, err
}

func (s Site) signedIn(page http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		session, err := s.session(r)
		switch route := r.Method + " " + r.PathValue("rest"); {
		case errors.Is(err, errSignedOut) && route == "GET ":
			http.Redirect(w, r, "/", http.StatusFound)
		case errors.Is(err, errSignedOut):
			http.Error(w, err.Error(), http.StatusUnauthorized)
		case err != nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		case route == "GET api/session":
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(session)
		case route == "POST api/signout":
			s.signOut(w, r, session)
		default:
			signedIn := func() bool {
				_, err := s.session(r)
				return err == nil
			}
			serveWhile(signedIn, http.StripPrefix("/"+session.Path, page), w, r)
		}
	}
}

func (s Site) signOut(w http.ResponseWriter, r *http.Request, session store.WebSession) {
	err := s.Sessions.Store.Write(func(tx *store.Tx) error {
		_, err := tx.RemoveWebSession(session.ID)
		return err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	setCookie(w, r, session.Path, "", -1)
	w.WriteHeader(http.StatusNoContent)
}

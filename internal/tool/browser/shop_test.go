package browser

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
)

const password = `s3cret "pass" <é>&word`

// shop is a small site with a login, and a basket that is filled by script.
type shop struct {
	*httptest.Server
	// closed is a second server of the test's, at an address that the guard does not permit.
	closed  *httptest.Server
	reached atomic.Int32

	mu     sync.Mutex
	basket []string
}

func newShop(t *testing.T) *shop {
	s, mux := &shop{}, http.NewServeMux()
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("there is no second loopback address:", err)
	}
	s.closed = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.NotFoundHandler(),
		ConnState: func(net.Conn, http.ConnState) { s.reached.Add(1) }}}
	s.closed.Start()
	t.Cleanup(s.closed.Close)
	page := func(pattern, body string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, "<!doctype html><title>Shop</title>"+body)
		})
	}
	member := func(pattern string, serve http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("member"); err != nil {
				http.Redirect(w, r, "/login", http.StatusSeeOther)
				return
			}
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			serve(w, r)
		})
	}
	page("GET /login", `<h1>Sign in</h1><form method=post><label>Name <input name=name></label>
		<input name=password type=password placeholder=Password><button>Sign in</button></form><p hidden>unseen</p>`)
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("name") != "ann" || r.FormValue("password") != password {
			http.Error(w, "wrong", http.StatusForbidden)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "member", Value: "ann", MaxAge: 3600})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	member("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<h1>Welcome</h1><select id=size aria-label=Size><option>Small<option>Large</select>
			<input type=date id=day aria-label=Day><div style="height:3000px"></div><div id=goods></div><p id=count></p>
			<a href=/invoice>Invoice</a> <button onclick="window.open('/help')">Help</button>
			<script>for (const name of ["tea", "jam"]) {
				const b = goods.appendChild(document.createElement("div"));
				b.style.cursor = "pointer"; b.textContent = "Add " + name;
				b.onclick = async (e) => { if (e.isTrusted && confirm("Sure?"))
					count.textContent = await (await fetch("/basket", {method: "POST", 
body: new URLSearchParams({item: size.value + " " + name + " " + day.value})})).text() };
			}</script>`)
	})
	member("POST /basket", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.basket = append(s.basket, r.FormValue("item"))
		fmt.Fprint(w, len(s.basket), " in the basket")
	})
	member("GET /invoice", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="my invoice.csv"`)
		w.Header().Set("Content-Type", "text/csv")
		fmt.Fprint(w, "tea,3\n")
	})
	mux.HandleFunc("GET /notes.txt", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "plain notes") })
	page("GET /help", `Opening hours
		<iframe srcdoc="<button onclick='this.textContent=`+"`Done`"+`'>Inner</button>"></iframe>
		<div id=host></div><script>host.attachShadow({mode: "open"}).innerHTML = "<a href=/login>Shadow</a>"</script>`)
	page("GET /echo", "Your password is "+html.EscapeString(password))
	page("GET /script", `<div id=app></div>
<script>fetch("/notes.txt").then(r => r.text()).then(t => app.textContent = "Loaded " + t)</script>`)
	page("GET /embeds", fmt.Sprintf(`Embeds <img src="%[1]s/i"><iframe src="%[1]s/f"></iframe><a href="%[1]s/l">Away</a>
		<script>fetch("%[1]s/x"); new WebSocket("ws://%[2]s/w")</script>`, s.closed.URL, listener.Addr()))
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

// loopbackOnly keeps what the browser asks for by itself from even being looked up.
type loopbackOnly struct{ Guard }

func (g loopbackOnly) CheckHost(ctx context.Context, host string) error {
	if !net.ParseIP(host).IsLoopback() {
		return errors.New("tests stay on loopback")
	}
	return g.Guard.CheckHost(ctx, host)
}

// This file signs a person in to an MCP server from a terminal.

package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/tool/mcp"
)

const patience = 15 * time.Minute

// LoginOptions are for a service at which the owner has registered an app, with its redirect address.
type LoginOptions struct {
	ClientID, ClientSecret string
	// Port is that of http://127.0.0.1:PORT/callback. With 0 it is any free one.
	Port int
}

// Login shows a link, and waits for the browser to come back or for the address at which it ended to be pasted.
func Login(ctx context.Context, cfg *config.Config, name string, o LoginOptions, in io.Reader, out io.Writer) error {
	server, known := cfg.MCPServers[name]
	if !known {
		return fmt.Errorf("there is no MCP server %q; add it to mcp_servers in %s", name, cfg.Home.ConfigFile())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(o.Port))
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	defer listener.Close()
	redirect := "http://" + listener.Addr().String() + "/callback"
	err = mcp.Logins{Home: cfg.Home}.SignIn(ctx, name, server, mcp.Consent{
		RedirectURL: redirect, ClientID: o.ClientID, ClientSecret: o.ClientSecret,
		Ask: func(ctx context.Context, link *url.URL) (url.Values, error) {
			fmt.Fprintf(out, "Open this link in a browser, on any device:\n\n%s\n\n"+
				"On another device it ends at a page that does not load, "+
				"at %s.\nThen paste that page's whole address here: ",
				terminal.Printable(link.String()), redirect)
			defer fmt.Fprintln(out)
			return await(ctx, link.Query().Get("state"), listener, in, out)
		},
	})
	if err != nil {
		return fmt.Errorf("sign in to %s: %w", name, err)
	}
	fmt.Fprintf(out, "Signed in to %s. A running Vigil connects within a minute.\n", name)
	return nil
}

// await returns the first answer that belongs to this sign-in, from the browser or from the keyboard.
func await(ctx context.Context, state string, listener net.Listener, in io.Reader, out io.Writer) (url.Values, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("no answer came in 15 minutes; start again"))
	defer cancel()
	answers, pasted := make(chan url.Values, 1), make(chan string)
	belongs := func(query url.Values) bool {
		return query.Get("state") == state && (query.Has("code") || query.Has("error"))
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !belongs(r.URL.Query()) {
			http.Error(w, "This is not the answer to the sign-in that Vigil is waiting for.", http.StatusBadRequest)
			return
		}
		const page = "Vigil has the answer. You can close this page.\n"
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush() // The server closes as soon as the answer is taken.
		select {
		case answers <- r.URL.Query():
		default:
		}
	})
	defer server.Close()
	go func() { _ = server.Serve(listener) }()
	go func() { // A terminal's read cannot be interrupted, so this ends with the program.
		for lines := bufio.NewScanner(in); lines.Scan(); {
			select {
			case pasted <- lines.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case query := <-answers:
			return query, nil
		case line := <-pasted:
			_, text, _ := strings.Cut(strings.Trim(line, " \t\r\"'<>"), "?")
			text, _, _ = strings.Cut(text, "#")
			if query, _ := url.ParseQuery(text); belongs(query) {
				return query, nil
			}
			fmt.Fprint(out, "That is not where this link ends. Paste the whole address, with code= and state= in it: ")
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

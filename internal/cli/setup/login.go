// This file signs a person in to an MCP server from a terminal.

package setup

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/tool/mcp"
)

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
	redirect, err := signin.Listen(o.Port)
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	defer redirect.Close()
	consent := mcp.Consent{Redirect: redirect, ClientID: o.ClientID, ClientSecret: o.ClientSecret}
	consent.Show = func(link string) {
		fmt.Fprintf(out, "Open this link in a browser, on any device:\n\n%s\n\n"+
			"On another device it ends at a page that does not load, at %s.\n"+
			"Then paste that page's whole address here.\n",
			terminal.Printable(link), consent.RedirectURL())
		go takePasted(redirect, in, out)
	}
	login, err := mcp.SignIn(ctx, name, server, consent)
	if err == nil {
		err = login.Save(ctx, signin.Store{Home: cfg.Home})
	}
	if err != nil {
		return fmt.Errorf("sign in to %s: %w", name, err)
	}
	fmt.Fprintf(out, "Signed in to %s. A running Vigil connects within a minute.\n", name)
	return nil
}

// takePasted reads lines until one is the answer. A terminal's read cannot be interrupted, so if the browser answers,
// this ends with the program.
func takePasted(redirect *signin.Redirect, in io.Reader, out io.Writer) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		if redirect.Paste(lines.Text()) == nil {
			return
		}
		fmt.Fprintln(out, "That is not where this link ends. Paste the whole address, with code= and state= in it.")
	}
}

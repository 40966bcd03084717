package config

import (
	"net/url"
	"strings"

	"github.com/vigil/vigil/internal/text/address"
)

// The providers of a sign-in.
const (
	Google    = "google"
	Microsoft = "microsoft"
)

// OAuth is the owner's own app at a provider. An account that has one logs in with a token in place of a password.
// The mail and the calendar of one username share a sign-in.
type OAuth struct {
	Provider     string `json:"provider" enum:"google,microsoft" jsonschema:"Who signs the account in."`
	ClientID     string `json:"client_id" jsonschema:"The id of the app that you registered there."`
	ClientSecret string `json:"client_secret,omitempty" jsonschema:"The app's secret. Google gives one; Microsoft's desktop apps have none."`
	Tenant       string `json:"tenant,omitempty" jsonschema:"For a Microsoft app of one organisation, its tenant id or domain. Default: common."`
	AuthURL      string `json:"auth_url,omitempty" jsonschema:"Where the browser signs in. Default: the provider's."`
	TokenURL     string `json:"token_url,omitempty" jsonschema:"Where tokens come from. Default: the provider's."`
	GraphURL     string `json:"graph_url,omitempty" jsonschema:"Address of Microsoft Graph. Default: https://graph.microsoft.com/v1.0."`
}

// IsSet reports whether the account signs in by OAuth.
func (o OAuth) IsSet() bool { return o != OAuth{} }

// IsGraph reports whether the calendar is Microsoft's, which has no CalDAV.
func (c Calendar) IsGraph() bool { return c.OAuth.Provider == Microsoft }

// checkSignIns checks the accounts that have an app.
func checkSignIns(p *problems, t Tools) {
	apps := map[string]OAuth{}
	check := func(path, username, password string, app OAuth) {
		if !app.IsSet() {
			return
		}
		app.check(p, path+".oauth")
		if !strings.Contains(username, "@") {
			p.add(path+".username", `must be the account's address, like "ann@example.com"`)
		}
		if password != "" {
			p.add(path+".password", `is not used with "oauth"; remove one of them`)
		}
		if earlier, shared := apps[strings.ToLower(username)]; shared && earlier != app {
			p.add(path+".oauth", "differs from another of %s; they share one sign-in, so make them the same", username)
		}
		apps[strings.ToLower(username)] = app
	}
	for i, box := range t.Mail {
		check(item("tools.mail", i), box.Username, box.Password, box.OAuth)
	}
	for i, c := range t.Calendars {
		check(item("tools.calendars", i), c.Username, c.Password, c.OAuth)
		if c.OAuth.IsSet() {
			p.checkTokenURL(item("tools.calendars", i)+".caldav", c.CalDAV)
		}
	}
}

func (o OAuth) check(p *problems, path string) {
	if o.Provider != Microsoft && o.Tenant+o.GraphURL != "" {
		p.add(path, `"tenant" and "graph_url" go with the provider "microsoft"`)
	}
	if strings.ContainsAny(o.Tenant, "/?#@ ") {
		p.add(path+".tenant", `must be a tenant's id or domain, like "example.onmicrosoft.com"`)
	}
	p.checkTokenURL(path+".auth_url", o.AuthURL)
	p.checkTokenURL(path+".token_url", o.TokenURL)
	p.checkTokenURL(path+".graph_url", o.GraphURL)
}

// checkTokenURL refuses an address to which a token would cross a network in the clear.
func (p *problems) checkTokenURL(path, link string) {
	u, err := url.Parse(link)
	isSafe := err == nil &&
		(u.Scheme == "https" && u.Hostname() != "" || u.Scheme == "http" && address.IsLoopback(u.Hostname()))
	if link == "" || isSafe {
		return
	}
	p.add(path, `must be a web address that starts with "https://"`)
}

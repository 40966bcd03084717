package config

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a bare container has no zone files

	"golang.org/x/net/http/httpguts"

	"github.com/vigil/vigil/internal/schedule/when"
)

// Location is the configured time zone, or else the system's.
func (c *Config) Location() *time.Location { return cmp.Or(c.location, time.Local) }

// check reports what is wrong with values that have the right types.
func (c *Config) check(p *problems) {
	if c.Timezone != "" {
		var err error
		if c.location, err = time.LoadLocation(c.Timezone); err != nil {
			p.add("timezone", `is not a known time zone; write an IANA name with its capitals, like "Europe/Berlin"`)
		}
	}
	if _, err := when.ParseWindow(c.Heartbeat.ActiveHours); err != nil {
		p.add("heartbeat.active_hours", "%v", err)
	}
	if c.Heartbeat.Interval < time.Second {
		p.add("heartbeat.interval", `must be at least "1s"`)
	}
	models := c.ModelNames()
	c.checkModels(p, models)
	ids := c.checkAgents(p, models)
	c.checkChannels(p, ids)
	c.Tools.check(p)
	c.Webhooks.check(p)
	c.Embeddings.check(p)
	c.Dashboard.check(p, c.Webhooks)
	c.API.check(p, c.Dashboard.Listen, c.Webhooks.Address())
	p.checkURL("speech.base_url", c.Speech.BaseURL)
	p.checkURL("transcription.base_url", c.Transcription.BaseURL)
	for _, name := range slices.Sorted(maps.Keys(c.MCPServers)) {
		c.MCPServers[name].check(p, "mcp_servers."+name)
	}
}

func (t Tools) check(p *problems) {
	t.Exec.check(p, "tools.exec")
	for i, host := range t.Web.AllowPrivate {
		_, notRange := netip.ParsePrefix(host)
		_, notAddress := netip.ParseAddr(host)
		if notRange != nil && notAddress != nil && strings.ContainsAny(host, "/:*@ ") {
			p.add(item("tools.web.allow_private", i),
				`must be a host name, an address or a range, like "nas.local" or "10.0.0.0/24"`)
		}
	}
	t.Web.Search.check(p, "tools.web.search")
	checkTrustedHosts(p, t.TrustedHosts)
	checkMail(p, t.Mail)
	checkCalendars(p, t.Calendars)
	checkSignIns(p, t)
}

func (e Exec) check(p *problems, path string) {
	for i, pattern := range e.DenyPatterns {
		if _, err := regexp.Compile(pattern); err != nil {
			p.add(item(path+".deny_patterns", i), `%v; patterns use Go's syntax, where \\ makes a sign literal`, err)
		}
	}
}

func (s MCPServer) check(p *problems, path string) {
	local := s.Command != ""
	switch {
	case local == (s.URL != ""):
		p.add(path, `needs either "command" or "url"`)
	case s.Type != "" && local != (s.Type == "stdio"):
		p.add(path+".type", `does not fit: "stdio" goes with command, "http" and "sse" with url`)
	case local && len(s.Headers) > 0:
		p.add(path+".headers", `go with url; a command takes "env"`)
	case !local && len(s.Args)+len(s.Env) > 0:
		p.add(path, `"args" and "env" go with command; a url takes "headers"`)
	}
	p.checkURL(path+".url", s.URL)
	p.checkHeaders(path+".headers", s.Headers)
}

func (p *problems) checkURL(path, address string, otherSchemes ...string) {
	u, err := url.Parse(address)
	if address != "" &&
		(err != nil || u.Hostname() == "" || !slices.Contains(append(otherSchemes, "http", "https"), u.Scheme)) {
		p.add(path, `must be a web address that starts with "https://" or "http://"`)
	}
}

func (p *problems) checkHeaders(path string, headers map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers[name]) {
			p.add(path+"."+name,
				"is not a valid HTTP header; remove spaces and colons from its name, and line ends from its value")
		}
	}
}

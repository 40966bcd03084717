package config

import (
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

// Credential is a key that commands and web_fetch use without seeing it.
type Credential struct {
	Value  string   `json:"value" jsonschema:"The key."`
	Hosts  []string `json:"hosts,omitempty" jsonschema:"Where it may be sent: each a host, or a host and port. Needed unless it is plain."`
	Plain  bool     `json:"plain,omitempty" jsonschema:"Hand commands the real value, for programs that sign requests themselves. They can then send it anywhere."`
	Header string   `json:"header,omitempty" jsonschema:"The header in which web_fetch and watches send it to its hosts, such as X-Api-Key or Authorization: Bearer. Default: none."`
	CAFile string   `json:"ca_file,omitempty" jsonschema:"A certificate to trust for its hosts, besides the system's."`
}

// Endpoints returns the hosts of a loaded Credential, each in lower case and with its port, which may be empty.
func (c Credential) Endpoints() (hosts, ports []string) {
	for _, entry := range c.Hosts {
		host, port, _ := splitHost(entry)
		hosts, ports = append(hosts, host), append(ports, port)
	}
	return hosts, ports
}

var errHost = errors.New(`must be a host with no scheme, path or *, like "api.example.com" or "nas.local:8443"`)

func splitHost(entry string) (host, port string, err error) {
	entry = strings.ToLower(strings.TrimSpace(entry))
	if host, port, err = net.SplitHostPort(entry); err != nil {
		host = strings.Trim(entry, "[]")
	} else if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || port[0] == '0' {
		return "", "", errHost
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.String(), port, nil
	}
	host = strings.TrimSuffix(host, ".")
	if host == "" || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", "", errHost
	}
	return host, port, nil
}

// commandVariables are set for commands by Vigil, as are those that end in _PROXY.
var commandVariables = []string{
	"PATH", "HOME", "TMPDIR", "TERM", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "XDG_CACHE_HOME",
	"NODE_OPTIONS", "SSL_CERT_FILE",
}

// completeCredentials tidies what was pasted, and reports what is wrong.
func (c *Config) completeCredentials(p *problems) {
	for _, name := range slices.Sorted(maps.Keys(c.Credentials)) {
		at, key, upper := "credentials."+name, c.Credentials[name], strings.ToUpper(name)
		switch {
		case name == "" || name[0] <= '9' || strings.Trim(upper, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "":
			p.add(at, "must be named like a variable, with letters, digits and _, such as TODOIST_TOKEN")
		case slices.Contains(commandVariables, name) || strings.HasSuffix(upper, "_PROXY"):
			p.add(at, "is a variable that Vigil sets for commands; choose another name")
		}
		key.Value, key.CAFile = strings.TrimSpace(key.Value), c.absolute(p, at+".ca_file", key.CAFile)
		key.check(p, at)
		c.Credentials[name] = key
	}
	for at, s := range c.agentSettings() {
		for i, name := range s.Credentials {
			if strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_*") != "" {
				p.add(item(at+".credentials", i), `must be a key's name or a glob, like "TODOIST_TOKEN" or "GITHUB_*"`)
			}
		}
	}
}

func (c Credential) check(p *problems, at string) {
	switch {
	case c.Value == "":
		p.add(at+".value", "is empty; give it a value")
	case strings.Contains(c.Value, "\x00") || !c.Plain && strings.ContainsFunc(c.Value, unicode.IsControl):
		p.add(at+".value", "holds a line break or another unseen character; type it afresh")
	}
	if len(c.Hosts) == 0 && (!c.Plain || c.Header != "") {
		p.add(at+".hosts", `is missing; list where the key may be sent, like ["api.example.com"]`)
	}
	for i, entry := range c.Hosts {
		if _, _, err := splitHost(entry); err != nil {
			p.add(item(at+".hosts", i), "%v", err)
		}
	}
	name, prefix, _ := strings.Cut(c.Header, ":")
	if c.Header != "" &&
		(!httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(prefix) ||
			strings.Contains(prefix, "$")) {
		p.add(at+".header",
			`must be a header's name and what goes before the key, like "X-Api-Key" or "Authorization: Bearer"`)
	}
}

package config

import (
	"net"
	"net/url"
	"strconv"
	"strings"
)

// Dashboard has the daemon serve the page itself. Without Listen, no port is open.
type Dashboard struct {
	Listen string `json:"listen,omitempty" jsonschema:"Address and port, such as 127.0.0.1:8780. Default: none."`
	URL    string `json:"url,omitempty" jsonschema:"Where browsers find the page, such as https://vigil.example.ts.net. Default: http:// and listen."`
}

// Origin is the page's address as a browser writes it: in lower case, with no default port and no slash.
func (d Dashboard) Origin() string {
	origin := strings.ToLower(strings.TrimSuffix(d.URL, "/"))
	if origin == "" {
		origin = "http://" + strings.ToLower(d.Listen)
	}
	if strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

func (d Dashboard) check(p *problems, webhooks Webhooks) {
	host, _, _ := net.SplitHostPort(d.Listen)
	switch {
	case d.Listen == "" && d.URL != "":
		p.add("dashboard.listen", `is missing; add the address that your proxy forwards to, like "127.0.0.1:8780"`)
	case d.Listen == "":
	case !hasPort(d.Listen):
		p.add("dashboard.listen", `must be an address and a port, like "127.0.0.1:8780"`)
	case d.Listen == webhooks.Address():
		p.add("dashboard.listen", "is also where the webhooks listen; choose another port")
	case d.URL == "" && (host == "" || net.ParseIP(host).IsUnspecified()):
		p.add("dashboard.url", `is needed when listen covers every address; `+
			`write what you type into the browser, like "http://nas.local:8780"`)
	}
	if d.URL == "" {
		return
	}
	u, err := url.Parse(d.Origin())
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		d.Origin() != u.Scheme+"://"+u.Host {
		p.add("dashboard.url",
			`must be http:// or https:// and a host, with no path, like "https://vigil.example.com"; `+
				`the page needs a host name or port of its own`)
	}
}

func hasPort(address string) bool {
	_, port, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number != 0
}

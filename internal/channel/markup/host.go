package markup

import (
	"net/url"
	"strings"

	"golang.org/x/net/idna"
)

// hostNote returns what follows a link's label to show where it leads, or "" if the label begins with just that.
// Outside text can choose both label and address, so no link may hide its host.
func hostNote(label, link string) string {
	address, err := url.Parse(link)
	if err != nil {
		return " (" + link + ")"
	}
	host := strings.ToLower(address.Hostname())
	if ascii, err := idna.ToASCII(host); err == nil { // Letters of other scripts can look like Latin ones.
		host = ascii
	}
	host = strings.TrimPrefix(host, "www.")
	named := strings.TrimPrefix(strings.ToLower(label), address.Scheme+"://")
	named, _, _ = strings.Cut(strings.TrimPrefix(named, "www."), "/")
	if strings.TrimSuffix(named, ":"+address.Port()) == host && !strings.ContainsAny(label, " \n") {
		return ""
	}
	return " (" + host + ")"
}

// Package address finds hosts, mail addresses and account numbers in text, each in one spelling.
//
// A host is in lower case, without "www.", and with a port only if that is not the web's usual one.
package address

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
)

const (
	label = `[\p{Latin}0-9_][\p{Latin}0-9_-]*`
	name  = `(?:` + label + `\.)+` + label
)

var (
	// pattern has four alternatives, and the first that matches wins:
	// a URL, a mail address, a bare host with any path, and an IBAN.
	pattern = lazy.Regexp(`(?i:[a-z][a-z0-9+]*://(?:[^\s/?#@]*@)?` +
		`(\[[0-9a-f:.]+\](?::\d+)?|[\p{Latin}0-9_.-]+(?::\d+)?)[^\s<>"'()\[\],]*)` +
		`|([\p{Latin}0-9._%+-]+@` + name + `)` +
		`|((?:` + name + `|localhost)(?::\d+)?)(/[^\s<>"'()\[\],]*)?` +
		`|\b([A-Z]{2}\d{2}[A-Z0-9]{11,30})\b`)
	lastLabel = lazy.Regexp(`\.(\p{Latin}{2,}|xn--.*)$`)

	// fileEndings mostly end a file's name. Some are top-level domains too, so that a stranger could own "memory.md".
	fileEndings = strings.Fields("md py sh rs pl pm ps so cc tf zip mov java txt json yaml yml toml csv pdf doc " +
		"docx xls xlsx ppt pptx png jpg jpeg gif html js ts go log ics")
)

// Find returns the addresses in a text, in their order.
func Find(text string) (found []string) {
	for _, m := range pattern().FindAllStringSubmatch(text, -1) {
		switch inURL, mail, bare, path, account := m[1], m[2], m[3], m[4], m[5]; {
		case inURL != "":
			found = append(found, Host(inURL))
		case mail != "":
			found = append(found, strings.ToLower(mail))
		case account != "":
			found = append(found, account)
		case isHost(bare, path != ""):
			found = append(found, Host(bare))
		}
	}
	return found
}

// brokenPort matches a word in which a host is followed by a colon, and then by something other than a whole port.
var brokenPort = lazy.Regexp(`\S*(?:` + name + `|localhost|\]):\d*[^\s\d/?#.,;:!)\]>"'*` + "`" + `]\S*`)

// Named is Find for a text that gives rights. It leaves out a host whose port is malformed or computed, which would
// otherwise stand for all its ports.
func Named(text string) []string { return Find(brokenPort().ReplaceAllString(text, " ")) }

// isHost tells a host that is written without a scheme from a number or a file's name.
func isHost(word string, hasPath bool) bool {
	word = strings.ToLower(word)
	name := WithoutPort(word)
	if name == "localhost" || net.ParseIP(name) != nil {
		return true
	}
	ending := lastLabel().FindStringSubmatch(name)
	return ending != nil && (hasPath || strings.HasPrefix(name, "www.") || !slices.Contains(fileEndings, ending[1]))
}

// Host spells a host, which may have a port.
func Host(hostPort string) string {
	name, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		name = strings.Trim(hostPort, "[]")
	}
	name = strings.TrimRight(strings.ToLower(name), ".")
	if rest, ok := strings.CutPrefix(name, "www."); ok && strings.Contains(rest, ".") {
		name = rest
	}
	if port == "" || port == "80" || port == "443" {
		return name
	}
	return net.JoinHostPort(name, port)
}

// IsLoopback reports whether a host, given without a port, is this machine by its very spelling.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

// WithoutPort returns a host's name or IP address.
func WithoutPort(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		return name
	}
	return host
}

// HostOf returns the host that a request for a URL goes to. The scheme may be left out.
func HostOf(link string) (host string, ok bool) {
	link = strings.TrimSpace(link)
	if !strings.Contains(link, "://") {
		link = "https://" + link
	}
	u, err := url.Parse(link)
	if err != nil || u.Hostname() == "" {
		return "", false
	}
	return Host(u.Host), true
}

// Covers reports whether naming one address also names another.
// A host without a port stands for all its ports, and "*.example.com" for all hosts beneath it.
func Covers(named, target string) bool {
	if named == target {
		return true
	}
	if strings.Contains(target, "@") {
		return false
	}
	if parent, ok := strings.CutPrefix(named, "*."); ok {
		return Covers(parent, target) || strings.HasSuffix(target, "."+parent) ||
			strings.HasSuffix(WithoutPort(target), "."+parent)
	}
	return named == WithoutPort(target)
}

// This file finds an address's servers. It sends no password, and what it finds is only ever a proposal.

package connect

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"net"
	"net/http"
	"net/mail"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/config"
)

const (
	lookupPatience = 8 * time.Second
	maxAutoconfig  = 256 << 10
	maxRedirects   = 5
)

// Plan is what is known of an address before its owner is asked.
type Plan struct {
	// Source says where the servers come from, as a sentence.
	Source string `json:"source"`
	// Ways has at least one entry, the best first.
	Ways []Way `json:"ways"`
}

// Way is one way to log in. Its account holds no secret, and has no servers if none were found.
type Way struct {
	Title   string   `json:"title"`
	Steps   []string `json:"steps"`
	Account Account  `json:"account"`
}

// Finder looks servers up.
type Finder struct {
	Resolver  *net.Resolver
	Transport http.RoundTripper
}

// NewFinder asks the system's name server, or the one at the HOST:PORT in $VIGIL_DNS.
func NewFinder() Finder {
	resolver := &net.Resolver{}
	if server := os.Getenv("VIGIL_DNS"); server != "" {
		resolver.PreferGo = true
		resolver.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server)
		}
	}
	dialer := &net.Dialer{Resolver: resolver}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, DisableKeepAlives: true,
	}
	return Finder{resolver, transport}
}

func splitAddress(address string) (local, domain string, err error) {
	parsed, err := mail.ParseAddress(address)
	local, domain, _ = strings.Cut(address, "@")
	if err != nil || parsed.Address != address || strings.ContainsAny(domain, "/?#%[$") {
		// It is not repeated, since it may be the password.
		return "", "", errors.New("give the account's mail address, like ann@example.com")
	}
	return local, strings.ToLower(domain), nil
}

// Find proposes how to connect an address. One that the config has already keeps its servers.
func (f Finder) Find(ctx context.Context, cfg *config.Config, address string) (Plan, error) {
	local, domain, err := splitAddress(address)
	if err != nil {
		return Plan{}, err
	}
	if saved, ok := savedAccount(cfg, address); ok {
		return planAgain(saved), nil
	}
	for _, p := range mailProviders {
		if slices.Contains(p.domains, domain) {
			return Plan{"This address is at " + p.name + ".", p.ways(address)}, nil
		}
	}
	published, exchanger := f.lookUp(ctx, address, local, domain)
	if p := providerOf(cmp.Or(published.IMAP, exchanger)); p != nil {
		return Plan{"The mail of " + domain + " is at " + p.name + ".", p.ways(address)}, nil
	}
	source := "These are the servers that " + domain + " names. Go on only if you know them."
	if published.IMAP+published.CalDAV == "" {
		source = domain + " names no servers. Its provider's help pages have them, under IMAP and CalDAV."
	}
	return Plan{source, []Way{otherWay(published)}}, nil
}

// planAgain offers the saved account first, and then its provider's other ways.
func planAgain(saved Account) Plan {
	ways := []Way{otherWay(saved)}
	if p := providerOf(saved.IMAP); p != nil {
		for _, way := range p.ways(saved.Address) {
			if way.Account.OAuth.IsSet() == saved.OAuth.IsSet() {
				ways[0].Title, ways[0].Steps = way.Title, way.Steps
			} else {
				ways = append(ways, way)
			}
		}
	}
	if saved.OAuth.IsSet() {
		ways[0].Title, ways[0].Steps = "Sign in again with the same app", []string{}
	}
	return Plan{"This account is connected already, and gets a new login.", ways}
}

// lookUp returns the servers that a domain publishes, and the host that receives its mail.
func (f Finder) lookUp(ctx context.Context, address, local, domain string) (a Account, exchanger string) {
	ctx, cancel := context.WithTimeout(ctx, lookupPatience)
	defer cancel()
	var own, wellKnown, records Account
	var lookups sync.WaitGroup
	file := "/mail/config-v1.1.xml?emailaddress=" + url.QueryEscape(address)
	fill := strings.NewReplacer("%EMAILADDRESS%", address, "%EMAILLOCALPART%", local, "%EMAILDOMAIN%", domain)
	lookups.Go(func() { own = f.autoconfig(ctx, "https://autoconfig."+domain+file, fill) })
	lookups.Go(func() { wellKnown = f.autoconfig(ctx, "https://"+domain+"/.well-known/autoconfig"+file, fill) })
	lookups.Go(func() { records = f.mailRecords(ctx, domain) })
	var calDAV string
	lookups.Go(func() { calDAV = f.calDAV(ctx, domain) })
	lookups.Go(func() {
		if hosts, _ := f.Resolver.LookupMX(ctx, domain+"."); len(hosts) > 0 {
			exchanger = hosts[0].Host
		}
	})
	lookups.Wait()
	a = cmp.Or(own, wellKnown, records)
	a.Address, a.CalDAV = address, calDAV
	if strings.Contains(calDAV, nextcloudPath) {
		a.CalendarUser = local
	}
	return a, exchanger
}

// get follows redirects only over TLS, so that nobody on the way can name a server.
func (f Finder) get(ctx context.Context, address string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: f.Transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != "https" || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return client.Do(req)
}

// autoconfigServer is a server in Thunderbird's format.
type autoconfigServer struct {
	Type     string `xml:"type,attr"`
	Host     string `xml:"hostname"`
	Port     uint16 `xml:"port"`
	Socket   string `xml:"socketType"`
	Username string `xml:"username"`
}

// autoconfig returns the zero Account unless the file names an IMAP server with TLS.
func (f Finder) autoconfig(ctx context.Context, address string, fill *strings.Replacer) Account {
	resp, err := f.get(ctx, address)
	if err != nil {
		return Account{}
	}
	defer resp.Body.Close()
	var file struct {
		Incoming []autoconfigServer `xml:"emailProvider>incomingServer"`
		Outgoing []autoconfigServer `xml:"emailProvider>outgoingServer"`
	}
	err = xml.NewDecoder(io.LimitReader(resp.Body, maxAutoconfig)).Decode(&file)
	if err != nil || resp.StatusCode != http.StatusOK {
		return Account{}
	}
	first := func(servers []autoconfigServer, kind string) (server, username string, startTLS bool) {
		for _, s := range servers {
			if s.Type == kind && (s.Socket == "SSL" || s.Socket == "STARTTLS") {
				host := fill.Replace(strings.TrimSpace(s.Host))
				return hostPort(host, s.Port), fill.Replace(strings.TrimSpace(s.Username)), s.Socket == "STARTTLS"
			}
		}
		return "", "", false
	}
	var a Account
	if a.IMAP, a.Username, a.StartTLS = first(file.Incoming, "imap"); a.IMAP != "" {
		a.SMTP, _, a.SMTPStartTLS = first(file.Outgoing, "smtp")
	}
	return a
}

func hostPort(host string, port uint16) string {
	return net.JoinHostPort(strings.TrimSuffix(host, "."), strconv.Itoa(int(port)))
}

// service returns "" unless the domain has an SRV record that offers the service.
func (f Finder) service(ctx context.Context, name, domain string) string {
	_, records, _ := f.Resolver.LookupSRV(ctx, name, "tcp", domain+".")
	if len(records) == 0 || records[0].Target == "." {
		return ""
	}
	return hostPort(records[0].Target, records[0].Port)
}

// mailRecords follows RFC 6186 and RFC 8314.
func (f Finder) mailRecords(ctx context.Context, domain string) (a Account) {
	either := func(withTLS, upgraded string) (server string, startTLS bool) {
		if server = f.service(ctx, withTLS, domain); server != "" {
			return server, false
		}
		server = f.service(ctx, upgraded, domain)
		return server, server != ""
	}
	a.IMAP, a.StartTLS = either("imaps", "imap")
	a.SMTP, a.SMTPStartTLS = either("submissions", "submission")
	return a
}

// calDAV follows RFC 6764. It returns where the well-known address leads, if a login is asked for there.
func (f Finder) calDAV(ctx context.Context, domain string) string {
	named := strings.TrimSuffix(f.service(ctx, "caldavs", domain), ":443")
	if resp, err := f.get(ctx, "https://"+cmp.Or(named, domain)+"/.well-known/caldav"); err == nil {
		resp.Body.Close()
		if resp.StatusCode == http.StatusUnauthorized {
			return resp.Request.URL.String()
		}
	}
	if named == "" {
		return ""
	}
	return "https://" + named
}

package calendar

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/icholy/digest"
	"golang.org/x/net/publicsuffix"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool"
)

const (
	maxRedirects   = 10
	maxCollections = 100

	findCalendars = `<propfind xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><prop>` +
		`<resourcetype/><displayname/><current-user-principal/><current-user-privilege-set/>` +
		`<c:calendar-home-set/><c:supported-calendar-component-set/></prop></propfind>`
	findAddresses = `<propfind xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><prop>` +
		`<current-user-principal/><c:calendar-user-address-set/></prop></propfind>`
	findEvents = `<calendar-query xmlns="urn:ietf:params:xml:ns:caldav" xmlns:d="DAV:">` +
		`<d:prop><d:getetag/><calendar-data/></d:prop>` +
		`<filter><comp-filter name="VCALENDAR"><comp-filter name="VEVENT"><time-range start="%sZ" end="%sZ"/>` +
		`</comp-filter></comp-filter></filter></calendar-query>`
)

var (
	errLogin = errors.New(`the login was refused; check "username" and "password" ` +
		`(many providers want an app password)`)
	errToken = errors.New("the server refused the sign-in; check that it was made as the account in \"username\", " +
		"and make it again with `vigil connect`")
	errChanged = errors.New("somebody has changed that event meanwhile, so it was left as it is")
)

// A server is a CalDAV account. The requests are written here because go-webdav's client cannot make a DELETE
// conditional, drops the host of a calendar home, and hands over only what go-ical can decode, where an undo needs the
// exact text.
type server struct {
	source
	client *http.Client
	direct *http.Transport
}

// A collection is one calendar of an account.
type collection struct {
	url, name string
	// label is the source's name, with the collection's if there are several.
	label    string
	readOnly bool
}

// An object is one event or series as the server keeps it. Its text is empty if it does not exist.
type object struct {
	in              collection
	url, etag, text string
	// outlook is set if Graph gave it. Its text is then made from this.
	outlook *outlookEvent
}

func (s source) connect() (server, error) {
	roots, err := tool.TrustedRoots(s.CAFile)
	direct := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}
	// It answers a server that refuses Basic and asks for Digest, as Baikal does by default.
	var transport http.RoundTripper = &digest.Transport{Username: s.Username, Password: s.Password, Transport: direct}
	if s.OAuth.IsSet() {
		transport = s.session.Transport(direct)
	}
	return server{s, &http.Client{
		Transport: transport,
		// It would turn PROPFIND into GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, direct}, err
}

func (s server) close() { s.direct.CloseIdleConnections() }

type answer struct {
	status     int
	etag, body string
	url        *url.URL
}

func (a answer) failure() error {
	advice := `check "caldav"`
	switch {
	case a.status == http.StatusPreconditionFailed:
		return errChanged
	case a.status == http.StatusForbidden && strings.Contains(a.body, "accessNotConfigured"): // Google's reason.
		advice = "enable the CalDAV API in the Google Cloud project of your app"
	case a.status == http.StatusForbidden:
		advice = "this login may not do that"
	case a.status == http.StatusBadRequest || a.status == http.StatusUnsupportedMediaType:
		advice = "it does not accept that"
	case a.status >= 500 || a.status == http.StatusTooManyRequests:
		advice = "try again later"
	}
	return fmt.Errorf("the server answered %d %s; %s", a.status, http.StatusText(a.status), advice)
}

// follow resolves an address that the server gave. The password is sent to it, so another host is accepted only over
// HTTPS.
func (a answer) follow(href string) (string, error) {
	to, err := a.url.Parse(strings.TrimSpace(href))
	if err != nil || a.url.Scheme == "https" && to.Scheme != "https" ||
		a.url.Scheme != "https" && to.Hostname() != a.url.Hostname() {
		return "", fmt.Errorf(`the server points to %q, where the password is not safe; check "caldav"`,
			clip.Line(href, 100))
	}
	return to.String(), nil
}

// do makes a request, with headers as pairs of name and value.
func (s server) do(ctx context.Context, method, address, body string, headers ...string) (a answer, err error) {
	for range maxRedirects {
		req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
		if err != nil {
			return a, errors.New(`"caldav" is not a valid URL`)
		}
		if s.OAuth.IsSet() && !sameHost(address, s.CalDAV) {
			return a, fmt.Errorf(`the server points to %s, where the token is not safe; check "caldav"`, req.URL.Host)
		}
		if s.ownSiteOnly && !sameSite(req.URL.Hostname(), s.CalDAV) {
			return a, fmt.Errorf("the server points to %s://%s; if you trust that with the password, give it as the "+
				"calendar's address", req.URL.Scheme, req.URL.Host)
		}
		if s.Username != "" && !s.OAuth.IsSet() {
			req.SetBasicAuth(s.Username, s.Password)
		}
		for pair := range slices.Chunk(headers, 2) {
			req.Header.Set(pair[0], pair[1])
		}
		resp, err := s.client.Do(req)
		if err != nil {
			return a, withoutURL(err, "caldav")
		}
		data, err := io.ReadAll(io.LimitReader(resp.Body, maxFeedBytes+1))
		resp.Body.Close()
		a = answer{resp.StatusCode, resp.Header.Get("ETag"), string(data), req.URL}
		switch next := resp.Header.Get("Location"); {
		case a.status == http.StatusUnauthorized && s.OAuth.IsSet():
			return a, errToken
		case a.status == http.StatusUnauthorized: // First, since the Digest transport has closed such a body.
			return a, errLogin
		case err != nil:
			return a, withoutURL(err, "caldav")
		case len(data) > maxFeedBytes:
			return a, fmt.Errorf("the server sent more than %d MiB; ask for a shorter range", maxFeedBytes>>20)
		case a.status/100 != 3 || next == "":
			return a, nil
		default:
			if address, err = a.follow(next); err != nil {
				return a, err
			}
		}
	}
	return a, errors.New(`the server redirects without end; check "caldav"`)
}

func sameHost(a, b string) bool {
	first, err := url.Parse(a)
	second, otherErr := url.Parse(b)
	return err == nil && otherErr == nil && strings.EqualFold(first.Hostname(), second.Hostname())
}

// sameSite reports whether a host has the same owner as that of an address, as each of iCloud's many has.
func sameSite(host, address string) bool {
	own, err := url.Parse(address)
	if err != nil {
		return false
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(own.Hostname()))
	below := err == nil && strings.HasSuffix("."+strings.ToLower(host), "."+site)
	return below || strings.EqualFold(host, own.Hostname())
}

// OnOwnSites keeps passwords from following a server to another domain, which their owner has not been shown.
func (c *Client) OnOwnSites() *Client {
	for i := range c.sources {
		c.sources[i].ownSiteOnly = true
	}
	return c
}

// A resource is one entry of a multistatus. Properties that it lacks come empty, in a propstat of their own.
type resource struct {
	Href       string     `xml:"href"`
	Calendar   []struct{} `xml:"propstat>prop>resourcetype>calendar"`
	Name       string     `xml:"propstat>prop>displayname"`
	Principal  string     `xml:"propstat>prop>current-user-principal>href"`
	Homes      []string   `xml:"propstat>prop>calendar-home-set>href"`
	Addresses  []string   `xml:"propstat>prop>calendar-user-address-set>href"`
	ETag       string     `xml:"propstat>prop>getetag"`
	Data       string     `xml:"propstat>prop>calendar-data"`
	Components []struct {
		Name string `xml:"name,attr"`
	} `xml:"propstat>prop>supported-calendar-component-set>comp"`
	Privileges []struct {
		Kinds []struct{ XMLName xml.Name } `xml:",any"`
	} `xml:"propstat>prop>current-user-privilege-set>privilege"`
}

func (r resource) holdsEvents() bool {
	for _, component := range r.Components {
		if strings.EqualFold(component.Name, "VEVENT") {
			return r.Calendar != nil
		}
	}
	return r.Calendar != nil && r.Components == nil
}

func (r resource) readOnly() bool {
	for _, privilege := range r.Privileges {
		for _, kind := range privilege.Kinds {
			if slices.Contains([]string{"all", "write", "write-content", "bind"}, kind.XMLName.Local) {
				return false
			}
		}
	}
	return r.Privileges != nil
}

// ask makes a PROPFIND or REPORT, and makes all addresses in its answer absolute.
func (s server) ask(ctx context.Context, method, address, depth, body string) ([]resource, error) {
	a, err := s.do(ctx, method, address, xml.Header+body,
		"Depth", depth, "Content-Type", "application/xml; charset=utf-8")
	if err != nil {
		return nil, err
	}
	if a.status != http.StatusMultiStatus {
		return nil, a.failure()
	}
	var all struct {
		Resources []resource `xml:"response"`
	}
	// Servers pass on control characters from an event, which XML forbids.
	text := strings.Map(func(r rune) rune {
		if r < ' ' && !strings.ContainsRune("\t\r\n", r) {
			return -1
		}
		return r
	}, a.body)
	if err := xml.Unmarshal([]byte(text), &all); err != nil {
		return nil, fmt.Errorf(`the answer is not CalDAV; check "caldav": %s`, clip.Line(err.Error(), 100))
	}
	for i := range all.Resources {
		r := &all.Resources[i]
		hrefs := []*string{&r.Href, &r.Principal}
		for j := range r.Homes {
			hrefs = append(hrefs, &r.Homes[j])
		}
		for _, href := range hrefs {
			if *href != "" && err == nil {
				*href, err = a.follow(*href)
			}
		}
	}
	return all.Resources, err
}

// discover finds the calendars that hold events: the one at the configured address, or else the account's.
func (s server) discover(ctx context.Context) ([]collection, error) {
	found, err := s.calendarsFrom(ctx, s.CalDAV)
	if start, bad := url.Parse(s.CalDAV); found == nil && bad == nil && !errors.Is(err, errLogin) {
		start.Path, start.RawPath = "/.well-known/caldav", ""
		if known, knownErr := s.calendarsFrom(ctx, start.String()); known != nil || errors.Is(knownErr, errLogin) {
			found, err = known, knownErr
		}
	}
	if err != nil {
		return nil, err
	}
	var all []collection
	for _, r := range found {
		name := clip.Line(cmp.Or(strings.TrimSpace(r.Name), path.Base(r.Href)), 60)
		all = append(all, collection{url: strings.TrimSuffix(r.Href, "/") + "/", name: name, readOnly: r.readOnly()})
	}
	return s.choose(all)
}

// choose returns those of an account's calendars that the config asks for, with their labels.
func (s source) choose(all []collection) (collections []collection, _ error) {
	var names []string
	for _, in := range all {
		names = append(names, in.name)
		if s.Collection == "" || strings.EqualFold(s.Collection, in.name) {
			in.label = s.Name
			collections = append(collections, in)
		}
	}
	switch {
	case names == nil:
		return nil, errors.New(`no calendar was found there; check "caldav", or create one with a calendar program`)
	case collections == nil:
		return nil, fmt.Errorf(`there is no calendar %q; set "collection" to one of: %s`, s.Collection,
			strings.Join(names, ", "))
	case len(collections) > maxCollections:
		return nil, fmt.Errorf(`the account has more than %d calendars; name one in "collection"`, maxCollections)
	case len(collections) > 1:
		for i := range collections {
			collections[i].label += "/" + collections[i].name
		}
	}
	slices.SortFunc(collections, func(a, b collection) int { return cmp.Compare(a.label, b.label) })
	return collections, nil
}

// calendarsFrom goes from any address on the server to the user's principal, and from there to the folders that hold
// their calendars.
func (s server) calendarsFrom(ctx context.Context, address string) (calendars []resource, err error) {
	here, err := s.ask(ctx, "PROPFIND", address, "0", findCalendars)
	if err == nil && len(here) > 0 && here[0].Calendar == nil && here[0].Homes == nil && here[0].Principal != "" {
		here, err = s.ask(ctx, "PROPFIND", here[0].Principal, "0", findCalendars)
	}
	if err != nil || len(here) == 0 {
		return nil, err
	}
	if here[0].Calendar != nil {
		return here[:1], nil
	}
	for _, home := range here[0].Homes {
		inside, err := s.ask(ctx, "PROPFIND", home, "1", findCalendars)
		if err != nil {
			return nil, err
		}
		calendars = append(calendars, slices.DeleteFunc(inside, func(r resource) bool { return !r.holdsEvents() })...)
	}
	return calendars, nil
}

// query returns the objects with a date in a range, and perhaps more. It widens the range by a day at each end, because
// the server may place all-day events in another zone.
func (s server) query(ctx context.Context, in collection, from, to time.Time) (objects []object, err error) {
	body := fmt.Sprintf(findEvents, from.UTC().Add(-day).Format(timeValue), to.UTC().Add(day).Format(timeValue))
	found, err := s.ask(ctx, "REPORT", in.url, "1", body)
	for _, r := range found {
		if r.Data != "" && err == nil {
			// XML has changed the line ends.
			text := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(strings.TrimSpace(r.Data) + "\n")
			objects = append(objects, object{in: in, url: r.Href, etag: strings.TrimSpace(r.ETag), text: text})
		}
	}
	return objects, err
}

func (s server) get(ctx context.Context, address string) (object, error) {
	// A server that compresses also weakens or alters the ETag.
	a, err := s.do(ctx, http.MethodGet, address, "", "Accept", "text/calendar", "Accept-Encoding", "identity")
	switch {
	case err != nil || a.status == http.StatusNotFound || a.status == http.StatusGone:
		return object{url: address}, err
	case a.status != http.StatusOK:
		return object{}, a.failure()
	}
	return object{url: address, etag: a.etag, text: a.body}, nil
}

var errUnanswered = errors.New("the change may have been made all the same")

// replace overwrites old with text, or deletes it if text is empty. It fails if the server's copy has changed.
// It returns the new ETag, if the server gives one.
func (s server) replace(ctx context.Context, old object, text string) (etag string, err error) {
	method, headers := http.MethodPut, []string{"If-Match", old.etag}
	switch {
	case old.text == "" && s.OAuth.Provider == config.Google: // It supports no condition but If-Match.
		headers = nil
	case old.text == "":
		headers = []string{"If-None-Match", "*"}
	case old.etag == "":
		return "", errors.New("the server gives events no ETag, so a change could overwrite somebody else's")
	}
	if text == "" {
		method = http.MethodDelete
	} else {
		headers = append(headers, "Content-Type", "text/calendar; charset=utf-8")
	}
	a, err := s.do(ctx, method, old.url, text, headers...)
	switch {
	case err != nil && a.status == 0 && !errors.As(err, new(*signin.NotSentError)):
		return "", fmt.Errorf("%w; %w", err, errUnanswered)
	case err != nil:
		return "", err
	case a.status == http.StatusNotFound && old.text != "":
		return "", errChanged
	case a.status >= http.StatusInternalServerError: // It may come from a gateway that has given up waiting.
		return "", fmt.Errorf("%w; %w", a.failure(), errUnanswered)
	case a.status/100 != 2:
		return "", a.failure()
	}
	return a.etag, nil
}

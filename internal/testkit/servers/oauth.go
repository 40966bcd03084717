package servers

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakeidentity"
)

const oauth23 = `
auth_mechanisms = plain xoauth2
passdb {
  driver = oauth2
  mechanisms = xoauth2
  args = DIR/oauth2
}
`

const oauthArgs23 = `
introspection_mode = post
introspection_url = INTROSPECT
username_attribute = username
active_attribute = active
active_value = true
`

const oauth24 = `
auth_mechanisms = plain xoauth2
oauth2 {` + oauthArgs23 + `}
`

// StartDovecotWithOAuth is StartDovecot for a server that also takes an identity server's tokens, by XOAUTH2.
func StartDovecotWithOAuth(t testing.TB, identity *fakeidentity.Server) Dovecot {
	return startDovecot(t, identity.IntrospectURL, nil)
}

// StartSMTPWithOAuth is StartSMTP for a server that also takes an identity server's tokens, by XOAUTH2.
func StartSMTPWithOAuth(t testing.TB, d Dovecot, identity *fakeidentity.Server) SMTP {
	return startSMTP(t, d, identity.IntrospectURL)
}

// AsGoogle returns the address of a front for the server that takes only tokens with the calendar's scope, and that
// names the user's mail address as a server does which sends invitations. It sends none.
func (r Radicale) AsGoogle(t testing.TB, identity *fakeidentity.Server) string {
	radicale := httputil.NewSingleHostReverseProxy(must(url.Parse(r.URL)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		user, scopes := identity.Lookup(strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "))
		body := must(io.ReadAll(req.Body))
		switch {
		case user == "":
			w.WriteHeader(http.StatusUnauthorized)
		case !slices.Contains(scopes, "https://www.googleapis.com/auth/calendar"):
			w.WriteHeader(http.StatusForbidden)
		case req.Header.Get("If-None-Match") != "": // Google's guide lists it as unsupported.
			w.WriteHeader(http.StatusBadRequest)
		case req.URL.Path == "/"+CalendarUser+"/" && bytes.Contains(body, []byte("calendar-user-address-set")):
			w.WriteHeader(http.StatusMultiStatus)
			fmt.Fprintf(w, `<multistatus xmlns="DAV:"><response><href>/%s/</href><propstat><prop>`+
				`<c:calendar-user-address-set xmlns:c="urn:ietf:params:xml:ns:caldav"><href>mailto:%s</href>`+
				`</c:calendar-user-address-set></prop></propstat></response></multistatus>`, CalendarUser, user)
		default:
			req.Body = io.NopCloser(bytes.NewReader(body))
			req.SetBasicAuth(CalendarUser, Password)
			radicale.ServeHTTP(w, req)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

package signin

import (
	"cmp"
	"context"
	"net/http"
	"sync"

	"github.com/vigil/vigil/internal/config"
)

// Session hands out the tokens of one sign-in for one use. It is safe for concurrent use.
type Session struct {
	store   Store
	subject Subject
	// address and clientID must be those of the sign-in. An empty clientID matches any.
	address, clientID string
	scope             string

	mu   sync.Mutex
	told *report
}

// A report is what the store's Changed was last told. A new token is news too: the sign-in may have lapsed and been
// made again without this session seeing it.
type report struct {
	lapsed bool
	token  string
}

// Account returns a session of an account. It reads nothing yet, and so sees a sign-in that is made later.
func (s Store) Account(username string, app config.OAuth, use Use) *Session {
	return &Session{
		store: s, subject: Account(username), address: endpoint(app).TokenURL, clientID: app.ClientID,
		scope: scopes[app.Provider][use],
	}
}

// MCPServer returns the session of the server at an address. A server may need no sign-in, and only its answers show
// whether one works, so its client calls Report.
func (s Store) MCPServer(name, address string) *Session {
	return &Session{store: s, subject: MCPServer(name), address: address}
}

// Token returns an access token other than the one that was rejected. A sign-in's own failure is an Error.
func (s *Session) Token(ctx context.Context, rejected string) (string, error) {
	login, err := s.read()
	if err == nil && s.needsRefresh(login, rejected) {
		err = s.store.locked(ctx, s.subject, func() (err error) {
			login, err = s.read() // Another process may have refreshed it meanwhile.
			if err != nil || !s.needsRefresh(login, rejected) {
				return err
			}
			if err := login.refresh(ctx, s.subject, s.scope); err != nil {
				return err
			}
			return s.store.write(s.subject, login)
		})
	}
	if err == nil && login.lapsed() {
		err = &Error{Cause: cmp.Or(login.Lapse, Lapsed), Subject: s.subject}
	}
	var token string
	if err == nil {
		token = login.access(s.scope).AccessToken
	}
	if ended := HasEnded(err); !s.subject.MCP && (err == nil || ended) {
		s.tell(report{ended, token})
	}
	return token, err
}

// Exists reports whether there is a sign-in, even one that has lapsed.
func (s *Session) Exists() bool {
	_, err := s.read()
	return CauseOf(err) != Missing
}

// HasEnded reports whether an error of Token means that there are no tokens until the owner signs in.
func HasEnded(err error) bool {
	cause := CauseOf(err)
	return cause == Missing || cause == Lapsed || cause == WrongClient
}

func (s *Session) read() (*Login, error) {
	login, err := s.store.read(s.subject)
	switch {
	case err != nil:
		return nil, err
	case login == nil || login.URL != s.address || s.clientID != "" && login.ClientID != s.clientID:
		return nil, &Error{Cause: Missing, Subject: s.subject}
	case s.scope != "" && !login.lapsed() && !covers(login.Scopes, s.scope):
		return nil, &Error{Cause: MissingScope, Subject: s.subject, Detail: s.scope}
	}
	return login, nil
}

func (s *Session) needsRefresh(login *Login, rejected string) bool {
	token := login.access(s.scope)
	// Valid is false from ten seconds before a token expires.
	return !login.lapsed() && (token.AccessToken == rejected || !token.Valid())
}

// Report passes on to the store's Changed whether the sign-in has lapsed, unless that is no news.
func (s *Session) Report(lapsed bool) { s.tell(report{lapsed: lapsed}) }

func (s *Session) tell(r report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store.Changed != nil && (s.told == nil || *s.told != r) {
		s.told = &r
		s.store.Changed(s.subject, r.lapsed)
	}
}

// Transport adds the token to every request, so its client must follow no redirect to another service.
// A request that is refused with 401 is sent once more, with a new token.
func (s *Session) Transport(next http.RoundTripper) http.RoundTripper { return bearer{s, next} }

type bearer struct {
	session *Session
	next    http.RoundTripper
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, token, err := b.send(req, "")
	repeatable := req.Body == nil || req.GetBody != nil
	if err == nil && resp.StatusCode == http.StatusUnauthorized && repeatable {
		resp.Body.Close()
		resp, _, err = b.send(req, token)
	}
	return resp, err
}

func (b bearer) send(req *http.Request, rejected string) (_ *http.Response, token string, err error) {
	if token, err = b.session.Token(req.Context(), rejected); err != nil {
		return nil, "", &NotSentError{err}
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	if rejected != "" && req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, "", err
		}
	}
	resp, err := b.next.RoundTrip(req)
	return resp, token, err
}

// NotSentError is a Transport's failure to get a token. The service has not acted on the request.
type NotSentError struct{ Err error }

func (e *NotSentError) Error() string { return e.Err.Error() }
func (e *NotSentError) Unwrap() error { return e.Err }

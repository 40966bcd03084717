package page

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	linkLife = 10 * time.Minute
	maxLinks = 5
	// A session ends once it has not been used for idleLife. Its use is recorded once in each useGap.
	idleLife = 30 * 24 * time.Hour
	useGap   = time.Hour
	// maxTokens is how many tokens of `vigil dashboard` stay masked.
	maxTokens = 5
)

var (
	errSignedOut = errors.New("this browser is not signed in")
	errBadLink   = errors.New("that link has been used, has expired, or is from before Vigil restarted")
)

// Sessions knows who may open the page, and keeps all that opens it from models, traces and logs.
type Sessions struct {
	Store   *store.Store
	Secrets *secret.Masker
	Config  func() *config.Config
	// Serving says why the daemon's own page cannot be opened now, or is nil.
	Serving func() error

	mu sync.Mutex
	// links are in memory alone, as the masking of their codes is, so that no code outlives its masking.
	links []signInLink
}

// signInLink is one that has not been used yet.
type signInLink struct {
	code    string
	user    chat.Address
	expires time.Time
}

// offer makes a code good for one sign-in, and from now on masks it.
func (s *Sessions) offer(code string, user chat.Address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links = append(s.links[max(0, len(s.links)-maxLinks+1):], signInLink{code, user, time.Now().Add(linkLife)})
	var codes []string
	for _, link := range s.links {
		codes = append(codes, link.code)
	}
	s.Secrets.Rotate("sign-in links", codes...)
}

func (s *Sessions) take(code string) (user chat.Address, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.links, func(l signInLink) bool {
		return subtle.ConstantTimeCompare([]byte(l.code), []byte(code)) == 1
	})
	if i < 0 {
		return user, false
	}
	link := s.links[i]
	s.links = slices.Delete(s.links, i, i+1)
	return link.user, time.Now().Before(link.expires)
}

// forgetLinks makes every link that is out worthless.
func (s *Sessions) forgetLinks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links = nil
}

// redeem uses up a code, and starts a session.
func (s *Sessions) redeem(code, userAgent string) (path, cookie string, err error) {
	user, ok := s.take(code)
	if !ok {
		return "", "", errBadLink
	}
	path, cookie = rand.Text(), rand.Text()
	return path, cookie, s.Store.Write(func(tx *store.Tx) error {
		err := errors.Join(tx.RemoveWebSessions(time.Now().Add(-idleLife)),
			tx.AddWebSession(hash(cookie), store.WebSession{Path: path, User: user, Browser: browserName(userAgent)}))
		return errors.Join(err, s.MaskAddresses(tx.Reader))
	})
}

func hash(cookie string) string {
	sum := sha256.Sum256([]byte(cookie))
	return hex.EncodeToString(sum[:])
}

// find returns the session of a path and its cookie. It holds only while its user is an owner.
func (s *Sessions) find(path, cookie string) (store.WebSession, error) {
	session, err := s.Store.WebSession(hash(cookie), time.Now().Add(-idleLife))
	if errors.Is(err, store.ErrNotFound) {
		return session, errSignedOut
	}
	people, loadErr := access.Load(s.Config(), s.Store.Reader)
	err = errors.Join(err, loadErr)
	switch {
	case err != nil:
	case session.Path != path || !people.IsOwner(session.User):
		err = errSignedOut
	case time.Since(session.Used) >= useGap:
		err = s.Store.Write(func(tx *store.Tx) error { return tx.TouchWebSession(session.ID) })
	}
	return session, err
}

// MaskAddresses masks the secret part of every address of the page, since people paste those into chats.
func (s *Sessions) MaskAddresses(db *store.Reader) error {
	secrets, noteErr := store.DashboardTokens.Get(db)
	sessions, err := db.WebSessions(time.Now().Add(-idleLife))
	for _, session := range sessions {
		secrets = append(secrets, session.Path)
	}
	s.Secrets.Rotate("page addresses", secrets...)
	return errors.Join(noteErr, err)
}

// browserName describes a browser with known names only, since anybody can write the header.
// The order matters, because Edge's header also names Chrome, and Chrome's names Safari.
func browserName(userAgent string) string {
	first := func(otherwise string, names ...[2]string) string {
		for _, name := range names {
			if strings.Contains(userAgent, name[0]) {
				return name[1]
			}
		}
		return otherwise
	}
	browsers := [][2]string{
		{"Edg", "Edge"}, {"Firefox", "Firefox"}, {"FxiOS", "Firefox"},
		{"Chrome", "Chrome"}, {"CriOS", "Chrome"}, {"Safari", "Safari"},
	}
	systems := [][2]string{
		{"Android", " on Android"}, {"iPhone", " on iPhone"}, {"iPad", " on iPad"},
		{"Mac", " on macOS"}, {"Windows", " on Windows"}, {"Linux", " on Linux"},
	}
	return first("A browser", browsers...) + first("", systems...)
}

package page

import (
	"crypto/rand"
	"crypto/sha256"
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
)

const (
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

// List implements api.Sessions.
func (s *Sessions) List(db *store.Reader) ([]store.WebSession, error) {
	sessions, err := db.WebSessions(time.Now().Add(-idleLife))
	return append([]store.WebSession{}, sessions...), err
}

// SignOutAll implements api.Sessions.
func (s *Sessions) SignOutAll(tx *store.Tx) error {
	tx.After(s.forgetLinks)
	return errors.Join(markSignOut(s.Config().Home), tx.RemoveAllWebSessions())
}

// MaskToken implements api.Sessions.
func (s *Sessions) MaskToken(tx *store.Tx, token string) error {
	known, err := store.DashboardTokens.Get(tx.Reader)
	if err != nil {
		return err
	}
	tokens := slices.Compact(append(known, strings.Fields(token)...))
	if err := store.DashboardTokens.Set(tx, tokens[max(0, len(tokens)-maxTokens):]); err != nil {
		return err
	}
	return s.MaskAddresses(tx.Reader)
}

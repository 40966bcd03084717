package page

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// NewLink implements api.Sessions. The code is in the fragment, which no link preview or proxy ever receives.
func (s *Sessions) NewLink(tx *store.Tx, user chat.Address) (api.Link, error) {
	if err := s.Serving(); err != nil {
		return api.Link{}, err
	}
	code := rand.Text()
	tx.After(func() { s.offer(code, user) }) // Once the answer is queued, or that would be masked too.
	return api.Link{URL: s.Config().Dashboard.Origin() + "/#signin=" + code, Minutes: int(linkLife.Minutes())}, nil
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

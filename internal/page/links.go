package page

import (
	"crypto/rand"
	"crypto/subtle"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	linkLife = 10 * time.Minute
	maxLinks = 5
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

package setup

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

// awaitRound is how long AwaitSignIn waits before it has the page ask again, which is less than proxies allow.
const awaitRound = 20 * time.Second

// Link names an open sign-in by its link. Pasted is the address at which the browser ended.
type Link struct {
	Link   string `json:"link"`
	Pasted string `json:"pasted,omitempty"`
}

// signIns holds the latest sign-in, which outlives the request that began it. A new one ends it.
type signIns struct {
	mu     sync.Mutex
	latest *signIn
}

type signIn struct {
	*connect.Connection
	cancel context.CancelFunc
	// ended is closed once done and err are set.
	ended chan struct{}
	done  Done
	err   error
}

func (s *signIns) replace(next *signIn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil {
		s.latest.cancel()
		<-s.latest.ended
	}
	s.latest = next
}

func (s *signIns) withLink(link string) (*signIn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil || s.latest.SignIn.URL != link {
		return nil, errors.New("that sign-in is no longer open; start again")
	}
	return s.latest, nil
}

func (s *service) find(ctx context.Context, r Address) (connect.Plan, error) {
	cfg, err := config.Load(s.home)
	if err != nil {
		return connect.Plan{}, err
	}
	return connect.NewFinder().Find(ctx, cfg, r.Address)
}

func (s *service) saveAccount(ctx context.Context, a connect.Account) (Done, error) {
	a.Password, a.OAuth.ClientSecret = config.Literal(a.Password), typed(a.OAuth.ClientSecret)
	connection, err := connect.Begin(s.home, a)
	if err != nil {
		return Done{}, err
	}
	finish := func(ctx context.Context) (Done, error) {
		defer connection.Close()
		text, err := connection.Finish(ctx)
		return s.saved(ctx, text, err)
	}
	if connection.SignIn == nil {
		return finish(ctx)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // A sign-in has a time limit of its own.
	open := &signIn{Connection: connection, cancel: cancel, ended: make(chan struct{})}
	s.signIns.replace(open)
	go func() {
		defer close(open.ended)
		open.done, open.err = finish(ctx)
	}()
	return Done{Link: connection.SignIn.URL}, nil
}

func (s *service) awaitSignIn(ctx context.Context, r Link) (Done, error) {
	open, err := s.signIns.withLink(r.Link)
	if err != nil {
		return Done{}, err
	}
	select {
	case <-open.ended:
		return open.done, open.err
	case <-time.After(awaitRound):
	case <-ctx.Done():
	}
	return Done{Link: r.Link}, nil
}

func (s *service) paste(_ context.Context, r Link) (api.None, error) {
	open, err := s.signIns.withLink(r.Link)
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, open.SignIn.Paste(r.Pasted)
}

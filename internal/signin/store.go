// Package signin is Vigil's one OAuth sign-in, for mail, calendars, MCP servers and a ChatGPT plan.
//
// To sign an account in, call Begin and show the attempt's URL. Wait returns once the browser has come back, or Paste
// has been given the address at which it ended. What it returns lives in memory, where it can be tried, until Save.
//
// To use a sign-in, ask a Store for its Session. Sign-ins are files in the home's state folder, which no grant reaches,
// so they are made with or without a daemon. A refresh happens under a lock that all processes share, and its result
// is on disk before it is used.
package signin

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"mvdan.cc/sh/v3/syntax"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/text/secret"
)

// Subject is what a sign-in is to: an account by its address, or an MCP server by its name.
type Subject struct {
	Name string
	MCP  bool
}

// Account is the subject of a username's mail and calendar.
func Account(username string) Subject { return Subject{Name: strings.ToLower(username)} }

// MCPServer is the subject of a server in the config.
func MCPServer(name string) Subject { return Subject{Name: name, MCP: true} }

func (s Subject) String() string {
	if s.MCP {
		return "MCP server " + s.Name
	}
	return "account " + s.Name
}

// Command is what an owner types to sign in.
func (s Subject) Command() string {
	quoted, _ := syntax.Quote(s.Name, syntax.LangBash) // Only a NUL cannot be quoted, or typed.
	if s.MCP {
		return "vigil mcp login " + quoted
	}
	return "vigil connect " + quoted
}

// Store keeps the sign-ins of a home. The zero value has none.
type Store struct {
	Home config.Home
	// Secrets learns the tokens. It may be nil.
	Secrets *secret.Masker
	// Changed is told when a sign-in is found to work or to have lapsed. Each session tells it, so the same news may
	// come several times. It may be nil.
	Changed func(subject Subject, lapsed bool)

	unsaved *Unsaved
}

// Unsaved is a finished sign-in that is only in memory.
type Unsaved struct {
	subject Subject
	// changing is held for a whole refresh, and mu for a read or write of data.
	changing, mu sync.Mutex
	data         []byte
}

// Trial returns a store that has this sign-in in place of its subject's saved one, so that it can be tried.
func (u *Unsaved) Trial(s Store) Store {
	s.unsaved, s.Changed = u, nil
	return s
}

// Save puts the sign-in, with any tokens that a trial has renewed, in place of its subject's earlier one.
func (u *Unsaved) Save(ctx context.Context, s Store) error {
	u.changing.Lock()
	defer u.changing.Unlock()
	s.unsaved = nil
	return s.locked(ctx, u.subject, func() error { return disk.WritePrivate(s.path(u.subject), u.data) })
}

// SignOut forgets a sign-in. If there is none, the error matches fs.ErrNotExist.
func (s Store) SignOut(ctx context.Context, subject Subject) error {
	return s.locked(ctx, subject, func() error { return os.Remove(s.path(subject)) })
}

func (s Store) onTrial(subject Subject) bool { return s.unsaved != nil && s.unsaved.subject == subject }

func (s Store) path(subject Subject) string {
	folder := "logins"
	if subject.MCP {
		folder = "mcp-logins"
	}
	return filepath.Join(s.Home.State(), folder, url.PathEscape(subject.Name)+".json")
}

// read returns nil if there is no sign-in. One that cannot be parsed counts as lapsed.
func (s Store) read(subject Subject) (*Login, error) {
	data, err := s.load(subject)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var login Login
	if json.Unmarshal(data, &login) != nil {
		return nil, &Error{Cause: Lapsed, Subject: subject}
	}
	s.hide(subject, &login)
	return &login, nil
}

func (s Store) load(subject Subject) ([]byte, error) {
	switch {
	case s.onTrial(subject):
		s.unsaved.mu.Lock()
		defer s.unsaved.mu.Unlock()
		return s.unsaved.data, nil
	case s.Home == "":
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(s.path(subject))
}

// write needs the subject's lock.
func (s Store) write(subject Subject, login *Login) error {
	s.hide(subject, login)
	data, err := json.Marshal(login)
	if err != nil {
		return err
	}
	if !s.onTrial(subject) {
		return disk.WritePrivate(s.path(subject), data)
	}
	s.unsaved.mu.Lock()
	defer s.unsaved.mu.Unlock()
	s.unsaved.data = data
	return nil
}

func (s Store) hide(subject Subject, login *Login) {
	if s.Secrets != nil {
		s.Secrets.Rotate(subject.String(), login.secrets()...)
	}
}

// locked runs change while no other goroutine or process changes the sign-in. A refresh token may be good for one use.
func (s Store) locked(ctx context.Context, subject Subject, change func() error) error {
	if s.onTrial(subject) {
		s.unsaved.changing.Lock()
		defer s.unsaved.changing.Unlock()
		return change()
	}
	if err := os.MkdirAll(filepath.Dir(s.path(subject)), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path(subject) + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	return change()
}

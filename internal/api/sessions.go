package api

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// The operations on who may open the page.
var (
	NewLink      = Declare[None]("link", PrivateOwner, Writes, linkInWords)
	ListSessions = Declare[None]("sessions", PrivateOwner, Reads, sessionsInWords)
	// SignOut takes a session's number, or "all".
	SignOut = Declare[ByID]("sign-out", PrivateOwner, Writes, Said)
	// MaskToken is how `vigil dashboard` keeps its address from models.
	MaskToken = Declare[Token, None]("mask-token", PrivateOwner, Writes, nil)
)

// Link signs in one browser, within some minutes. The command line prints the URL, since the text is masked by then.
type Link struct {
	URL     string `json:"url"`
	Minutes int    `json:"minutes"`
}

// Token is the secret part of an address of the page.
type Token struct {
	Token string `json:"token"`
}

// Sessions knows who may open the page.
type Sessions interface {
	NewLink(tx *store.Tx, user chat.Address) (Link, error)
	List(db *store.Reader) ([]store.WebSession, error)
	// SignOutAll also ends the links that were not used, and the address of any running `vigil dashboard`.
	SignOutAll(tx *store.Tx) error
	MaskToken(tx *store.Tx, token string) error
}

// AddSessions adds the operations on who may open the page.
func (s *Service) AddSessions(sessions Sessions) {
	Handle(s, NewLink, func(c Call, _ None) (Link, error) { return sessions.NewLink(c.Tx, c.Caller.User) })
	Handle(s, ListSessions, func(c Call, _ None) ([]store.WebSession, error) { return sessions.List(c.Tx.Reader) })
	Handle(s, SignOut, func(c Call, r ByID) (Message, error) { return signOut(c, sessions, r.ID) })
	Handle(s, MaskToken, func(c Call, r Token) (None, error) { return None{}, sessions.MaskToken(c.Tx, r.Token) })
	s.AddCommands(Command{
		Usage: "dashboard [sessions | signout N | signout all]", Help: "Get a link that signs a browser in to the page",
		Op: NewLink.Info, Parse: parseDashboard,
	})
}

func parseDashboard(args string) (Request, error) {
	switch action, which := Cut(strings.ToLower(args)); {
	case which == "" && (action == "" || action == "link"):
		return NewLink.With(None{}), nil
	case which == "" && action == "sessions":
		return ListSessions.With(None{}), nil
	case action == "signout":
		return SignOut.With(ByID{which}), nil
	}
	return Request{}, errors.New(
		"send /dashboard for a link, /dashboard sessions for who is signed in, or /dashboard signout all")
}

func signOut(c Call, sessions Sessions, which string) (Message, error) {
	if strings.EqualFold(which, "all") {
		const done = "Every browser is signed out, and no earlier link or address opens the page."
		return Say(done, sessions.SignOutAll(c.Tx))
	}
	id, _ := strconv.ParseInt(which, 10, 64) // No session has the number 0.
	found, err := c.Tx.RemoveWebSession(id)
	if err == nil && !found {
		err = errors.New(`give a number from the list of sessions, or "all"`)
	}
	return Say("That browser is signed out.", err)
}

func linkInWords(_ Call, link Link) Words {
	const format = "%s\nThis link signs in one browser as an owner, within %d minutes. Keep it to yourself."
	return Words{Text: fmt.Sprintf(format, link.URL, link.Minutes)}
}

func sessionsInWords(c Call, sessions []store.WebSession) Words {
	day := func(t time.Time) string { return t.In(c.Config.Location()).Format("Jan 2") }
	var lines []string
	for _, s := range sessions {
		lines = append(lines, fmt.Sprintf("%d: %s, signed in by %s on %s, last used %s",
			s.ID, s.Browser, s.User, day(s.Created), day(s.Used)))
	}
	return Words{Text: cmp.Or(strings.Join(lines, "\n"), "No browser is signed in.")}
}

package page

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/store"
)

// maskCommand is how `vigil dashboard` tells the daemon its token.
const maskCommand = "masktoken"

// Link is the data of "/dashboard link". The command line needs it, since the answer's text is masked by then.
type Link struct {
	URL string `json:"url"`
}

// Commands sign browsers in and out.
func (s *Sessions) Commands() command.Table {
	return command.Table{
		command.New("dashboard", "[sessions | signout N | signout all]", "Get a link that signs a browser in to the page", s.command).ForOwners(),
		command.New(maskCommand, "TOKEN", "Keep an address of the page from models", s.maskToken).ForOwners().Hidden(),
	}
}

func (s *Sessions) command(c command.Call) (command.Answer, error) {
	if c.Caller.Group {
		return command.Answer{}, errors.New("ask me that in a private chat")
	}
	switch action, which := command.Cut(strings.ToLower(c.Args)); {
	case which == "" && (action == "" || action == "link"):
		return s.link(c)
	case which == "" && action == "sessions":
		return listSessions(c)
	case action == "signout":
		return s.signOut(c, which)
	}
	return command.Answer{}, errors.New("send /dashboard for a link, /dashboard sessions for who is signed in, or /dashboard signout all")
}

// link puts the code in the fragment, which no link preview or proxy ever receives. A command's answer joins no history.
func (s *Sessions) link(c command.Call) (command.Answer, error) {
	if err := s.Serving(); err != nil {
		return command.Answer{}, err
	}
	code := rand.Text()
	c.Tx.After(func() { s.offer(code, c.Caller.User) }) // Once the answer is queued, or that would be masked too.
	link := Link{c.Config.Dashboard.Origin() + "/#signin=" + code}
	return command.Answer{Data: link, Text: fmt.Sprintf("%s\nThis link signs in one browser as an owner, within %.0f minutes. Keep it to yourself.", link.URL, linkLife.Minutes())}, nil
}

func listSessions(c command.Call) (command.Answer, error) {
	sessions, err := c.Tx.WebSessions(time.Now().Add(-idleLife))
	if err != nil || len(sessions) == 0 {
		return command.Answer{Text: "No browser is signed in.", Data: []store.WebSession{}}, err
	}
	day := func(t time.Time) string { return t.In(c.Config.Location()).Format("Jan 2") }
	var lines []string
	for _, s := range sessions {
		lines = append(lines, fmt.Sprintf("%d: %s, signed in by %s on %s, last used %s", s.ID, s.Browser, s.User, day(s.Created), day(s.Used)))
	}
	return command.Answer{Text: strings.Join(lines, "\n"), Data: sessions}, nil
}

func (s *Sessions) signOut(c command.Call, which string) (command.Answer, error) {
	if which == "all" {
		c.Tx.After(s.forgetLinks)
		return command.Answer{Text: "Every browser is signed out, and links that were not used no longer work."}, c.Tx.RemoveAllWebSessions()
	}
	id, _ := strconv.ParseInt(which, 10, 64)
	found, err := c.Tx.RemoveWebSession(id)
	if err == nil && !found {
		err = errors.New(`give a number from the list of sessions, or "all"`)
	}
	return command.Answer{Text: "That browser is signed out."}, err
}

func (s *Sessions) maskToken(c command.Call) (command.Answer, error) {
	known, err := store.DashboardTokens.Get(c.Tx.Reader)
	if err != nil {
		return command.Answer{}, err
	}
	tokens := slices.Compact(append(known, strings.Fields(c.Args)...))
	if err := store.DashboardTokens.Set(c.Tx, tokens[max(0, len(tokens)-maxTokens):]); err != nil {
		return command.Answer{}, err
	}
	return command.Answer{}, s.MaskAddresses(c.Tx.Reader)
}

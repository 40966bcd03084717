package calendar

import "github.com/vigil/vigil/internal/signin"

// WithSignIns gives a new client the tokens of its OAuth accounts. Without them those are not signed in.
func (c *Client) WithSignIns(store signin.Store) *Client {
	c.signIns = store
	for i, s := range c.sources {
		c.sources[i].session = store.Account(s.Username, s.OAuth, signin.CalendarUse(s.Calendar))
	}
	return c
}

// address is where a change to the source goes.
func (s source) address() string {
	if s.IsGraph() {
		return signin.GraphURL(s.OAuth)
	}
	return s.CalDAV
}

package chat

import (
	"fmt"
	"strings"
)

// Address names one conversation. A forum topic or a thread is a conversation of its own.
//
// A private chat's Chat is the user's id on every channel, so "discord:42" names
// both the person and the way to reach them.
type Address struct {
	Channel string
	Chat    string
	Thread  string
}

// Terminal is the conversation of `vigil chat` and `vigil ask`.
var Terminal = Address{Channel: "terminal", Chat: "local"}

// Web is the conversation on Vigil's own page.
var Web = Address{Channel: "web", Chat: "local"}

// IsLocal reports whether the address is Terminal or Web. Those need no setting up, and whoever writes there is an owner.
func (a Address) IsLocal() bool { return a == Terminal || a == Web }

// ParseAddress reads "channel:chat", "channel:chat:thread", "terminal" or "web".
func ParseAddress(text string) (Address, error) {
	parts := strings.Split(strings.TrimSpace(text), ":")
	parts[0] = strings.ToLower(parts[0])
	if local := (Address{Channel: parts[0], Chat: Terminal.Chat}); len(parts) == 1 && local.IsLocal() {
		return local, nil
	}
	if len(parts) < 2 || len(parts) > 3 || parts[0] == "" || parts[1] == "" {
		return Address{}, fmt.Errorf("%q is not a chat address; write it like \"telegram:1001\"", text)
	}
	parts = append(parts, "")
	return Address{Channel: parts[0], Chat: parts[1], Thread: parts[2]}, nil
}

func (a Address) String() string {
	if a.Thread == "" {
		return a.Channel + ":" + a.Chat
	}
	return a.Channel + ":" + a.Chat + ":" + a.Thread
}

// MarshalText writes the form that ParseAddress reads.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText is ParseAddress.
func (a *Address) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAddress(string(text))
	return err
}

package chat

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Address names one conversation. A forum topic or a thread is a conversation of its own.
// Chat and Thread may hold any characters, and Chat is never empty.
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

// IsLocal reports whether the address is Terminal or Web.
// Those need no setting up, and whoever writes there is an owner.
func (a Address) IsLocal() bool { return a == Terminal || a == Web }

// ParseAddress reads an address in one of these forms:
//
//	terminal, web
//	telegram:-100                    a channel and a chat
//	telegram:-100:7                  and a thread
//	matrix:!room:example.org:$event  a chat whose id names its server, with or without a thread
//	intercom::a%3Ab:7                any other chat and thread, each escaped as in a URL's query
func ParseAddress(text string) (Address, error) {
	channel, ids, hasIDs := strings.Cut(strings.TrimSpace(text), ":")
	a := Address{Channel: strings.ToLower(channel), Chat: Terminal.Chat}
	if !hasIDs && a.IsLocal() {
		return a, nil
	}
	a.Chat, a.Thread = splitIDs(ids)
	if a.Channel == "" || a.Chat == "" {
		return Address{}, fmt.Errorf("%q is not a chat address; write it like \"telegram:1001\"", text)
	}
	return a, nil
}

// federatedID matches an id such as "@ann:example.org:8448", and the thread that may follow it. The server
// must be a domain name, localhost or an IP address, so "@ann:7" and "#news:1700000000.1" are chats with threads.
var federatedID = sync.OnceValue(func() *regexp.Regexp {
	const server = `(?:[\w-]+\.)+[A-Za-z][\w-]*|localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[\dA-Fa-f]*:[\dA-Fa-f:.]+\]`
	return regexp.MustCompile(`(?s)^([@!#][^:]+:(?:` + server + `)(?::\d{1,5})?)(?::(.*))?$`)
})

// splitIDs reads what follows the channel's colon. The chat is empty if ids is malformed.
func splitIDs(ids string) (chat, thread string) {
	if escaped, ok := strings.CutPrefix(ids, ":"); ok {
		return unescapeIDs(escaped)
	}
	if match := federatedID().FindStringSubmatch(ids); match != nil {
		return match[1], match[2]
	}
	if strings.Count(ids, ":") > 1 {
		return "", ""
	}
	chat, thread, _ = strings.Cut(ids, ":")
	return chat, thread
}

func unescapeIDs(escaped string) (chat, thread string) {
	parts := strings.Split(escaped, ":")
	if len(parts) != 2 {
		return "", ""
	}
	chat, chatErr := url.QueryUnescape(parts[0])
	thread, threadErr := url.QueryUnescape(parts[1])
	if chatErr != nil || threadErr != nil {
		return "", ""
	}
	return chat, thread
}

// String writes the form that ParseAddress reads. It escapes the ids only if they would otherwise be misread.
// The result is stored and used as a key, so it must not change between releases.
func (a Address) String() string {
	ids := a.Chat
	if a.Thread != "" {
		ids += ":" + a.Thread
	}
	chat, thread := splitIDs(strings.TrimRightFunc(ids, unicode.IsSpace))
	readsBack := chat == a.Chat && thread == a.Thread && utf8.ValidString(ids) // JSON holds only UTF-8.
	if readsBack || a.Chat == "" {
		return a.Channel + ":" + ids
	}
	return a.Channel + "::" + url.QueryEscape(a.Chat) + ":" + url.QueryEscape(a.Thread)
}

// MarshalText writes the form that ParseAddress reads.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText is ParseAddress.
func (a *Address) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAddress(string(text))
	return err
}

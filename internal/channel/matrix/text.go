package matrix

import (
	"html"
	"regexp"
	"strings"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

var (
	// pill matches the link that an app makes of a mention.
	pill = regexp.MustCompile(`<a [^>]*href=["']([^"']+)["'][^>]*>([^<]*)</a>`)
	// typedName matches a user id in plain text, with or without its server, and without the punctuation after it.
	typedName = regexp.MustCompile(`(?:^|\W)(@[\w.=/+-]*\w(?::[\w.-]*\w(?::\d+)?)?)`)
)

// text is what a message says, which for a file is its caption.
func (m *message) text() string {
	if m.MsgType.IsMedia() {
		return m.GetCaption()
	}
	return m.Body
}

func (m *message) mentionsAnybody() bool {
	return m.Mentions != nil && (m.Mentions.Room || len(m.Mentions.UserIDs) > 0) || typedName.MatchString(m.text())
}

// withoutMention returns a message's text, and whether it mentions a user. A mention at its start is left out.
func (m *message) withoutMention(user id.UserID, displayName string) (text string, mentioned bool) {
	text = strings.TrimSpace(m.text())
	mentioned = m.Mentions.Has(user)
	names := []string{string(user), displayName}
	short, _, _ := strings.Cut(string(user), ":")
	for _, found := range typedName.FindAllStringSubmatch(text, -1) {
		if found[1] == string(user) || strings.EqualFold(found[1], short) {
			mentioned = true
			names = append(names, found[1])
		}
	}
	for _, found := range pill.FindAllStringSubmatch(m.FormattedBody, -1) {
		link, err := id.ParseMatrixURIOrMatrixToURL(html.UnescapeString(found[1]))
		if err == nil && link.UserID() == user {
			mentioned = true
			label := html.UnescapeString(found[2])
			names = append(names, "["+label+"]("+found[1]+")", label)
		}
	}
	if !mentioned {
		return text, false
	}
	for _, name := range names {
		rest, found := strings.CutPrefix(text, name)
		after := strings.TrimLeft(rest, ":, \n")
		if found && name != "" && (rest == "" || after != rest) {
			return after, true
		}
	}
	return text, true
}

// asCommand reports whether text is one of the commands. It reads "!name" as "/name", since Matrix apps keep
// the slash for commands of their own.
func asCommand(text string, host chat.Host) (string, bool) {
	words := strings.Fields(text)
	if len(words) == 0 || text[0] != '/' && text[0] != '!' {
		return text, false
	}
	if !platform.IsCommand(host, words[0][1:]) {
		return text, false
	}
	return "/" + text[1:], true
}

// kindName names content that cannot be passed on. The type is the sender's text, so it is not repeated.
func kindName(kind event.MessageType) string {
	switch kind {
	case event.MessageType(event.EventSticker.Type):
		return "sticker"
	case event.MsgLocation:
		return "location"
	case event.MsgVerificationRequest:
		return "request to verify"
	}
	return "unknown"
}

package telegram

import (
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"

	"github.com/vigil/vigil/pkg/chat"
)

const nameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

// addressed reports whether a message is meant for this bot, and returns its text without the bot's name.
func (l *listener) addressed(m *models.Message, text string) (string, bool) {
	private := m.Chat.Type == models.ChatTypePrivate
	text, named := cutMentions(text, l.username)
	var known bool
	if rest, ok := strings.CutPrefix(text, "/"); ok {
		command, rest := cutName(rest)
		if rest, ok := strings.CutPrefix(rest, "@"); ok {
			botName, arguments := cutName(rest)
			if !strings.EqualFold(botName, l.username) {
				return text, private
			}
			return "/" + command + arguments, true
		}
		// A command that names no bot goes to all in the group, so only those on our menu are ours.
		known = blankOrEnd(rest) && slices.ContainsFunc(l.host.Commands(), func(c chat.Command) bool { return strings.EqualFold(c.Name, command) })
	}
	linked := slices.ContainsFunc(slices.Concat(m.Entities, m.CaptionEntities), func(e models.MessageEntity) bool {
		return e.User != nil && e.User.ID == l.id
	})
	replied := repliedTo(m)
	return text, private || named || known || linked || replied != nil && replied.From != nil && replied.From.ID == l.id
}

func blankOrEnd(text string) bool { return text == "" || text[0] == ' ' || text[0] == '\n' }

// cutName splits text after the command name or username that it starts with.
func cutName(text string) (name, rest string) {
	rest = strings.TrimLeft(text, nameCharacters)
	return text[:len(text)-len(rest)], rest
}

// cutMentions removes each @username that is a word of its own, unlike the one in pat@username.example.
func cutMentions(text, username string) (_ string, found bool) {
	var out strings.Builder
	for {
		before, after, more := strings.Cut(text, "@")
		out.WriteString(before)
		if !more {
			break
		}
		name, rest := cutName(after)
		if !strings.EqualFold(name, username) || strings.TrimRight(before, nameCharacters+"/") != before {
			out.WriteByte('@')
			text = after
			continue
		}
		found, text = true, rest
		if out.Len() == 0 {
			text = strings.TrimLeft(rest, ",: \n")
		} else if strings.HasSuffix(before, " ") {
			text = strings.TrimPrefix(rest, " ")
		}
	}
	if found {
		return strings.TrimSpace(out.String()), true
	}
	return out.String(), false
}

// maxAlbums is how many of the groups' latest albums are remembered. Their items arrive within a second or so.
const maxAlbums = 32

// albums lets all of an album through when one of its items is meant for the bot, as only one has the caption.
type albums []*album

type album struct {
	id    string
	forUs bool
	// passedOver came before the item that is meant for the bot.
	passedOver []chat.Incoming
}

// admit returns what the host is to receive now that in has arrived.
func (all *albums) admit(in chat.Incoming, forUs bool) []chat.Incoming {
	if in.Album == "" || !in.Group {
		if forUs {
			return []chat.Incoming{in}
		}
		return nil
	}
	i := slices.IndexFunc(*all, func(a *album) bool { return a.id == in.Album })
	if i < 0 {
		*all = append((*all)[max(0, len(*all)-maxAlbums+1):], &album{id: in.Album})
		i = len(*all) - 1
	}
	a := (*all)[i]
	seen := slices.ContainsFunc(a.passedOver, func(old chat.Incoming) bool { return old.Key == in.Key })
	switch {
	case forUs:
		// passedOver is kept, for the host may fail to store this batch. It ignores a repeat.
		a.forUs = true
		return append(slices.Clone(a.passedOver), in)
	case seen:
	case a.forUs:
		return []chat.Incoming{in}
	default:
		a.passedOver = append(a.passedOver, in)
	}
	return nil
}

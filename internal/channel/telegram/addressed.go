package telegram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"

	"github.com/vigil/vigil/internal/channel/platform"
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
		// A command that names no bot goes to all in the group, so only those that we know are ours.
		known = blankOrEnd(rest) && platform.IsCommand(l.host, command)
	}
	linked := slices.ContainsFunc(slices.Concat(m.Entities, m.CaptionEntities), func(e models.MessageEntity) bool {
		return e.User != nil && e.User.ID == l.id || e.URL == l.userLink()
	})
	text = strings.ReplaceAll(text, " ("+l.userLink()+")", "") // withLinks has written it out.
	return text, private || named || known || linked || l.repliesToBot(m)
}

func (l *listener) repliesToBot(m *models.Message) bool {
	replied := repliedTo(m)
	return replied != nil && replied.From != nil && replied.From.ID == l.id
}

// offered returns the buttons of the bot's own message that m replies to.
func (l *listener) offered(m *models.Message) (buttons []chat.Button) {
	if !l.repliesToBot(m) || m.ReplyToMessage.ReplyMarkup == nil {
		return nil
	}
	for _, button := range slices.Concat(m.ReplyToMessage.ReplyMarkup.InlineKeyboard...) {
		buttons = append(buttons, chat.Button{Label: button.Text, Data: button.CallbackData})
	}
	return buttons
}

// userLink is how some apps mention the bot: as a link behind any words.
func (l *listener) userLink() string { return fmt.Sprint("tg://user?id=", l.id) }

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

package telegram

import (
	"cmp"
	"slices"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/vigil/vigil/pkg/chat"
)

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
		// passedOver is kept in case the host fails to store this batch. The host ignores repeats.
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

const (
	// Telegram's apps cut a long text into messages. They look for a break to cut at, so a part may be only half full.
	shortestPart = maxTextUnits / 2
	// partSeconds is the most by which the date of a part follows that of the one before.
	partSeconds = 2
)

// paste is the latest message that was long enough to be a part of a longer text. Telegram does not mark such parts.
type paste struct {
	album      string
	chat, from int64
	id, date   int
}

// join returns the album that a message with the given key begins or continues, or "" if it stands alone.
func (p *paste) join(m *models.Message, key string) (album string) {
	if m.Text == "" {
		return ""
	}
	if m.Chat.ID == p.chat && m.From.ID == p.from && m.ID >= p.id && m.Date-p.date <= partSeconds {
		album = p.album
	}
	if len(utf16.Encode([]rune(m.Text))) < shortestPart {
		return album
	}
	*p = paste{album: cmp.Or(album, key), chat: m.Chat.ID, from: m.From.ID, id: m.ID, date: m.Date}
	return p.album
}

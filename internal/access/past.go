package access

import (
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// PastChats returns the chats whose history an identity may search: its own, and in an owner's private chat
// that person's other private chats and topics, where the same agent answers with full rights.
func (s Identity) PastChats(cfg *config.Config, db *store.Reader) ([]chat.Address, error) {
	chats := []chat.Address{s.Chat}
	people, err := Load(cfg, db)
	if err != nil || s.Group || s.Visitor() || !people.IsOwner(userOf(s.Chat)) {
		return chats, err
	}
	here, err := Of(cfg, db, userOf(s.Chat), s.Chat, false)
	if err != nil {
		return nil, err
	}
	all, err := db.ChatsWithHistory()
	for _, in := range all {
		if in == s.Chat || !people.samePerson(cfg, userOf(s.Chat), userOf(in)) {
			continue
		}
		there, err := Of(cfg, db, userOf(in), in, false)
		if err != nil {
			return nil, err
		}
		if there.Agent.ID == here.Agent.ID && !there.Visitor() {
			chats = append(chats, in)
		}
	}
	return chats, err
}

// userOf returns the user of a private chat, which is its address without the thread.
func userOf(in chat.Address) chat.Address { return chat.Address{Channel: in.Channel, Chat: in.Chat} }

func (p People) samePerson(cfg *config.Config, a, b chat.Address) bool {
	return a == b || p.isFirstOwner(cfg, a) && p.isFirstOwner(cfg, b)
}

// isFirstOwner reports whether a user is the same person as the first owner. The terminal and the page always are.
// An owner on another platform is assumed to be, unless the config gives them a name or any platform has two owners.
func (p People) isFirstOwner(cfg *config.Config, user chat.Address) bool {
	if slices.Index(p.Owners, user) <= 0 {
		return p.IsOwner(user)
	}
	onPlatform := map[string]chat.Address{}
	for _, owner := range p.Owners {
		if other, taken := onPlatform[owner.Channel]; taken && other != owner {
			return false
		}
		onPlatform[owner.Channel] = owner
	}
	return Entry(cfg, user).Name == ""
}

// Package access decides who may talk to Vigil, which agent answers, and with what rights.
package access

import (
	"slices"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/config"
)

// People are the users who are let in, each named by the address of their private chat. The terminal is not listed.
type People struct {
	Users, Owners []chat.Address
}

// Load combines the config's lists with the paired users.
func Load(cfg *config.Config, db *store.Reader) (People, error) {
	paired, err := db.Paired()
	if err != nil {
		return People{}, err
	}
	var people People
	for name, channel := range cfg.AllChannels() {
		for i, id := range channel.AllowFrom {
			people.add(chat.Address{Channel: name, Chat: id}, i == 0)
		}
		for _, p := range paired {
			if p.User.Channel == name {
				people.add(p.User, p.Owner)
			}
		}
	}
	if len(cfg.Owners) > 0 {
		people.Owners = cfg.Owners
	}
	return people, nil
}

func (p *People) add(user chat.Address, owner bool) {
	p.Users = append(p.Users, user)
	if owner {
		p.Owners = append(p.Owners, user)
	}
}

// Admits reports whether a user may talk to Vigil.
func (p People) Admits(user chat.Address) bool {
	return p.IsOwner(user) || slices.Contains(p.Users, user)
}

// IsOwner reports whether a user is an owner, as the terminal always is.
func (p People) IsOwner(user chat.Address) bool {
	return user == chat.Terminal || slices.Contains(p.Owners, user)
}

// OwnerChat is the first owner's private chat, or the terminal if there is no other owner.
func (p People) OwnerChat() chat.Address {
	if len(p.Owners) == 0 {
		return chat.Terminal
	}
	return p.Owners[0]
}

// OwnerChat loads the People and returns their OwnerChat.
func OwnerChat(cfg *config.Config, db *store.Reader) (chat.Address, error) {
	people, err := Load(cfg, db)
	return people.OwnerChat(), err
}

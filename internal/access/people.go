// Package access decides who may talk to Vigil, which agent answers, and with what rights.
package access

import (
	"errors"
	"slices"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// People are the users who are let in, each named by the address of their private chat.
// The terminal and the page are not listed.
type People struct {
	Users, Owners []chat.Address
	// onPage is set while the page is the local chat.
	onPage bool
}

// SetLocalChat chooses the terminal or the page as the owner's chat for when no platform has an owner.
func SetLocalChat(tx *store.Tx, local chat.Address) error {
	if !local.IsLocal() {
		return errors.New("that is for the terminal and the page")
	}
	return store.LocalChat.Set(tx, local)
}

// Load combines the config's lists with the paired users.
func Load(cfg *config.Config, db *store.Reader) (People, error) {
	paired, err := db.Paired()
	if err != nil {
		return People{}, err
	}
	local, err := store.LocalChat.Get(db)
	if err != nil {
		return People{}, err
	}
	people := People{onPage: local.Channel == chat.Web.Channel}
	for name, channel := range cfg.AllChannels() {
		people.Users = slices.Grow(people.Users, len(channel.AllowFrom))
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

// IsOwner reports whether a user is an owner, as the terminal, the page and the API's callers always are.
func (p People) IsOwner(user chat.Address) bool {
	return user.IsLocal() || ViaAPI(user) || slices.Contains(p.Owners, user)
}

// ViaAPI reports whether an address is a caller or a conversation of the OpenAI-compatible endpoint.
// Its Chat is the id of the agent that the caller chose. Nobody is there between two requests.
func ViaAPI(a chat.Address) bool { return a.Channel == config.APIChannel }

// OwnerChat is the first owner's private chat, or the local chat if there is no other owner.
func (p People) OwnerChat() chat.Address {
	switch {
	case len(p.Owners) > 0:
		return p.Owners[0]
	case p.onPage:
		return chat.Web
	}
	return chat.Terminal
}

// OwnerChat loads the People and returns their OwnerChat.
func OwnerChat(cfg *config.Config, db *store.Reader) (chat.Address, error) {
	people, err := Load(cfg, db)
	return people.OwnerChat(), err
}

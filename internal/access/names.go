package access

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/words"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// maxName is how much is kept of a name that a user chose, and maxListed how many people an error lists.
	maxName   = 40
	maxListed = 30
)

// Person is a user who is let in. Name is empty until they have written, paired or been named in the config.
type Person struct {
	User chat.Address
	Name string
}

// String gives the name, or else the address.
func (p Person) String() string { return cmp.Or(p.Name, p.User.String()) }

// Entry returns what the config's people say of a user, which is zero if they are not listed.
func Entry(cfg *config.Config, user chat.Address) config.Person {
	if i := slices.IndexFunc(cfg.People, func(p config.Person) bool { return p.User == user }); i >= 0 {
		return cfg.People[i]
	}
	return config.Person{}
}

// plainName keeps little of a name but its letters, since its user chose it and other people's models read it.
func plainName(name string) string {
	return clip.Line(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.N) || strings.ContainsRune("-'’", r) {
			return r
		}
		return ' '
	}, name), maxName)
}

// NoteName keeps the name under which a user has written.
func NoteName(tx *store.Tx, user chat.Address, name string) error {
	name = plainName(name)
	known, err := store.UserNames.Get(tx.Reader, user)
	if err != nil || name == "" || name == known || user.IsLocal() {
		return err
	}
	return store.UserNames.Set(tx, user, name)
}

// Lookup returns a user under their name in the config, or else under their latest on their platform.
func Lookup(cfg *config.Config, db *store.Reader, user chat.Address) (Person, error) {
	if name := Entry(cfg, user).Name; name != "" {
		return Person{user, name}, nil
	}
	name, err := store.UserNames.Get(db, user)
	if name != "" || err != nil {
		return Person{user, name}, err
	}
	paired, err := db.Paired()
	if i := slices.IndexFunc(paired, func(p store.Paired) bool { return p.User == user }); i >= 0 {
		name = plainName(paired[i].Name)
	}
	return Person{user, name}, err
}

// Sender returns the name that an identity's messages to other people carry.
// The heartbeat, the terminal, the page and the API write as the first owner.
func (s Identity) Sender(cfg *config.Config, db *store.Reader) (name string, err error) {
	user := s.User
	if user == (chat.Address{}) || ViaAPI(user) || user.IsLocal() && Entry(cfg, user).Name == "" {
		if user, err = OwnerChat(cfg, db); err != nil {
			return "", err
		}
	}
	person, err := Lookup(cfg, db, user)
	if s.Owner {
		return cmp.Or(person.Name, "the owner"), err
	}
	return person.String(), err
}

// MayMessage reports whether an identity may message or remind a user.
func (s Identity) MayMessage(cfg *config.Config, people People, user chat.Address) bool {
	covers := func(name string) bool {
		return name == "*" || name == "owners" && people.IsOwner(user) || name == Entry(cfg, user).Name
	}
	listed := slices.ContainsFunc(Entry(cfg, s.User).MayMessage, covers)
	return people.Admits(user) && (s.Owner || user == s.User || listed)
}

// Contacts lists those whom an identity may message, its own user included.
func (s Identity) Contacts(cfg *config.Config, db *store.Reader) (contacts []Person, _ error) {
	people, err := Load(cfg, db)
	if err != nil {
		return nil, err
	}
	seen := map[chat.Address]bool{}
	for _, user := range slices.Concat(people.Owners, people.Users) {
		if seen[user] || !s.MayMessage(cfg, people, user) {
			continue
		}
		person, err := Lookup(cfg, db, user)
		if err != nil {
			return nil, err
		}
		seen[user] = true
		contacts = append(contacts, person)
	}
	return contacts, nil
}

// Recipient returns whom a tool's "to" means: a person's name, a part of it, or their address.
// No name, or a word such as "me", means the identity's own chat. An error is meant for the model.
func (s Identity) Recipient(cfg *config.Config, db *store.Reader, name string) (Person, error) {
	name = strings.TrimPrefix(strings.TrimSpace(name), "@")
	folded := strings.TrimPrefix(strings.ToLower(name), "the ")
	if slices.Contains([]string{"", "me", "myself", "self", "you", "user", "here", "none", "null"}, folded) {
		return Person{User: s.Chat}, nil
	}
	contacts, err := s.Contacts(cfg, db)
	if err != nil {
		return Person{}, err
	}
	found := matching(cfg, contacts, name)
	if len(found) == 0 && folded == "owner" {
		owner, err := OwnerChat(cfg, db)
		if err != nil {
			return Person{}, err
		}
		found = matching(cfg, contacts, owner.String())
	}
	name = clip.Line(name, maxName)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return Person{}, fmt.Errorf("%q could be %s; ask the user which, and give that address", name, listed(found))
	case !s.Owner && len(Entry(cfg, s.User).MayMessage) == 0:
		return Person{}, errors.New("this user may not message other people; " +
			"an owner can allow it with may_message under people in config.json")
	case !s.Owner:
		return Person{}, fmt.Errorf("%q is nobody whom this user may message "+
			"(may_message under people in config.json); those are %s", name, listed(contacts))
	}
	return Person{}, fmt.Errorf("nobody who is let in is called %q; there are %s. Leave \"to\" out for this chat. "+
		"People are let in with `vigil pair`, and named under people in config.json", name, listed(contacts))
}

// matching prefers an address or a name that the owner has given, since users can call themselves anything.
func matching(cfg *config.Config, people []Person, name string) (found []Person) {
	wanted := words.Query(name)
	for _, p := range people {
		if strings.EqualFold(name, p.User.String()) || strings.EqualFold(name, Entry(cfg, p.User).Name) {
			return []Person{p}
		}
		has := words.Query(p.Name)
		lacks := func(word string) bool { return !slices.Contains(has, word) }
		if len(wanted) > 0 && !slices.ContainsFunc(wanted, lacks) {
			found = append(found, p)
		}
	}
	return found
}

func listed(people []Person) string {
	var names []string
	for _, p := range people[:min(len(people), maxListed)] {
		names = append(names, fmt.Sprintf("%s (%s)", cmp.Or(p.Name, "no name yet"), p.User))
	}
	if more := len(people) - maxListed; more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

package access

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/storetest"
	"github.com/vigil/vigil/pkg/chat"
)

var (
	owner    = chat.Address{Channel: "telegram", Chat: "1"}
	guest    = chat.Address{Channel: "telegram", Chat: "2"}
	routed   = chat.Address{Channel: "telegram", Chat: "3"}
	stranger = chat.Address{Channel: "telegram", Chat: "4"}
	group    = chat.Address{Channel: "telegram", Chat: "-5"}
)

const household = `{
	"models": [{"provider": "llama.cpp"}],
	"channels": {"telegram": {"token": "1:A", "allow_from": ["1", "2", "3"]}},
	"routes": [{"channel": "telegram", "user": "3", "agent": "reader"}],
	"agents": {"entries": [
		{"id": "main", "restrict_to_workspace": false, "subagents": {"allowlist": ["default", "reader"]}},
		{"id": "reader", "tools": ["read_file", "mail"]},
		{"id": "admin"}
	]}
}`

type home struct {
	*testing.T
	cfg *config.Config
	db  *store.Store
}

func newHome(t *testing.T) *home {
	db := storetest.Open(t, t.TempDir())
	h := &home{T: t, db: db, cfg: &config.Config{Home: config.Home(t.TempDir())}}
	h.configure(household)
	return h
}

func (h *home) configure(text string) {
	var err error
	if h.cfg, err = config.Parse(h.cfg.Home, []byte(text)); err != nil {
		h.Fatal(err)
	}
}

func (h *home) of(user, in chat.Address) Identity {
	id, err := Of(h.cfg, h.db.Reader, user, in, in != user)
	if err != nil {
		h.Fatal(err)
	}
	return id
}

func TestWhoIsAnsweredByWhom(t *testing.T) {
	h := newHome(t)
	for _, c := range []struct {
		user, in     chat.Address
		agent        string
		owner, guest bool
	}{
		{owner, owner, "main", true, false},
		{chat.Terminal, chat.Terminal, "main", true, false},
		{owner, group, "main", true, true},
		{guest, guest, "main", false, true},
		{routed, routed, "reader", false, false},
		{routed, group, "main", false, true},
	} {
		if id := h.of(c.user, c.in); id.Agent.ID != c.agent || id.Owner != c.owner || id.Guest != c.guest {
			t.Errorf("%s in %s: agent %s, owner %v, guest %v", c.user, c.in, id.Agent.ID, id.Owner, id.Guest)
		}
	}
	for _, user := range []chat.Address{stranger, {Channel: "discord", Chat: owner.Chat}} {
		if _, err := Of(h.cfg, h.db.Reader, user, user, false); !errors.Is(err, ErrStranger) {
			t.Errorf("%s: got %v", user, err)
		}
	}
}

func TestAGuestReachesNothingOfTheOwners(t *testing.T) {
	h := newHome(t)
	own := h.of(owner, owner).Grant
	for _, id := range []Identity{h.of(guest, guest), h.of(owner, group)} {
		child, err := id.Delegate(h.cfg, "reader")
		if err != nil {
			t.Fatal(err)
		}
		for _, tool := range []string{"exec", "mail", "calendar", "mcp_files_read"} {
			if !own.Tools.Has(tool) || id.Grant.Tools.Has(tool) || child.Grant.Tools.Has(tool) {
				t.Errorf("%s: only the owner should have %s", id.Chat, tool)
			}
		}
		g := id.Grant
		if g.Unrestricted || !strings.HasPrefix(g.Workspace, h.cfg.Home.Guests()) || !g.Tools.Has("read_file") {
			t.Errorf("%s: grant = %+v", id.Chat, g)
		}
	}
	if h.of(guest, guest).Grant.Workspace == h.of(guest, group).Grant.Workspace {
		t.Error("two chats share a workspace")
	}
}

func TestDelegationFollowsTheAllowlist(t *testing.T) {
	h := newHome(t)
	id := h.of(owner, owner)
	if got := id.AllowedTargets(h.cfg); !slices.Equal(got, []string{Self, "reader"}) {
		t.Errorf("targets = %v", got)
	}
	for target, rule := range map[string]string{"admin": "subagents.allowlist", "nobody": "agents.entries"} {
		_, err := id.Delegate(h.cfg, target)
		if refusal, ok := errors.AsType[*RefusalError](err); !ok || refusal.Rule != rule {
			t.Errorf("%s: got %v", target, err)
		}
	}
}

func TestStoredRightsNarrowWithTheConfigAndNeverWiden(t *testing.T) {
	h := newHome(t)
	stored := h.of(routed, routed).Rights
	h.configure(strings.Replace(household, `["read_file", "mail"]`, `["read_file", "exec"]`, 1))
	id, err := Restore(h.cfg, h.db.Reader, stored, routed)
	if tools := id.Grant.Tools; err != nil || !tools.Has("read_file") || tools.Has("mail") || tools.Has("exec") {
		t.Errorf("got %+v, %v", tools, err)
	}
	h.configure(strings.Replace(household, `, "3"]`, `]`, 1))
	if _, err := Restore(h.cfg, h.db.Reader, stored, routed); !errors.Is(err, ErrStranger) {
		t.Errorf("for a user who was removed: %v", err)
	}
}

func TestWhoControlsWhoseWork(t *testing.T) {
	h := newHome(t)
	own, guests, inGroup := h.of(owner, owner), h.of(guest, guest), h.of(owner, group)
	for name, c := range map[string]struct {
		by, of Identity
		want   bool
	}{
		"the owner a guest's":              {own, guests, true},
		"a guest their own":                {guests, guests, true},
		"a guest the owner's":              {guests, own, false},
		"the owner, in a group, a guest's": {inGroup, guests, false},
	} {
		if got := c.by.UserControls(c.of.Chat, c.of.Grant); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAPairingCodeAdmitsOnce(t *testing.T) {
	h := newHome(t)
	late := chat.Address{Channel: "telegram", Chat: "6"}
	err := h.db.Write(func(tx *store.Tx) error {
		code, err := NewCode(tx, AsGuest)
		_, firstErr := Pair(h.cfg, tx, stranger, "Sam", code)
		_, secondErr := Pair(h.cfg, tx, late, "Lee", code)
		return errors.Join(err, firstErr, secondErr)
	})
	people, loadErr := Load(h.cfg, h.db.Reader)
	if err != nil || loadErr != nil || !people.Admits(stranger) || people.IsOwner(stranger) || people.Admits(late) {
		t.Errorf("got %+v, %v, %v", people, err, loadErr)
	}
}

func TestAFirstOwnersCodeStillWorksOnAChannelWithoutOne(t *testing.T) {
	h := newHome(t)
	if err := h.db.Write(func(tx *store.Tx) error {
		_, err := NewCode(tx, AsFirstOwner)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	people := People{Owners: []chat.Address{{Channel: "telegram", Chat: "1"}}}
	for channel, want := range map[string]int{"telegram": 0, "discord": 1} {
		if codes, err := people.OpenCodes(h.db.Reader, channel); err != nil || len(codes) != want {
			t.Errorf("on %s, the open codes are %v, %v", channel, codes, err)
		}
	}
}

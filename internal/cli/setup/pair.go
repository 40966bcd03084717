package setup

import (
	"context"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	pairingPoll = 100 * time.Millisecond
	welcomeWait = 10 * time.Second
)

// pair prints a code for a new bot. It writes to the store itself, as a running daemon has yet to reload the config.
func (g *guide) pair(name string, wait bool) error {
	cfg, err := config.Load(g.home)
	if err != nil {
		return err
	}
	db, err := store.Open(g.home.State())
	if err != nil {
		return err
	}
	defer db.Close()
	people, err := access.Load(cfg, db.Reader)
	if err != nil {
		return err
	}
	role := access.AsFirstOwner
	switch {
	case len(cfg.Owners) > 0:
		role = access.AsGuest
	case people.HasOwnerOn(name): // They paired with an earlier bot.
		role = access.AsOwner
	}
	var code string
	if err := db.Write(func(tx *store.Tx) (err error) {
		code, err = access.NewCode(tx, role)
		return err
	}); err != nil {
		return err
	}
	g.say("\nPairing code: %s\nSend it to the %s bot in a private chat, within an hour.", code, name)
	if linker, ok := g.identified[name].(chat.Linker); ok {
		if link := linker.StartLink(g.ctx, code); link != "" {
			g.say("Or open this link and press Start: %s", link)
		}
	}
	if len(cfg.Owners) > 0 {
		g.say(`That makes you a guest, until you add yourself to "owners" in config.json.`)
	}
	if !wait {
		g.say("Vigil must be running to hear it. `vigil pair owner` makes a new code.")
		return nil
	}
	return g.awaitPairing(db, name)
}

// awaitPairing runs a daemon for as long as it takes, unless one is running.
func (g *guide) awaitPairing(db *store.Store, name string) error {
	ctx, stop := context.WithTimeout(g.ctx, access.CodeLifetime)
	defer stop()
	g.say("Waiting for it. Ctrl-C leaves this for later.")
	wait, err := g.Serve(ctx, g.home)
	if err != nil {
		return err
	}
	stopped := make(chan error, 1)
	if wait == nil {
		close(stopped)
	} else {
		go func() {
			stopped <- wait()
			stop()
		}()
	}
	var user chat.Address
	watch := g.connectionWatch(ctx, name)
	if poll(ctx, func() bool {
		watch()
		paired, _ := db.Paired()
		if i := slices.IndexFunc(paired, func(p store.Paired) bool { return p.User.Channel == name }); i >= 0 {
			user = paired[i].User
		}
		return user.Chat != ""
	}) {
		g.say("Paired with %s.", user)
		defer time.AfterFunc(welcomeWait, stop).Stop()
		poll(ctx, func() bool {
			unsent, _ := db.CountOutgoing(user)
			return unsent == 0
		})
	} else {
		g.say("\nNobody has paired yet. Start Vigil, and send a code from `vigil pair owner`.")
	}
	stop()
	return <-stopped
}

// poll reports whether done held before ctx ended.
func poll(ctx context.Context, done func() bool) bool {
	for !done() {
		if !routine.Sleep(ctx, pairingPoll) {
			return false
		}
	}
	return true
}

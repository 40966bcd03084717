package app

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

var errConnecting = errors.New("not connected yet")

// link is a channel together with its chat.Host.
type link struct {
	*inbox.Inbox
	name     string
	settings config.Channel
	channel  chat.Channel

	mu     sync.Mutex
	health error
}

// Health implements chat.Host, and logs only what changes.
func (l *link) Health(err error) {
	l.mu.Lock()
	before := l.health
	l.health = err
	l.mu.Unlock()
	switch {
	case err == nil && before != nil:
		l.Log.Info("channel is up", zap.String("channel", l.name))
		l.tellOwner(nil)
	case err != nil && (before == nil || errors.Is(before, errConnecting)):
		l.Log.Warn("channel is down", zap.String("channel", l.name), zap.Error(err))
	}
}

// Admits implements platform.Doorkeeper.
func (l *link) Admits(_ context.Context, user chat.Address) (platform.Admission, error) {
	people, err := access.Load(l.Config(), l.Store.Reader)
	if err != nil {
		return platform.Stranger, err
	}
	if people.Admits(user) {
		return platform.Admitted, nil
	}
	codes, err := people.OpenCodes(l.Store.Reader, l.name)
	if len(codes) == 0 {
		return platform.Stranger, err
	}
	return platform.MayPair, nil
}

func (l *link) problem() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.health
}

func (d *Daemon) newLinks(cfg *config.Config, old *parts) (map[string]*link, error) {
	links := map[string]*link{}
	for name, settings := range cfg.AllChannels() {
		if old != nil && old.links[name] != nil && reflect.DeepEqual(old.links[name].settings, settings) {
			links[name] = old.links[name]
			continue
		}
		l := &link{Inbox: d.inbox, name: name, settings: settings, health: errConnecting}
		if settings.Settings == nil {
			l.channel = d.options.Host.Channels[name]
		} else {
			memory := store.PlatformMemory{Store: d.store, Platform: name}
			bot, err := settings.Settings.Open(memory, d.log.Named(name))
			if err != nil {
				return nil, fmt.Errorf("channels.%s: %w", name, err)
			}
			if user, ok := bot.(platform.FolderUser); ok {
				user.UseFolder(cfg.Home.ChannelFolder(name))
			}
			l.channel = bot
		}
		if l.channel == nil {
			continue // The host's home was opened by another program, such as vigil itself for a command.
		}
		links[name] = l
	}
	return links, nil
}

func (d *Daemon) channel(name string) (chat.Channel, error) {
	switch name {
	case chat.Terminal.Channel:
		return d.terminal, nil
	case chat.Web.Channel:
		return d.webChat, nil
	case config.APIChannel:
		return d.endpoint, nil
	}
	if l := d.parts.Load().links[name]; l != nil {
		return l.channel, nil
	}
	return nil, &chat.RefusedError{Reason: "config.json has no channel " + name, Unreachable: true}
}

// listen runs a channel. If it stops, the daemon goes on, and an owner is told once on another channel.
func (d *Daemon) listen(ctx context.Context, l *link) {
	err := l.channel.Listen(ctx, l)
	if err == nil || ctx.Err() != nil {
		return
	}
	l.Health(err)
	d.log.Error("channel has stopped", zap.String("channel", l.name), zap.Error(err))
	l.tellOwner(err)
}

// tellOwner says on another channel why this one has stopped. A nil cause says that it works again,
// if an owner was told that it had stopped.
func (l *link) tellOwner(cause error) {
	_ = l.Store.Write(func(tx *store.Tx) error { // A store that fails stops the daemon.
		people, err := access.Load(l.Config(), tx.Reader)
		if err != nil {
			return err
		}
		people.Owners = slices.DeleteFunc(slices.Clone(people.Owners), func(owner chat.Address) bool {
			return owner.Channel == l.name
		})
		key := "channel:" + l.name
		if cause == nil {
			return l.Outbox.Recovered(tx, people.OwnerChat(), key, l.name)
		}
		return l.Outbox.Fault(tx, people.OwnerChat(), key, key,
			fmt.Sprintf("⚠️ The %s channel has stopped: %s.", l.name, cause))
	})
}

// offerPairing prints a code if a channel lets nobody in yet.
func (d *Daemon) offerPairing(cfg *config.Config) error {
	if d.options.Console == nil || d.options.TerminalOnly {
		return nil
	}
	people, err := access.Load(cfg, d.store.Reader)
	for name := range cfg.AllChannels() {
		isHere := func(user chat.Address) bool { return user.Channel == name }
		if err != nil || slices.ContainsFunc(slices.Concat(people.Users, people.Owners), isHere) {
			continue
		}
		var code string
		err = d.store.Write(func(tx *store.Tx) (err error) {
			code, err = access.NewCode(tx, access.AsFirstOwner)
			return err
		})
		if err == nil {
			fmt.Fprintf(d.options.Console, "Nobody is allowed on %s yet. "+
				"To become its owner, send the bot this pairing code within an hour: %s\n", name, code)
			d.offerLink(name, code)
		}
	}
	return err
}

// offerLink prints a link that sends the code.
// The link holds the bot's name, which a first start must ask the platform for. It waits only briefly for that.
func (d *Daemon) offerLink(name, code string) {
	c, _ := d.channel(name) // A host may not have brought it.
	bot, ok := c.(interface {
		platform.Bot
		chat.Linker
	})
	if !ok {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if bot.StartLink(ctx, code) == "" {
		_, _ = bot.Identify(ctx) // Listening will report what is wrong.
	}
	if link := bot.StartLink(ctx, code); link != "" {
		fmt.Fprintf(d.options.Console, "Or open this link and press Start: %s\n", link)
	}
}

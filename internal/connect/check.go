package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/tool/calendar"
	"github.com/vigil/vigil/internal/tool/mail"
)

// How long a check waits. A local server may first have to load its model.
const (
	Patience      = 20 * time.Second
	ModelPatience = 2 * time.Minute
)

// Within runs a check, and says so if it ran out of time.
func Within(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := try(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s; check its address and the network", limit)
	}
	return err
}

// CheckModel sends a model one small request, and reports whether it is a local one that needs "guided" to use tools.
func CheckModel(ctx context.Context, m config.Model) (needsGuidance bool, err error) {
	err = Within(ctx, ModelPatience, func(ctx context.Context) (err error) {
		needsGuidance, err = model.Check(ctx, m)
		return err
	})
	return needsGuidance, err
}

// Identity is a bot that its platform has accepted.
type Identity struct {
	Bot  platform.Bot
	Name string
	// Advice is what is left to do on the platform's side.
	Advice []platform.Advice
}

// Identify opens a bot, and asks its platform about it. It reads no messages.
func Identify(ctx context.Context, settings platform.Settings) (Identity, error) {
	return identify(ctx, settings, "")
}

// identify lets the bot use the sign-in that the daemon keeps in folder, unless that is empty.
func identify(ctx context.Context, settings platform.Settings, folder string) (id Identity, err error) {
	if id.Bot, err = settings.Open(nil, nil); err != nil {
		return id, err
	}
	if user, ok := id.Bot.(platform.FolderUser); ok && folder != "" {
		user.UseFolder(folder)
	}
	err = Within(ctx, Patience, func(ctx context.Context) (err error) {
		id.Name, err = id.Bot.Identify(ctx)
		return err
	})
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, Patience)
		defer cancel()
		id.Advice = id.Bot.Review(ctx)
	}
	return id, err
}

// Kind says what sort of thing is connected.
type Kind string

// The kinds. A key has no check, since nobody knows which request with it would be harmless.
const (
	ModelKind    Kind = "model"
	BotKind      Kind = "bot"
	AccountKind  Kind = "account"
	KeyKind      Kind = "key"
	EndpointKind Kind = "api"
)

// Check tries one connection, and changes nothing there. Its error may hold a secret.
type Check struct {
	Kind    Kind
	Subject string
	Try     func(context.Context) (Outcome, error)
}

// Outcome is what holds if a check succeeds.
type Outcome struct {
	Well   string
	Advice []platform.Advice
}

// Checks has a check for each model, bot, mailbox, way of sending and calendar, and for the endpoint.
func Checks(cfg *config.Config) (checks []Check) {
	for _, m := range cfg.Models {
		checks = append(checks, Check{ModelKind, "model " + m.Name, func(ctx context.Context) (Outcome, error) {
			needsGuidance, err := CheckModel(ctx, m)
			if needsGuidance {
				err = fmt.Errorf(`%s answers, but its server returns no tool calls; `+
					`set "guided": true on it in config.json`, m.Model)
			}
			return Outcome{Well: m.Model + " answers"}, err
		}})
	}
	for name, channel := range cfg.AllChannels() {
		if channel.Settings == nil {
			continue // Only its host can open it.
		}
		checks = append(checks, Check{BotKind, name, func(ctx context.Context) (Outcome, error) {
			id, err := identify(ctx, channel.Settings, cfg.Home.ChannelFolder(name))
			return Outcome{"the bot is @" + id.Name, id.Advice}, err
		}})
	}
	if cfg.API.Address() != "" {
		checks = append(checks, endpointCheck(cfg))
	}
	return append(checks, accountChecks(cfg, signin.Store{Home: cfg.Home}, false)...)
}

// accountChecks keeps a password that is new to the domains of the servers that its owner was shown.
func accountChecks(cfg *config.Config, signIns signin.Store, isNew bool) (checks []Check) {
	add := func(subject, well string, try func(context.Context) error) {
		checks = append(checks, Check{AccountKind, subject, func(ctx context.Context) (Outcome, error) {
			return Outcome{Well: well}, Within(ctx, Patience, try)
		}})
	}
	for i, box := range cfg.Tools.Mail {
		client := mail.New(cfg.Tools.Mail[i : i+1]).WithSignIns(signIns)
		name := cmp.Or(box.Name, box.Username)
		add("mail "+name, "logged in to "+box.Server, client.Check)
		switch {
		case box.SMTP.Server == "" && !box.Graph:
		case box.Write:
			add("smtp "+name, "can send through "+cmp.Or(box.SMTP.Server, "Graph"), client.CheckSending)
		default:
			add("smtp "+name, `not used until the account has "write": true`, client.CheckSending)
		}
	}
	for i, feed := range cfg.Tools.Calendars {
		client := calendar.New(cfg.Tools.Calendars[i:i+1], cfg.Location()).WithSignIns(signIns)
		if isNew {
			client = client.OnOwnSites()
		}
		add("calendar "+cmp.Or(feed.Name, strconv.Itoa(i+1)), "can be read", client.Check)
	}
	return checks
}

// Package telegram is the chat.Channel for a Telegram bot.
//
// It polls by itself, because the client library acknowledges updates before they are handled,
// and uses the library for every other call.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

const channelName = "telegram"

// Options configure a Channel. Only Token is required.
type Options struct {
	Token string
	// BaseURL defaults to https://api.telegram.org.
	BaseURL string
	// Memory keeps the bot's name and the ids of groups that became supergroups.
	// Without it they last until the process ends.
	Memory chat.Memory
	// RichTables sends a piece that holds a table as a rich message. Otherwise tables are laid out in text.
	RichTables bool
	Log        *zap.Logger
}

// Channel is one bot's connection to Telegram. Its errors and log lines never hold the token.
type Channel struct {
	id     int64
	api    *bot.Bot
	client *client
	groups *groups
	log    *zap.Logger
	timing timing
	name   *botName
	// unanswered holds, by chat.Address, the key of a preview whose request got no answer.
	unanswered *sync.Map
	// richTables is Options.RichTables.
	richTables bool
}

var _ interface {
	platform.Bot
	chat.Linker
} = (*Channel)(nil)

// timing is a field so that tests can shorten it.
type timing struct {
	// poll is how long Telegram may hold a poll, and call how long any answer may take beyond that.
	poll, call            time.Duration
	firstRetry, lastRetry time.Duration
}

// New checks the options and makes no request.
func New(options Options) (*Channel, error) {
	const secretCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	token := strings.TrimSpace(options.Token)
	digits, secret, _ := strings.Cut(token, ":")
	id, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || secret == "" || strings.Trim(secret, secretCharacters) != "" {
		return nil, errors.New("channels.telegram.token is not a bot token; copy it whole from @BotFather: " +
			"digits, a colon, then letters and digits")
	}
	base := strings.TrimRight(cmp.Or(strings.TrimSpace(options.BaseURL), "https://api.telegram.org"), "/")
	if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" ||
		strings.ContainsAny(base, "?#") {
		return nil, errors.New("channels.telegram.base_url is not a web address; " +
			"write it like https://api.telegram.org, or leave it out")
	}
	c := &Channel{
		id:         int64(id),
		client:     newClient(base+"/bot"+token, secret),
		groups:     &groups{memory: options.Memory},
		name:       &botName{memory: options.Memory, key: "name/" + digits},
		unanswered: &sync.Map{},
		richTables: options.RichTables,
		log:        cmp.Or(options.Log, zap.NewNop()),
		timing: timing{
			poll: 50 * time.Second, call: 20 * time.Second, firstRetry: 250 * time.Millisecond,
			lastRetry: 20 * time.Second,
		},
	}
	c.api, err = bot.New(token, bot.WithSkipGetMe(), bot.WithServerURL(base), bot.WithHTTPClient(0, c.client),
		bot.WithErrorsHandler(func(err error) { c.log.Debug("telegram client", zap.Error(c.client.explain(err))) }))
	if err != nil {
		return nil, c.client.explain(err)
	}
	return c, nil
}

// Identify proves that the token works, and returns the bot's username without its @.
func (c *Channel) Identify(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timing.call)
	defer cancel()
	me, err := c.api.GetMe(ctx)
	if err != nil {
		return "", c.client.explain(err)
	}
	c.name.known.Store(&me.Username)
	return me.Username, nil
}

// richForm separates a piece from its rich form, if it has one. Markup holds no control characters.
const richForm = "\x00"

// Split renders Markdown as pieces of Telegram's HTML.
// With Options.RichTables, a piece with a table also holds its rich form.
func (c *Channel) Split(markdown string) (pieces []string) {
	if !c.richTables {
		return markup.Telegram(markdown)
	}
	for _, piece := range markup.TelegramRich(markdown) {
		pieces = append(pieces, strings.TrimSuffix(piece.HTML+richForm+piece.Rich, richForm))
	}
	return pieces
}

// Limits gives Telegram's published rates: a message a second to a person, 20 a minute to a group, 30 a second in all.
func (c *Channel) Limits(to chat.Address) chat.Limits {
	limits := chat.Limits{ChatGap: time.Second, ChannelGap: time.Second / 30, FileBytes: maxUploadBytes}
	if kindOf(to) == platform.Group {
		limits.ChatGap, limits.PerMinute = 3*time.Second, 20
	} else if to.Thread != "" { // A private chat's topics share its pace too.
		limits.PerMinute = 60
	}
	return limits
}

// target is a conversation as Telegram names it today.
type target struct {
	chat   int64
	thread int
}

// generalTopic is the id of a forum's first topic, which Telegram refuses to be given.
const generalTopic = 1

func (c *Channel) target(ctx context.Context, to chat.Address) (t target, err error) {
	id, chatErr := strconv.ParseInt(to.Chat, 10, 64)
	thread, threadErr := strconv.Atoi(cmp.Or(to.Thread, "0"))
	if chatErr != nil || threadErr != nil {
		return t, &chat.RefusedError{
			Reason:      fmt.Sprintf("%s is not a Telegram chat; its ids are numbers, as in telegram:1001", to),
			Unreachable: true,
		}
	}
	if thread != generalTopic {
		t.thread = thread
	}
	t.chat, err = c.groups.currentID(ctx, id)
	return t, err
}

// Package slack connects Vigil to Slack by Socket Mode: direct messages, channels and threads.
//
// An event is acknowledged once the host has it on disk. That is not enough, as Slack gives up on an event after a few
// minutes, and a socket can look alive while it delivers nothing. So the chats' history is what counts: it is swept
// after each connection and every minute, and only a sweep moves a chat's cursor.
package slack

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	channelName = "slack"
	// maxFileBytes is Vigil's own limit, as it holds a file in memory. Slack takes 1 GB.
	maxFileBytes = 100 << 20
	// callTimeout bounds a call of the API, and transferTimeout an upload or a download.
	callTimeout     = 30 * time.Second
	transferTimeout = 10 * time.Minute
)

// Channel is a Slack app's bot. It implements platform.Bot.
type Channel struct {
	base      *url.URL
	memory    chat.Memory
	log       *zap.Logger
	transport *http.Transport
	// api and transfers differ only in how long they wait.
	api, transfers *slackgo.Client
	timing         timing

	mu     sync.Mutex
	bot    *slackgo.AuthTestResponse
	dms    map[string]string // the channel with each user
	names  map[string]string // of users, by id
	posted map[place]posted

	// threads is held while a thread's note is changed.
	threads sync.Mutex
}

// timing holds the waits that tests shorten.
type timing struct {
	sweep time.Duration // between two sweeps
	read  time.Duration // between a sweep's requests, on average
	deaf  time.Duration // in which a socket that works has delivered a message
}

// New checks the settings. It does not use the network. The memory and the log may be nil if Listen and Send are
// never called.
func New(s Settings, memory chat.Memory, log *zap.Logger) (*Channel, error) {
	botToken, appToken := strings.TrimSpace(s.BotToken), strings.TrimSpace(s.AppToken)
	if isToken(botToken, "xapp-") && isToken(appToken, "xoxb-") {
		return nil, errSwapped
	}
	if !isToken(botToken, "xoxb-") {
		return nil, errBotToken
	}
	if !isToken(appToken, "xapp-") {
		return nil, errAppToken
	}
	base, err := url.Parse(strings.TrimRight(cmp.Or(strings.TrimSpace(s.BaseURL), "https://slack.com"), "/"))
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New(`channels.slack.base_url is not a web address; write it like "https://slack.com"`)
	}
	c := &Channel{
		base:      base,
		memory:    memory,
		log:       cmp.Or(log, zap.NewNop()),
		transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 90 * time.Second},
		// Slack allows 50 reads of history a minute, and sending needs some of them.
		timing: timing{sweep: time.Minute, read: 3 * time.Second, deaf: 10 * time.Second},
		dms:    map[string]string{},
		names:  map[string]string{},
		posted: map[place]posted{},
	}
	client := func(timeout time.Duration) *slackgo.Client {
		return slackgo.New(botToken, slackgo.OptionAppLevelToken(appToken), slackgo.OptionAPIURL(base.String()+"/api/"),
			slackgo.OptionHTTPClient(&http.Client{Transport: c.transport, CheckRedirect: c.follow, Timeout: timeout}))
	}
	c.api, c.transfers = client(callTimeout), client(transferTimeout)
	return c, nil
}

func isToken(token, prefix string) bool {
	odd := func(r rune) bool { return r <= ' ' || r > '~' }
	return strings.HasPrefix(token, prefix) && !strings.ContainsFunc(token, odd)
}

// isSlack reports whether an address may be sent a token.
func (c *Channel) isSlack(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := "." + strings.ToLower(u.Hostname())
	own := strings.HasSuffix(host, ".slack.com") || strings.HasSuffix(host, ".slack-gov.com")
	return own && u.Scheme == "https" || u.Scheme == c.base.Scheme && u.Host == c.base.Host
}

// follow keeps redirects within Slack, since a request carries its token along.
func (c *Channel) follow(next *http.Request, before []*http.Request) error {
	if len(before) > 5 || !c.isSlack(next.URL.String()) {
		return http.ErrUseLastResponse
	}
	return nil
}

// Identify asks Slack whose bot this is, and checks the app-level token too. It opens no socket.
func (c *Channel) Identify(ctx context.Context) (botName string, err error) {
	bot, err := c.self(ctx)
	if err != nil {
		return "", err
	}
	if _, _, err := c.api.StartSocketModeContext(ctx); err != nil {
		return "", socketError(err)
	}
	return bot.User, nil
}

// self returns the bot's identity, which it asks for once.
func (c *Channel) self(ctx context.Context) (*slackgo.AuthTestResponse, error) {
	c.mu.Lock()
	bot := c.bot
	c.mu.Unlock()
	if bot != nil {
		return bot, nil
	}
	bot, err := c.api.AuthTestContext(ctx)
	if err != nil {
		return nil, classify(err)
	}
	if bot.UserID == "" {
		return nil, errors.New("the answer is not Slack's; check channels.slack.base_url")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bot = bot
	return bot, nil
}

// Split renders Markdown as blocks of rich text.
func (c *Channel) Split(markdown string) []string { return markup.Slack(markdown) }

// Typing does nothing: Slack's API has no such sign for an app's ordinary chats.
func (c *Channel) Typing(context.Context, chat.Address) error { return nil }

// Limits are the same for every chat. A channel's threads share its pace, and edits are limited to 50 a minute.
func (c *Channel) Limits(chat.Address) chat.Limits {
	return chat.Limits{ChatGap: time.Second, PerMinute: 50, ChannelGap: time.Second / 5, FileBytes: maxFileBytes}
}

// Package discord connects Vigil to Discord: direct messages, server channels and threads.
//
// Discord takes no acknowledgement and replays nothing to a new session. So the channel notes in its
// Memory how far it has read, moves that note only once the host has a message on disk, and after
// each new session fetches the rest from the chats' history.
package discord

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	channelName = "discord"
	// maxFileBytes is what the most boosted server takes.
	// Below it Discord decides, since its limit varies by chat and over time.
	maxFileBytes = 100 << 20
)

// Options sets up a Channel.
type Options struct {
	Token string
	// BaseURL defaults to "https://discord.com".
	BaseURL string
	// Users are the ids of people whose direct messages are fetched after downtime even if they have
	// never written before. Discord does not let a bot list its direct messages.
	Users []string
	// Memory may be nil if only Identify is called.
	Memory chat.Memory
	Log    *zap.Logger
}

// Channel is a Discord bot. It implements chat.Channel.
type Channel struct {
	token     string
	base      *url.URL
	users     []string
	notes     platform.Notes
	log       *zap.Logger
	transport *http.Transport
	rest      *discordgo.Session
	limits    *rateLimits
	timing    timing

	mu     sync.Mutex
	places map[string]place  // by channel id
	links  map[string]string // of recent attachments, by Ref
}

// timing holds the waits that tests shorten.
type timing struct {
	handshake time.Duration // from dialling to READY or RESUMED
	retry     time.Duration // before fetching a chat's history again
}

// New checks the options. It does not use the network.
func New(o Options) (*Channel, error) {
	token := strings.TrimPrefix(strings.TrimSpace(o.Token), "Bot ")
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("channels.discord.token is empty or malformed; " +
			"copy it from the Bot page of the Discord developer portal")
	}
	base, err := url.Parse(strings.TrimRight(cmp.Or(strings.TrimSpace(o.BaseURL), "https://discord.com"), "/"))
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New(`channels.discord.base_url is not a web address; write it like "https://discord.com"`)
	}
	// A token starts with the bot's id, so the notes outlive a token reset but not a change of bot.
	bot, _, _ := strings.Cut(token, ".")
	return &Channel{
		token:     token,
		base:      base,
		users:     o.Users,
		notes:     platform.Notes{Memory: o.Memory, Prefix: fmt.Sprintf("%.4x/", sha256.Sum256([]byte(bot)))},
		log:       cmp.Or(o.Log, zap.NewNop()),
		transport: newTransport(),
		rest:      newSession(token),
		limits:    newRateLimits(),
		timing:    timing{handshake: 20 * time.Second, retry: 15 * time.Second},
		places:    map[string]place{},
		links:     map[string]string{},
	}, nil
}

// Identify asks Discord whose token this is.
func (c *Channel) Identify(ctx context.Context) (botName string, err error) {
	var bot user
	err = c.call(ctx, request{method: http.MethodGet, url: discordgo.EndpointUser("@me")}, &bot)
	return bot.Username, err
}

// Split renders Markdown as messages of at most 2,000 characters.
func (c *Channel) Split(markdown string) []string { return markup.Discord(markdown) }

// Limits are the same for every chat.
func (c *Channel) Limits(chat.Address) chat.Limits {
	return chat.Limits{ChatGap: time.Second, ChannelGap: time.Second / 40, FileBytes: maxFileBytes}
}

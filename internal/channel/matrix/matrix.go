// Package matrix is the chat.Channel for a Matrix account.
//
// It syncs by itself, because the client library moves its position on before events are handled, and uses the
// library for every call and for encryption. Encryption needs the build tag goolm, and is all in olm.go.
//
// A private chat's address is the user's id, and a group's is the room's. Who is in a room is asked of the homeserver
// whenever it matters, so no cache can take a room for private, or for unencrypted, after that has changed.
//
// The access token and the keys lie in the channel's folder, which no backup holds: an Olm state that went back in
// time would use its keys twice. A home that lacks them signs in as a new device.
package matrix

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

const channelName = "matrix"

// How long the homeserver may take over one call, and over one that moves a file.
const (
	callTimeout     = time.Minute
	transferTimeout = 10 * time.Minute
)

// maxFileBytes is the largest file that goes in or out, and what Synapse takes by default.
const maxFileBytes = 50 << 20

// Channel is one account's connection to its homeserver. Its errors and log lines hold no password, token or key.
type Channel struct {
	homeserver *url.URL
	user       id.UserID
	password   string
	http       *http.Client
	notes      platform.Notes
	log        *zap.Logger
	folder     string
	// keyPatience is how long a message waits for its key before the sender is told.
	keyPatience time.Duration

	// mu guards the device, which is nil until it has signed in, and what Identify has found.
	mu     sync.Mutex
	device *device
	advice []platform.Advice
	// finding is held while a private room is looked for, so that a user gets only one.
	finding sync.Mutex
}

var _ interface {
	platform.Bot
	platform.FolderUser
} = (*Channel)(nil)

// New checks the settings and makes no request. A channel without a memory and a folder can only be identified.
func New(settings Settings, memory chat.Memory, log *zap.Logger) (*Channel, error) {
	homeserver, err := url.Parse(strings.TrimRight(strings.TrimSpace(settings.Homeserver), "/"))
	if err != nil || homeserver.Host == "" || homeserver.Scheme != "https" && homeserver.Scheme != "http" {
		return nil, errors.New("channels.matrix.homeserver is not a web address; " +
			"write it like https://matrix.example.org")
	}
	user := strings.TrimSpace(settings.User)
	if !userID.MatchString(user) {
		return nil, errors.New("channels.matrix.user is not a user id; write it whole, like @vigil:example.org")
	}
	return &Channel{
		homeserver:  homeserver,
		user:        id.UserID(user),
		password:    strings.TrimRight(settings.Password, "\r\n"),
		http:        &http.Client{Timeout: callTimeout},
		notes:       platform.Notes{Memory: memory, Prefix: user + "/"},
		log:         cmp.Or(log, zap.NewNop()),
		keyPatience: time.Minute,
	}, nil
}

// UseFolder implements platform.FolderUser.
func (c *Channel) UseFolder(path string) { c.folder = path }

// Split renders Markdown as pieces of Matrix's HTML.
func (c *Channel) Split(markdown string) []string { return markup.Matrix(markdown) }

// Limits gives a pace that suits most homeservers. Each has limits of its own, and says when to wait.
func (c *Channel) Limits(chat.Address) chat.Limits {
	return chat.Limits{ChatGap: 2 * time.Second, FileBytes: maxFileBytes}
}

func addressOf(user id.UserID) chat.Address {
	return chat.Address{Channel: channelName, Chat: string(user)}
}

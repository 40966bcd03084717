package discord

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// The keys in Memory. They are stored, and so are stable.
const (
	keyDM     = "dm/"     // + user id: the id of the channel with that user
	keyCursor = "cursor/" // + chat id: the last message read there
	keyMark   = "mark"    // every chat has been read up to this id
	keyFirst  = "first"   // the first start, as an id: what is older was not meant for Vigil
	keyLogins = "logins"  // see logins
)

// notes is one bot's part of a Memory.
type notes struct {
	memory chat.Memory
	prefix string
}

func (n notes) get(ctx context.Context, key string) (string, error) {
	return n.memory.Get(ctx, n.prefix+key)
}

func (n notes) set(ctx context.Context, key, value string) error {
	return n.memory.Set(ctx, n.prefix+key, value)
}

// all returns every note.
func (n notes) all(ctx context.Context) (map[string]string, error) {
	stored, err := n.memory.List(ctx, n.prefix)
	all := make(map[string]string, len(stored))
	for key, value := range stored {
		all[strings.TrimPrefix(key, n.prefix)] = value
	}
	return all, err
}

// snowflake is an id as a number. It begins with the time, so later things have greater ids.
type snowflake uint64

const (
	millisecond  snowflake = 1 << 22
	minute                 = 60_000 * millisecond
	discordEpoch           = 1420070400000
)

// parseID returns zero for anything that is not an id.
func parseID(text string) snowflake {
	id, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0
	}
	return snowflake(id)
}

func idAt(t time.Time) snowflake {
	return snowflake(max(0, t.UnixMilli()-discordEpoch)) * millisecond
}

func (id snowflake) String() string { return strconv.FormatUint(uint64(id), 10) }

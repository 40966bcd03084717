package discord

import (
	"strconv"
	"time"
)

// The keys in Memory. They are stored, and so are stable.
const (
	keyDM     = "dm/"     // + user id: the id of the channel with that user
	keyCursor = "cursor/" // + chat id: the last message read there
	keyMark   = "mark"    // every chat has been read up to this id
	keyFirst  = "first"   // the first start, as an id: what is older was not meant for Vigil
	keyLogins = "logins"  // see logins
)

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

package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// The keys in Memory, each after the bot's id and a slash. They are stored, and so are stable.
const (
	keyFirst  = "first"   // the timestamp of the first start: what is older was not meant for Vigil
	keyCursor = "cursor/" // + channel: a cursor
	keyThread = "thread/" // + channel/thread: a followed
	keyUpload = "upload/" // + channel/thread: the latest upload
)

const (
	// threadLife is how long a quiet thread is followed.
	threadLife = 30 * 24 * time.Hour
	// retryTime is more than Slack takes to give up on an event.
	retryTime = 10 * time.Minute
	// maxTaken bounds a cursor's size.
	maxTaken = 500
)

// cursor is how far a channel and its threads have been read. Slack's timestamps are all of one length, so they
// are compared as text.
type cursor struct {
	// UpTo is the timestamp up to which the history has been swept.
	UpTo string `json:"up_to,omitempty"`
	// Taken lists the messages that the host has, and that a sweep or the socket may bring again. The host would not
	// know a stranger's, and would answer them once the stranger has paired.
	Taken []string `json:"taken,omitempty"`
}

func (c *cursor) take(ts string) {
	c.Taken = append(c.Taken[max(0, len(c.Taken)+1-maxTaken):], ts)
}

func (c *cursor) advance(to string) {
	c.UpTo = max(c.UpTo, to)
	settled := stamp(timeOf(c.UpTo).Add(-retryTime))
	c.Taken = slices.DeleteFunc(c.Taken, func(ts string) bool { return ts < settled })
}

// followed is a thread that Vigil takes part in, from one timestamp to another.
type followed struct {
	Since string `json:"since"`
	Last  string `json:"last"`
}

// upload is the file that was made for an Outgoing.Key.
type upload struct {
	Key  string `json:"key"`
	File string `json:"file"`
}

func (p place) key() string { return p.channel + "/" + p.thread }

func stamp(t time.Time) string { return fmt.Sprintf("%010d.%06d", t.Unix(), t.Nanosecond()/1000) }

// timeOf returns the zero time for what is no timestamp.
func timeOf(ts string) time.Time {
	var seconds, micros int64
	if n, _ := fmt.Sscanf(ts, "%d.%d", &seconds, &micros); n == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, micros*1000)
}

// notes is one bot's part of a Memory.
type notes struct {
	platform.Notes
	bot string
}

func notesOf(memory chat.Memory, bot string) notes {
	return notes{platform.Notes{Memory: memory, Prefix: bot + "/"}, bot}
}

// followedIn lists a channel's followed threads, and forgets those that have been quiet for threadLife.
func (n notes) followedIn(ctx context.Context, channel string) (threads []string, err error) {
	prefix := keyThread + channel + "/"
	all, err := n.List(ctx, prefix)
	for key, text := range all {
		var thread followed
		if json.Unmarshal([]byte(text), &thread) != nil || time.Since(timeOf(thread.Last)) > threadLife {
			err = cmp.Or(err, n.Set(ctx, prefix+key, ""))
			continue
		}
		threads = append(threads, key)
	}
	return threads, err
}

// takePart notes a message in a thread that is Vigil's or addressed to it. It writes at most once a day.
func (c *Channel) takePart(ctx context.Context, n notes, in place, ts string) error {
	if in.thread == "" {
		return nil
	}
	c.threads.Lock()
	defer c.threads.Unlock()
	var thread followed
	if err := n.GetJSON(ctx, keyThread+in.key(), &thread); err != nil {
		return err
	}
	if timeOf(ts).Sub(timeOf(thread.Last)) < 24*time.Hour {
		return nil
	}
	return n.SetJSON(ctx, keyThread+in.key(), followed{Since: cmp.Or(thread.Since, ts), Last: ts})
}

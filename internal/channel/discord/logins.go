package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/routine"
)

const (
	freeLogins = 10
	// loginGap is the longest wait before a login, and the time after which one login no longer counts.
	loginGap = 3 * time.Minute
	// maxLogins is the count at which the doubling wait has reached loginGap.
	maxLogins = freeLogins + 8
)

// logins paces new sessions, across restarts too. Discord resets the token of a bot that identifies
// 1,000 times in a day, which a crash loop would do. This admits fewer than 500 logins a day,
// which leaves half for another program with the same token.
type logins struct {
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
}

func (l logins) wait(now time.Time) time.Duration {
	if l.Count < freeLogins {
		return 0
	}
	gap := min(time.Second<<(min(l.Count, maxLogins)-freeLogins), loginGap)
	return max(0, gap-l.since(now))
}

func (l logins) plusOne(now time.Time) logins {
	forgiven := int(l.since(now) / loginGap)
	return logins{Count: min(max(0, l.Count-forgiven)+1, maxLogins), Last: now}
}

// since is never negative, although the clock may have been set back.
func (l logins) since(now time.Time) time.Duration { return max(0, now.Sub(l.Last)) }

func (l *listener) loadLogins(ctx context.Context) (past logins) {
	stored, err := l.notes.Get(ctx, keyLogins)
	if err == nil && stored != "" {
		err = json.Unmarshal([]byte(stored), &past)
	}
	if err != nil && ctx.Err() == nil {
		l.log.Warn("cannot read the count of logins", zap.Error(err))
	}
	return past
}

// awaitLogin reports whether it is time to connect, or else that ctx has ended.
func (l *listener) awaitLogin(ctx context.Context) bool {
	wait := l.loadLogins(ctx).wait(time.Now())
	if wait > 0 {
		l.host.Health(fmt.Errorf("waiting %s to connect, "+
			"because Discord resets the token of a bot that connects too often", wait.Round(time.Second)))
	}
	return routine.Sleep(ctx, wait)
}

func (l *listener) countLogin(ctx context.Context) error {
	encoded, err := json.Marshal(l.loadLogins(ctx).plusOne(time.Now()))
	if err != nil {
		return err
	}
	return l.notes.Set(ctx, keyLogins, string(encoded))
}

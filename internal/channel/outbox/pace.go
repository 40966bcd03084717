package outbox

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/vigil/vigil/pkg/chat"
)

// burst is how many sends may follow each other at once, within the average pace.
const burst = 3

// paces holds a limiter for each chat, and one for each channel under an address with no chat.
type paces struct {
	mu       sync.Mutex
	limiters map[chat.Address]*rate.Limiter
}

// pace is the two limiters that a send to one conversation counts against.
type pace struct{ chat, channel *rate.Limiter }

func (p *paces) of(to chat.Address, limits chat.Limits) pace {
	gap := limits.ChatGap
	if limits.PerMinute > 0 { // A burst at the start of a minute counts too.
		to.Thread = ""
		gap = max(gap, time.Minute/time.Duration(max(1, limits.PerMinute-burst)))
	}
	return pace{p.limiter(to, gap), p.limiter(chat.Address{Channel: to.Channel}, limits.ChannelGap)}
}

func (p *paces) limiter(key chat.Address, gap time.Duration) *rate.Limiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.limiters == nil {
		p.limiters = map[chat.Address]*rate.Limiter{}
	}
	if p.limiters[key] == nil {
		p.limiters[key] = rate.NewLimiter(rate.Every(gap), burst)
	}
	return p.limiters[key]
}

// forgetIdle drops the limiters that are as good as new.
func (p *paces) forgetIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.limiters, func(_ chat.Address, l *rate.Limiter) bool { return l.Tokens() >= burst })
}

// wait returns once a send may go out, and reports whether the chat's own pace held it up.
func (p pace) wait(ctx context.Context) (held bool, err error) {
	held = !p.chat.Allow()
	if held {
		if err := p.chat.Wait(ctx); err != nil {
			return held, err
		}
	}
	return held, p.channel.Wait(ctx)
}

// allowPreview counts a preview against the limits, and allows it only if the answer can still be sent at once.
func (p pace) allowPreview() bool {
	return p.chat.Tokens() >= burst && p.channel.Allow() && p.chat.Allow()
}

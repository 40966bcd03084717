package discord

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/vigil/vigil/pkg/chat"
)

const (
	// The pace and its burst add up to the 50 requests that Discord allows a bot in a second.
	requestsPerSecond, requestBurst = 45, 5
	// defaultWait is for a 429 that names no time, and maxWait for one that names an absurd one.
	defaultWait = time.Minute
	maxWait     = 24 * time.Hour
	// allBuckets is the key of the global limit. No bucket has it, since a bucket's key holds a method.
	allBuckets = "*"
)

// rateLimits keeps requests from being made while Discord has asked for a pause, because it bans an address
// that collects too many 429s. discordgo's own limiter learns nothing from a 429, and sleeps regardless of ctx.
type rateLimits struct {
	pace *rate.Limiter

	mu    sync.Mutex
	until map[string]time.Time // by bucket
}

func newRateLimits() *rateLimits {
	return &rateLimits{pace: rate.NewLimiter(requestsPerSecond, requestBurst), until: map[string]time.Time{}}
}

// admit returns nil once a request in the bucket may be made. It waits only for the pace, and reports a longer pause.
func (l *rateLimits) admit(ctx context.Context, bucket string) error {
	if err := l.paused(bucket); err != nil {
		return err
	}
	if err := l.pace.Wait(ctx); err != nil {
		return err
	}
	return l.paused(bucket)
}

func (l *rateLimits) paused(bucket string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if wait := max(time.Until(l.until[bucket]), time.Until(l.until[allBuckets])); wait > 0 {
		return &chat.RateLimitError{Wait: wait}
	}
	return nil
}

func (l *rateLimits) pause(bucket string, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(l.until, func(_ string, until time.Time) bool { return until.Before(now) })
	if until := now.Add(wait); until.After(l.until[bucket]) {
		l.until[bucket] = until
	}
}

// learn notes what an answer says about the limits. For a 429 it reads the body, and returns a *chat.RateLimitError.
func (l *rateLimits) learn(bucket string, answer *http.Response) error {
	if answer.Header.Get("X-RateLimit-Remaining") == "0" {
		l.pause(bucket, headerSeconds(answer, "X-RateLimit-Reset-After"))
	}
	if answer.StatusCode != http.StatusTooManyRequests {
		return nil
	}
	var body struct {
		RetryAfter float64 `json:"retry_after"`
		Global     bool    `json:"global"`
	}
	// An answer that is not JSON is Cloudflare's, which blocks the whole address.
	blocked := json.NewDecoder(io.LimitReader(answer.Body, 1<<16)).Decode(&body) != nil
	if blocked || body.Global || answer.Header.Get("X-RateLimit-Global") == "true" {
		bucket = allBuckets
	}
	wait := seconds(body.RetryAfter)
	// The header is the same time rounded up to a second, unless it knows of a longer one.
	if header := headerSeconds(answer, "Retry-After"); wait == 0 || header > wait+time.Second {
		wait = header
	}
	if wait == 0 {
		wait = defaultWait
	}
	l.pause(bucket, wait)
	return &chat.RateLimitError{Wait: wait}
}

func headerSeconds(answer *http.Response, name string) time.Duration {
	n, _ := strconv.ParseFloat(answer.Header.Get(name), 64)
	return seconds(n)
}

func seconds(n float64) time.Duration {
	if n > 0 {
		return time.Duration(min(n, maxWait.Seconds()) * float64(time.Second))
	}
	return 0
}

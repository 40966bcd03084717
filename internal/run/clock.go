package run

import (
	"sync"
	"time"
)

// clock measures a run's working time, and calls expire when it reaches the limit. A zero limit is none.
type clock struct {
	limit  time.Duration
	expire func()

	mu    sync.Mutex
	past  time.Duration
	since time.Time // Zero while stopped.
	timer *time.Timer
}

func (c *clock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = time.Now()
	if c.limit > 0 {
		c.timer = time.AfterFunc(c.limit-c.past, c.expire)
	}
}

func (c *clock) stop() {
	worked := c.worked()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.past, c.since = worked, time.Time{}
	if c.timer != nil {
		c.timer.Stop()
	}
}

func (c *clock) worked() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since.IsZero() {
		return c.past
	}
	return c.past + time.Since(c.since)
}

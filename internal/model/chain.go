package model

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"github.com/vigil/vigil/pkg/llm"
)

const (
	// patience is how long after its first failure a call is still retried.
	// It is also the longest Retry-After that is waited for.
	patience = time.Minute
	// closedPortPatience replaces it while a person waits and no server listens. It covers a server's restart.
	closedPortPatience = 5 * time.Second
	firstWait          = 250 * time.Millisecond
	maxWait            = 10 * time.Second
	// blip is how soon a failure must come for the same model to get a second try before its fallback does.
	blip = 2 * time.Second

	shortCoolDown = time.Minute
	longCoolDown  = 5 * time.Minute

	// leastConversation is the tokens that a fallback must have left beside the tools, to be of any use.
	leastConversation = 1024
)

// member is a model and its cool-down, which all the chains that it is in share.
type member struct {
	Model
	log       *zap.Logger
	mu        sync.Mutex
	coolUntil time.Time
	// lasting is a failure that only the owner can fix, such as a bad key. It is cleared when the model answers.
	lasting error
	// failure is the latest failure of any kind. It too is cleared when the model answers.
	failure error
}

type attendedKey struct{}

// Attended marks the calls for which a person is waiting, who would rather hear soon that a server is not running.
func Attended(ctx context.Context) context.Context {
	return context.WithValue(ctx, attendedKey{}, true)
}

type retryKey struct{}

// OnRetry has notify called with the failure each time that a call is about to wait for another round.
func OnRetry(ctx context.Context, notify func(error)) context.Context {
	return context.WithValue(ctx, retryKey{}, notify)
}

// patienceFor is how long a temporary failure is worth retrying.
func patienceFor(ctx context.Context, err error) time.Duration {
	e, ok := errors.AsType[*llm.Error](err)
	if ok && e.PortClosed && ctx.Value(attendedKey{}) != nil {
		return closedPortPatience
	}
	return patience
}

// chain is a model followed by its fallbacks.
type chain []*member

// Generate asks each model in turn, and goes round again while one of them may yet recover.
// If none answers, the error is that of the model nearest the front.
func (c chain) Generate(ctx context.Context, req llm.Request) (reply llm.Reply, err error) {
	pace := &pacing{ExponentialBackOff: backoff.ExponentialBackOff{
		InitialInterval: firstWait, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: maxWait,
	}}
	failures := map[*member]error{}
	notify := func(err error, _ time.Duration) {
		if tell, ok := ctx.Value(retryKey{}).(func(error)); ok {
			tell(err)
		}
	}
	_, err = backoff.Retry(ctx, func() (none struct{}, err error) {
		pace.patience, pace.minWait = 0, 0
		for _, m := range c.byReadiness() {
			if err := failures[m]; err != nil && !isTemporary(err) {
				continue
			}
			if err = c.checkRoom(m, &req); err == nil {
				err = m.ask(ctx, &req, &reply, len(c) > 1 && failures[m] == nil)
			}
			// An answer ends the round, and so does an overflow, since the caller can shorten the request.
			if cause := llm.CauseOf(err); cause == "" || cause == llm.Overflow {
				pace.patience = 0
				return none, err
			}
			failures[m] = err
			if isTemporary(err) {
				pace.patience = max(pace.patience, patienceFor(ctx, err))
				pace.minWait = max(pace.minWait, retryAfter(err))
			}
		}
		return none, failures[c[0]]
	}, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(0), backoff.WithNotify(notify))
	return reply, err
}

// checkRoom refuses a request that is too large for a fallback's window, since some servers would silently cut it.
func (c chain) checkRoom(m *member, req *llm.Request) error {
	switch {
	case m.Window >= c[0].Window || req.EstimateTokens() <= RequestLimit(m.Window):
		return nil
	// No shortening would help.
	case llm.Request{Tools: req.Tools}.EstimateTokens()+leastConversation > RequestLimit(m.Window):
		return &llm.Error{Cause: llm.Rejected, Model: m.Name, Detail: "its window is too small for the tools"}
	}
	return &llm.Error{Cause: llm.Overflow, Model: m.Name}
}

// byReadiness moves the models that are cooling down to the back.
func (c chain) byReadiness() chain {
	var ready, cooling chain
	for _, m := range c {
		if m.cooling() {
			cooling = append(cooling, m)
		} else {
			ready = append(ready, m)
		}
	}
	return slices.Concat(ready, cooling)
}

// ask takes pointers because each copy of a request or reply stays on the stack of every run that waits.
func (m *member) ask(ctx context.Context, req *llm.Request, reply *llm.Reply, forgiveBlip bool) (err error) {
	start := time.Now()
	*reply, err = m.Generate(ctx, *req)
	if forgiveBlip && llm.CauseOf(err) == llm.Unavailable && retryAfter(err) == 0 && time.Since(start) < blip {
		*reply, err = m.Generate(ctx, *req)
	}
	m.record(err)
	return err
}

func (m *member) cooling() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Now().Before(m.coolUntil)
}

func (m *member) fault() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lasting
}

// record starts or ends the cool-down, and logs only a change, however many calls fail together.
func (m *member) record(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	rest := longCoolDown
	switch llm.CauseOf(err) {
	case "":
		if err == nil && !m.coolUntil.IsZero() {
			m.coolUntil, m.lasting, m.failure = time.Time{}, nil, nil
			m.log.Info("model answers again", zap.String("model", m.Name))
		}
		return
	case llm.Overflow, llm.Rejected, llm.Runaway: // The fault is the request's.
		m.log.Debug("model refused a request", zap.Error(err))
		return
	case llm.RateLimited, llm.Unavailable:
		rest = cmp.Or(retryAfter(err), shortCoolDown)
	default:
		m.lasting = err
	}
	if !time.Now().Before(m.coolUntil) {
		m.log.Warn("model failed", zap.Error(err))
	}
	m.coolUntil, m.failure = time.Now().Add(rest), err
}

func isTemporary(err error) bool {
	cause := llm.CauseOf(err)
	return (cause == llm.RateLimited || cause == llm.Unavailable) && retryAfter(err) <= patience
}

func retryAfter(err error) time.Duration {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		return e.RetryAfter
	}
	return 0
}

// pacing spaces the rounds. Its clock starts at the first failure, so a call that stalled for long is still retried.
type pacing struct {
	backoff.ExponentialBackOff
	// patience is zero unless a model of the latest round may yet recover. minWait is the longest Retry-After in it.
	patience, minWait time.Duration
	firstFailure      time.Time
}

func (p *pacing) NextBackOff() time.Duration {
	if p.firstFailure.IsZero() {
		p.firstFailure = time.Now()
	}
	if time.Since(p.firstFailure) >= p.patience {
		return backoff.Stop
	}
	return max(p.ExponentialBackOff.NextBackOff(), p.minWait)
}

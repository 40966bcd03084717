// Package browser holds the browser tool, which drives an installed Chromium or Chrome.
//
// Each profile has one process, which starts at its first call and ends when it has been idle.
// The process can reach nothing but a proxy session of its own, which applies the address guard.
// It is driven over a pipe, so no other program can attach to it, and it ends with the daemon.
package browser

import (
	"context"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

// readerProfile is where pages are rendered for web_fetch and watches.
// It is emptied at each start, and no agent can have this name.
const readerProfile = ".reader"

// readerIdle is short, or a frequent watch would keep a browser running for good.
const readerIdle = 30 * time.Second

// programs has Chrome first. Ubuntu's Chromium is a snap, which cannot write a profile under a dot-folder.
var programs = []string{
	"google-chrome", "google-chrome-stable", "chromium", "chromium-browser",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// Find returns the path of the configured program, or with none of an installed one. It returns "" if there is none.
func Find(configured string) string {
	candidates := programs
	if configured != "" {
		candidates = []string{configured}
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Guard decides which addresses pages may reach.
type Guard interface {
	// CheckHost refuses a host that has no permitted address.
	CheckHost(ctx context.Context, host string) error
	// Dial connects to a permitted address of a host.
	Dial(ctx context.Context, network, address string) (net.Conn, error)
}

// Settings follow from the config.
type Settings struct {
	// Program is what Find has returned.
	Program string
	Idle    time.Duration
	Guard   Guard
}

// Pool holds the browsers of a daemon. It is safe for concurrent use.
type Pool struct {
	dir string
	// life ends with Close.
	life context.Context
	end  context.CancelCauseFunc

	mu       sync.Mutex
	settings Settings
	profiles map[string]*profile
}

// profile lets one call at a time use its browser, so that a download or a refusal belongs to a known call.
type profile struct {
	// turn is held by whoever uses the next three fields.
	turn    chan struct{}
	running *process
	idle    *time.Timer
	used    time.Time

	// sites maps each tab's name to what its model was last shown.
	sites sync.Map
}

// NewPool starts nothing. The profiles lie in dir, which no grant may reach.
func NewPool(dir string) *Pool {
	p := &Pool{dir: dir, profiles: map[string]*profile{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// Configure sets what holds from now on. It has to be called before anything else.
func (p *Pool) Configure(s Settings) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.settings = s
}

func (p *Pool) current() Settings {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.settings
}

// Available reports whether there is a program to start.
func (p *Pool) Available() bool { return p.current().Program != "" }

func (p *Pool) profile(name string) *profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.profiles[name] == nil {
		p.profiles[name] = &profile{turn: make(chan struct{}, 1)}
	}
	return p.profiles[name]
}

// use calls work with a profile's browser, which it starts if need be.
func (p *Pool) use(ctx context.Context, name string, work func(context.Context, *process) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	f := p.profile(name)
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := context.Cause(p.life); err != nil {
		return err
	}
	if f.running != nil && f.running.browser.life.Err() != nil { // It has crashed.
		f.stop()
	}
	if f.running == nil {
		if f.running, err = p.start(ctx, filepath.Join(p.dir, name), name == readerProfile); err != nil {
			return err
		}
		f.running.onClose = f.sites.Delete
	}
	idle := p.current().Idle
	if name == readerProfile {
		idle = min(idle, readerIdle)
	}
	defer f.stopAfter(idle)
	ctx, cancel = context.WithTimeoutCause(ctx, callTime, errSlow)
	defer cancel()
	if err = work(ctx, f.running); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (f *profile) stopAfter(idle time.Duration) {
	f.used = time.Now()
	if f.idle != nil {
		f.idle.Stop()
	}
	f.idle = time.AfterFunc(idle, func() {
		f.turn <- struct{}{}
		defer func() { <-f.turn }()
		if time.Since(f.used) >= idle {
			f.stop()
		}
	})
}

func (f *profile) stop() {
	if f.running != nil {
		f.idle.Stop()
		f.running.stop()
		f.running = nil
		f.sites.Clear()
	}
}

// Close ends all browsers, and waits for them.
func (p *Pool) Close() {
	p.end(errors.New("the browser has been shut down"))
	var stopping sync.WaitGroup
	p.mu.Lock()
	for _, f := range p.profiles {
		stopping.Go(func() {
			f.turn <- struct{}{}
			defer func() { <-f.turn }()
			f.stop()
		})
	}
	p.mu.Unlock()
	stopping.Wait()
}

// Render returns a page's HTML after its scripts have run, and the address that it has come to.
// No agent's logins are used.
// If the browser does not start, it returns no page and no error: the caller goes on as if none were installed.
func (p *Pool) Render(ctx context.Context, address string) (html, final string, err error) {
	var source struct {
		URL  string `json:"url"`
		HTML string `json:"html"`
	}
	started := false
	err = p.use(ctx, readerProfile, func(ctx context.Context, b *process) error {
		started = true
		t, err := b.tab(ctx, readerProfile)
		if err != nil {
			return err
		}
		defer b.closeTab(t)
		if err := t.open(ctx, address); err != nil {
			return err
		}
		if err := t.call(ctx, &source, "source"); err != nil {
			return err
		}
		_, err = webURL(source.URL) // Otherwise it is the browser's own page for an error.
		return err
	})
	if !started {
		return "", "", context.Cause(ctx)
	}
	return source.HTML, source.URL, err
}

package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/text/clip"
)

const (
	startTime = 2 * time.Minute
	callTime  = 2 * time.Minute
	stopTime  = 5 * time.Second
	maxNotes  = 5
	// signInHost is asked for once, so that the browser learns the proxy's password. It is never looked up.
	signInHost = "proxy.invalid"
)

var errSlow = fmt.Errorf("the page did not respond within %v", callTime)

// preferences turn off what would bypass the proxy, keep a password, or call the browser's maker.
const preferences = `{"webrtc":{"ip_handling_policy":"disable_non_proxied_udp"},"plugins":{"always_open_pdf_externally":true},
"credentials_enable_service":false,"autofill":{"enabled":false,"profile_enabled":false,"credit_card_enabled":false},
"safebrowsing":{"enabled":false},"alternate_error_pages":{"enabled":false},"net":{"network_prediction_options":2},
"profile":{"exit_type":"Normal","default_content_setting_values":{"automatic_downloads":1}}}`

// process is a running browser.
type process struct {
	// ctx is that of its first tab, which stays empty. It ends with the process.
	ctx     context.Context
	kill    context.CancelFunc
	session *proxy.Session
	guard   func() Guard
	// incoming is where downloads wait until they are saved.
	incoming string
	onClose  func(tabName any)
	watching sync.WaitGroup

	mu sync.Mutex
	// tabs are in the order of their last use.
	tabs []*tab
}

func (p *Pool) start(ctx context.Context, dir string, fresh bool) (_ *process, err error) {
	b := &process{guard: func() Guard { return p.current().Guard }, incoming: filepath.Join(dir, "incoming")}
	if err := b.prepare(dir, fresh); err != nil {
		return nil, fmt.Errorf("prepare the browser's profile: %w", err)
	}
	if b.session, err = b.openProxy(); err != nil {
		return nil, err
	}
	program := p.current().Program
	allocator, kill := chromedp.NewExecAllocator(context.Background(), flags(program, dir, b.session)...)
	b.ctx, _ = chromedp.NewContext(allocator, quiet...) // It ends with the allocator.
	b.kill = kill
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	defer context.AfterFunc(ctx, kill)()
	if err = chromedp.Do(b.ctx); err == nil {
		err = b.signIn(ctx)
	}
	if err == nil {
		err = b.watchDownloads(ctx)
	}
	if err != nil {
		b.release()
		return nil, fmt.Errorf("%s did not start (the owner can name another in tools.browser.program): %s", program, clip.Line(err.Error(), 600))
	}
	return b, nil
}

// quiet keeps the library from printing events that it does not know.
var quiet = []chromedp.ContextOption{chromedp.WithLogf(func(string, ...any) {}), chromedp.WithErrorf(func(string, ...any) {})}

func (b *process) prepare(dir string, fresh bool) error {
	// The lock of a browser that was killed names its host, which a container does not keep.
	stale := []string{b.incoming, filepath.Join(dir, "SingletonLock")}
	if fresh {
		stale = []string{dir}
	}
	var err error
	for _, path := range stale {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return errors.Join(err, os.MkdirAll(b.incoming, 0o700), os.MkdirAll(filepath.Join(dir, "Default"), 0o700),
		os.WriteFile(filepath.Join(dir, "Default", "Preferences"), []byte(preferences), 0o600))
}

func flags(program, dir string, session *proxy.Session) []chromedp.ExecAllocatorOption {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(program), chromedp.UserDataDir(dir), chromedp.StartTimeout(startTime), chromedp.WindowSize(1280, 900),
		chromedp.NoInheritEnv, chromedp.Env("HOME="+dir), // It sees neither the daemon's keys nor the user's own profile.
		chromedp.ProxyServer("http://"+session.Address().String()),
		chromedp.Flag("proxy-bypass-list", "<-loopback>"), // By default, loopback and link-local addresses go direct.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("disable-features", "Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying"),
		chromedp.Flag("disk-cache-size", "50000000"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // It does not start as root otherwise.
		// The library's defaults suit tests of one's own pages, not strangers' pages.
		chromedp.Flag("enable-features", false), chromedp.Flag("disable-popup-blocking", false), chromedp.Flag("disable-ipc-flooding-protection", false),
	)
	for _, name := range []string{"disable-gpu", "disable-quic", "disable-component-update", "disable-domain-reliability", "no-pings", "deny-permission-prompts"} {
		options = append(options, chromedp.Flag(name, true))
	}
	for _, name := range []string{"PATH", "TMPDIR", "TZ", "LANG", "LC_ALL"} {
		if value, ok := os.LookupEnv(name); ok {
			options = append(options, chromedp.Env(name+"="+value))
		}
	}
	return options
}

// openProxy checks each host before its request, and again as it connects, so that a second answer from DNS changes nothing.
// An upstream proxy is the owner's choice, and may itself be private.
func (b *process) openProxy() (*proxy.Session, error) {
	var upstreams sync.Map
	through := proxy.New(proxy.Options{
		Upstream: func(r *http.Request) (*url.URL, error) {
			upstream, err := http.ProxyFromEnvironment(r)
			if upstream != nil {
				upstreams.Store(strings.ToLower(upstream.Hostname()), true)
			}
			return upstream, err
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			host, _, _ := net.SplitHostPort(address)
			if _, ok := upstreams.Load(strings.ToLower(host)); ok {
				return new(net.Dialer).DialContext(ctx, network, address)
			}
			return b.guard().Dial(ctx, network, address)
		},
	})
	return through.Open(context.Background(), nil, proxy.Hooks{Allow: func(ctx context.Context, to proxy.Destination) error {
		if to.Host == signInHost {
			return errors.New("there is nothing here")
		}
		return b.guard().CheckHost(ctx, to.Host)
	}})
}

// signIn answers the proxy's challenge once. The browser keeps the password for all its tabs.
func (b *process) signIn(ctx context.Context) error {
	first := chromedp.FromContext(b.ctx).Target
	login, err := url.Parse(b.session.URL())
	if err != nil {
		return err
	}
	password, _ := login.User.Password()
	var answering sync.WaitGroup
	defer answering.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	paused, challenges := cdp.Events(ctx, first, fetch.RequestPaused), cdp.Events(ctx, first, fetch.AuthRequired)
	// If one of these answers is lost, the navigation below fails.
	answering.Go(func() {
		for e, err := range paused {
			if err == nil {
				_, _ = cdp.Call(ctx, first, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
			}
		}
	})
	answering.Go(func() {
		for e, err := range challenges {
			if err == nil {
				_, _ = cdp.Call(ctx, first, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID,
					AuthChallengeResponse: &fetch.AuthChallengeResponse{Response: "ProvideCredentials", Username: login.User.Username(), Password: password}})
			}
		}
	})
	if _, err := cdp.Call(ctx, first, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)}); err != nil {
		return err
	}
	if _, err := cdp.Call(ctx, first, page.Navigate, page.NavigateParams{URL: "http://" + signInHost + "/"}); err != nil {
		return err
	}
	_, err = cdp.Call(ctx, first, fetch.Disable, cdp.Empty{})
	return err
}

// browser takes the commands that concern no one tab.
func (b *process) browser() *chromedp.Browser { return chromedp.FromContext(b.ctx).Browser }

// stop asks first, so that the browser saves its cookies.
func (b *process) stop() {
	ctx, cancel := context.WithTimeout(b.ctx, stopTime)
	defer cancel()
	_ = chromedp.Cancel(ctx) // If that fails it is killed.
	b.release()
}

func (b *process) release() {
	b.kill()
	b.watching.Wait()
	b.session.Close()
	_ = os.RemoveAll(b.incoming) // The next start tries again.
}

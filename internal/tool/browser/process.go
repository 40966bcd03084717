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
	"strings"
	"sync"
	"time"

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
const preferences = `{"webrtc":{"ip_handling_policy":"disable_non_proxied_udp"},
"plugins":{"always_open_pdf_externally":true},
"credentials_enable_service":false,"autofill":{"enabled":false,"profile_enabled":false,"credit_card_enabled":false},
"safebrowsing":{"enabled":false},"alternate_error_pages":{"enabled":false},"net":{"network_prediction_options":2},
"profile":{"exit_type":"Normal","default_content_setting_values":{"automatic_downloads":1}}}`

// process is a running browser.
type process struct {
	browser session
	proxy   *proxy.Session
	guard   func() Guard
	// incoming is where downloads wait until they are saved.
	incoming string
	onClose  func(tabName any)

	mu sync.Mutex
	// tabs are in the order of their last use.
	tabs []*tab
}

func (p *Pool) start(ctx context.Context, dir string, fresh bool) (_ *process, err error) {
	b := &process{guard: func() Guard { return p.current().Guard }, incoming: filepath.Join(dir, "incoming")}
	if err := b.prepare(dir, fresh); err != nil {
		return nil, fmt.Errorf("prepare the browser's profile: %w", err)
	}
	if b.proxy, err = b.openProxy(); err != nil {
		return nil, err
	}
	program := p.current().Program
	failed := func(why error) error {
		return fmt.Errorf("%s did not start (the owner can name another in tools.browser.program): %s",
			program, clip.Line(why.Error(), 600))
	}
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	options := append(flags(dir, b.proxy),
		chromedp.ExecPath(program), chromedp.NoInheritEnv, chromedp.Env(environment(dir)...))
	if b.browser, err = launch(ctx, options...); err != nil {
		b.proxy.Close()
		return nil, failed(err)
	}
	if err = b.signIn(ctx); err == nil {
		err = b.watchDownloads(ctx)
	}
	if err != nil {
		b.release()
		return nil, failed(err)
	}
	return b, nil
}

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

// flags are all of the browser's flags, but for two that chromedp adds: the pipe, and --no-sandbox for root.
func flags(dir string, through *proxy.Session) []chromedp.ExecAllocatorOption {
	options := []chromedp.ExecAllocatorOption{
		chromedp.Headless, chromedp.UserDataDir(dir), chromedp.WindowSize(1280, 900),
		chromedp.Flag("disk-cache-size", "50000000"), chromedp.Flag("force-color-profile", "srgb"),
		chromedp.Flag("password-store", "basic"),
		// All goes through the proxy. By default, loopback and link-local addresses would go direct.
		chromedp.ProxyServer("http://" + through.Address().String()),
		chromedp.Flag("proxy-bypass-list", "<-loopback>"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-features",
			"Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying"),
	}
	for _, name := range []string{
		"disable-gpu", "disable-dev-shm-usage",
		// It makes no calls of its own.
		"disable-background-networking", "disable-component-update", "disable-domain-reliability", "no-pings",
		"disable-breakpad", "disable-client-side-phishing-detection", "disable-default-apps", "disable-extensions",
		"disable-sync", "metrics-recording-only", "safebrowsing-disable-auto-update",
		// Nobody is there to answer a prompt, or to look at a window.
		"enable-automation", "no-first-run", "no-default-browser-check", "deny-permission-prompts",
		"disable-hang-monitor", "disable-prompt-on-repost", "use-mock-keychain", "disable-renderer-backgrounding",
		"disable-background-timer-throttling", "disable-backgrounding-occluded-windows",
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	return options
}

// environment shows the browser neither the daemon's keys nor the user's own profile.
func environment(dir string) []string {
	env := []string{"HOME=" + dir}
	for _, name := range []string{"PATH", "TMPDIR", "TZ", "LANG", "LC_ALL"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// openProxy checks each host before its request, and again as it connects,
// so that a second answer from DNS changes nothing.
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
	allow := func(ctx context.Context, to proxy.Destination) error {
		if to.Host == signInHost {
			return errors.New("there is nothing here")
		}
		return b.guard().CheckHost(ctx, to.Host)
	}
	return through.Open(context.Background(), nil, proxy.Hooks{Allow: allow})
}

// signIn answers the proxy's challenge once. The browser keeps the password for all its tabs.
func (b *process) signIn(ctx context.Context) error {
	login, err := url.Parse(b.proxy.URL())
	if err != nil {
		return err
	}
	password, _ := login.User.Password()
	credentials := &fetch.AuthChallengeResponse{
		Response: fetch.AuthChallengeResponseResponseProvideCredentials,
		Username: login.User.Username(), Password: password,
	}
	blank, _, err := b.browser.openPage(ctx)
	if err != nil {
		return err
	}
	defer blank.close()
	err = chromedp.Listen(blank.life, func(event any) { // If one of these answers is lost, the navigation fails.
		switch e := event.(type) {
		case *fetch.EventRequestPaused:
			doLater(blank, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		case *fetch.EventAuthRequired:
			doLater(blank, fetch.ContinueWithAuth,
				fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: credentials})
		}
	})
	if err != nil {
		return err
	}
	if err := do(ctx, blank, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)}); err != nil {
		return err
	}
	return do(ctx, blank, page.Navigate, page.NavigateParams{URL: "http://" + signInHost + "/"})
}

// stop asks the browser to end, so that it saves its cookies. One that has not ended after stopTime is killed.
func (b *process) stop() {
	ctx, cancel := context.WithTimeout(b.browser.life, stopTime)
	defer cancel()
	_ = chromedp.Cancel(ctx) // It fails if the browser has crashed or hangs, and release deals with both.
	b.release()
}

func (b *process) release() {
	b.browser.close()
	b.proxy.Close()
	_ = os.RemoveAll(b.incoming) // The next start tries again.
}

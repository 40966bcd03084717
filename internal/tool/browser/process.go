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

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/routine"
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
	failed := func(why string) error {
		return fmt.Errorf("%s did not start (the owner can name another in tools.browser.program): %s", program, clip.Line(why, 600))
	}
	if b.browser.devtools, err = launch(program, flags(dir, b.proxy), environment(dir)); err != nil {
		b.proxy.Close()
		return nil, failed(err.Error())
	}
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	if err = b.signIn(ctx); err == nil {
		err = b.watchDownloads(ctx)
	}
	if err != nil {
		b.release()
		return nil, failed(err.Error() + ". " + b.browser.output.text)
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

func flags(dir string, through *proxy.Session) []string {
	args := []string{"--headless", "--user-data-dir=" + dir, "--window-size=1280,900", "--disk-cache-size=50000000",
		"--hide-scrollbars", "--mute-audio", "--force-color-profile=srgb", "--disable-gpu", "--disable-dev-shm-usage",
		// All goes through the proxy. By default, loopback and link-local addresses would go direct.
		"--proxy-server=http://" + through.Address().String(), "--proxy-bypass-list=<-loopback>", "--disable-quic",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
		// It makes no calls of its own.
		"--disable-background-networking", "--disable-component-update", "--disable-domain-reliability", "--no-pings",
		"--disable-breakpad", "--disable-client-side-phishing-detection", "--disable-default-apps", "--disable-extensions",
		"--disable-sync", "--metrics-recording-only", "--safebrowsing-disable-auto-update",
		"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying",
		// Nobody is there to answer a prompt, or to look at a window.
		"--enable-automation", "--no-first-run", "--no-default-browser-check", "--deny-permission-prompts", "--disable-hang-monitor",
		"--disable-prompt-on-repost", "--password-store=basic", "--use-mock-keychain",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
	}
	if os.Geteuid() == 0 { // It does not start as root otherwise.
		args = append(args, "--no-sandbox")
	}
	return append(args, "about:blank") // This page stays, so that the browser does when the others close.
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
	login, err := url.Parse(b.proxy.URL())
	if err != nil {
		return err
	}
	password, _ := login.User.Password()
	target, page, err := b.browser.openPage(ctx)
	if err != nil {
		return err
	}
	defer page.closePage(target)
	defer page.listen(nil)
	page.listen(func(method string, e event) { // If one of these answers is lost, the navigation below fails.
		switch method {
		case "Fetch.requestPaused":
			page.later("Fetch.continueRequest", params{"requestId": e.RequestID})
		case "Fetch.authRequired":
			page.later("Fetch.continueWithAuth", params{"requestId": e.RequestID,
				"authChallengeResponse": params{"response": "ProvideCredentials", "username": login.User.Username(), "password": password}})
		}
	})
	if err := page.do(ctx, "Fetch.enable", params{"handleAuthRequests": true}, nil); err != nil {
		return err
	}
	return page.do(ctx, "Page.navigate", params{"url": "http://" + signInHost + "/"}, nil)
}

// stop asks first, so that the browser saves its cookies.
func (b *process) stop() {
	b.browser.later("Browser.close", nil)
	routine.Sleep(b.browser.life, stopTime) // After that it is killed.
	b.release()
}

func (b *process) release() {
	b.browser.kill(errGone)
	b.browser.working.Wait()
	b.proxy.Close()
	_ = os.RemoveAll(b.incoming) // The next start tries again.
}

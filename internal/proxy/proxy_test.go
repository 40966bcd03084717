package proxy

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

const (
	value       = `s3cr3t/+="k3y&0123456789`
	placeholder = "vigil_key_0123456789abcdef"
	// The certificate of httptest is good for both of these.
	bound, other = "api.example.com", "www.example.com"
)

// world is a proxy for which every name leads to one server: with TLS on port 443, and without on any other.
type world struct {
	*Proxy
	secure, plain *httptest.Server
	roots         *x509.CertPool

	mu       sync.Mutex
	requests []string
	dialed   []string
}

func newWorld(t testing.TB, handler http.HandlerFunc) *world {
	w := &world{roots: x509.NewCertPool()}
	recording := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		w.mu.Lock()
		w.requests = append(w.requests, string(dump))
		w.mu.Unlock()
		handler(rw, r)
	})
	w.secure, w.plain = httptest.NewUnstartedServer(recording), httptest.NewServer(recording)
	w.secure.Config.ErrorLog = quiet
	w.secure.StartTLS()
	t.Cleanup(w.secure.Close)
	t.Cleanup(w.plain.Close)
	w.roots.AddCert(w.secure.Certificate())
	w.Proxy = New(Options{Upstream: http.ProxyURL(nil), Dial: w.dial})
	return w
}

func (w *world) dial(ctx context.Context, network, address string) (net.Conn, error) {
	w.mu.Lock()
	w.dialed = append(w.dialed, address)
	w.mu.Unlock()
	server := w.plain
	if strings.HasSuffix(address, "443") {
		server = w.secure
	}
	return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
}

func (w *world) seen() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.requests)
}

func (w *world) keys(hosts ...Host) Keys {
	if hosts == nil {
		hosts = []Host{{Name: bound}}
	}
	return Keys{{Name: "KEY", Placeholder: placeholder, Value: value, Hosts: hosts, Roots: w.roots}}
}

// open returns a session, and a client that trusts both it and the server.
func (w *world) open(t testing.TB, keys Keys, hooks Hooks) (*Session, *http.Client) {
	s, err := w.Open(t.Context(), keys, hooks)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	roots := w.roots.Clone()
	if s.authority != nil {
		roots.AddCert(s.authority.root.Leaf)
	}
	address, _ := url.Parse(s.URL())
	return s, &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(address),
		TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

// ask returns the whole answer as text, or the error.
func ask(client *http.Client, address, body string, headers ...string) string {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, _ := http.NewRequest(method, address, io.MultiReader(strings.NewReader(body)))
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := client.Do(req)
	if err != nil {
		return "error: " + err.Error()
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.Status, resp.Header, string(text), resp.Trailer, err)
}

func hello(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }

func basic(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }

func TestAKeyIsEscapedAsItsPlaceRequires(t *testing.T) {
	const ty = "Content-Type"
	for name, c := range map[string]struct {
		path, body string
		headers    []string
		want       string
	}{
		"header":         {headers: []string{"X-Key", "Token " + placeholder}, want: "X-Key: Token " + value},
		"basic password": {headers: []string{"Authorization", basic("me:" + placeholder)}, want: basic("me:" + value)},
		"basic user":     {headers: []string{"Authorization", basic(placeholder + ":")}, want: basic(value + ":")},
		"query":          {path: "/?a=1;2&key=" + placeholder, want: "/?a=1;2&key=" + url.QueryEscape(value)},
		"path":           {path: "/a%2Fb/bot" + placeholder + "/x", want: "/a%2Fb/bots3cr3t/+=%22k3y&0123456789/x"},
		"form": {body: "key=" + placeholder, headers: []string{ty, "application/x-www-form-urlencoded"},
			want: "Content-Length: 38"},
		"JSON as a form": {body: `{"k":"` + placeholder + `"}`,
			headers: []string{ty, "application/x-www-form-urlencoded"}, want: `{"k":"s3cr3t/+=\"k3y\u00260123456789"}`},
		"XML": {body: "<k>" + placeholder + "</k>", headers: []string{ty, "text/xml"},
			want: "<k>s3cr3t/+=&#34;k3y&amp;0123456789</k>"},
		"multipart": {body: "--b\r\n\r\n" + placeholder + "\r\n--b--",
			headers: []string{ty, "multipart/form-data; boundary=b"}, want: "\r\n" + value + "\r\n"},
		"an archive":   {body: placeholder, headers: []string{ty, "application/x-tar"}, want: placeholder},
		"a huge body":  {body: placeholder + strings.Repeat("x", maxFilledBody) + "end", want: "end"},
		"another Host": {headers: []string{"Host", other}, want: "Host: " + bound + "\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, hello)
			_, client := w.open(t, w.keys(), Hooks{})
			if got := ask(client, "https://"+bound+c.path, c.body, c.headers...); !strings.Contains(got, "hello") {
				t.Fatal(got)
			}
			if got := w.seen()[0]; !strings.Contains(got, c.want) || strings.Contains(got, "Proxy-") {
				t.Errorf("the server got %.500q, want %q", got, c.want)
			}
		})
	}
}

func TestAKeyGoesToItsHostsAlone(t *testing.T) {
	for _, c := range []struct {
		host      Host
		url, want string
	}{
		{Host{Name: bound}, "https://API.example.com.", value},
		{Host{Name: bound}, "https://" + bound + ":8443", value},
		{Host{Name: bound, Port: "443"}, "https://" + bound, value},
		{Host{Name: bound, Port: "443"}, "https://" + bound + ":8443", placeholder},
		{Host{Name: "example.com"}, "https://" + bound, placeholder},
		{Host{Name: bound}, "http://" + other, placeholder},
		{Host{Name: bound}, "https://" + bound + "/away", value + " " + placeholder},
		{Host{Name: bound, AllowHTTP: true}, "http://" + bound, value},
		{Host{Name: bound}, "http://" + bound, ""},
	} {
		w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/away" {
				http.Redirect(w, r, "https://"+other+"/?key="+url.QueryEscape(value), http.StatusFound)
			}
		})
		s, client := w.open(t, w.keys(c.host), Hooks{})
		answer := ask(client, c.url, "", "X-Key", placeholder)
		var got []string
		for _, request := range w.seen() {
			if strings.Contains(request, "s3cr3t") {
				got = append(got, value)
			} else if strings.Contains(request, placeholder) {
				got = append(got, placeholder)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v, %s: the servers got %q, want %q; %s", c.host, c.url, got, c.want, answer)
		}
		if c.want == "" && (!strings.HasPrefix(answer, "403") ||
			!strings.Contains(fmt.Sprint(s.Problems()), "allow_private")) {
			t.Errorf("%s: %s, %q", c.url, answer, s.Problems())
		}
	}
}

func TestOtherHostsAreTunnelled(t *testing.T) {
	w := newWorld(t, hello)
	_, client := w.open(t, w.keys(), Hooks{})
	client.Transport.(*http.Transport).TLSClientConfig.RootCAs = w.roots
	if got := ask(client, "https://"+other, ""); !strings.Contains(got, "hello") {
		t.Error(got)
	}
}

func TestASessionServesOnlyItsOwnCommand(t *testing.T) {
	w := newWorld(t, hello)
	rich, richClient := w.open(t, w.keys(), Hooks{})
	poor, client := w.open(t, nil, Hooks{})
	ask(client, "https://"+bound, "", "X-Key", placeholder)
	if got := w.seen(); len(got) != 1 || !strings.Contains(got[0], placeholder) {
		t.Errorf("a session without the key sent %q", got)
	}
	stolen, _ := url.Parse(poor.URL())
	stolen.Host = rich.Address().String()
	got := ask(&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(stolen)}}, "https://"+bound, "")
	if !strings.Contains(got, "Proxy Authentication Required") {
		t.Errorf("with another session's password: %s", got)
	}
	ask(richClient, "https://"+bound, "")
	rich.Close()
	if got := ask(richClient, "https://"+bound, ""); !strings.HasPrefix(got, "error") {
		t.Errorf("after Close: %s", got)
	}
}

func TestAnswersHoldNoKey(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Echo", value)
		w.Header().Set("Trailer", "X-Late")
		text := "<" + strings.Join([]string{value, url.QueryEscape(value), inJSON(value)}, "|") +
			">" + basic("me:"+value)
		if r.URL.Path == "/" {
			fmt.Fprint(w, text)
		} else {
			w.Header().Set("Content-Encoding", r.URL.Path[1:])
			zip := gzip.NewWriter(w)
			fmt.Fprint(zip, text)
			zip.Close()
		}
		w.Header().Set("X-Late", value)
	})
	_, client := w.open(t, w.keys(), Hooks{})
	masked := "<" + placeholder + "|" + placeholder + "|" + placeholder + ">"
	for path, want := range map[string]string{"/": masked, "/gzip": masked, "/br": "could not be masked"} {
		got := ask(client, "https://"+bound+path, "", "Accept-Encoding", "br, gzip")
		if !strings.Contains(got, want) || strings.Contains(got, "s3cr3t") ||
			strings.Contains(got, basic("me:" + value)[12:30]) {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestMaskingDoesNotDependOnHowAnAnswerIsCut(t *testing.T) {
	const key = "abab-abab"
	m := newMask(Keys{{Placeholder: "P", Value: key}})
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{key, "ab", "a", "b", "-", "x", "\xff"})).Draw(t, "pieces")
		whole := strings.Join(pieces, "")
		var readers []io.Reader
		for _, piece := range pieces {
			readers = append(readers, strings.NewReader(piece))
		}
		for _, source := range []io.Reader{io.MultiReader(readers...), iotest.OneByteReader(strings.NewReader(whole))} {
			got, _ := io.ReadAll(&maskedReader{mask: m, source: source})
			if strings.Contains(string(got), key) || strings.ReplaceAll(string(got), "P", key) != whole {
				t.Fatalf("%q became %q", whole, got)
			}
		}
	})
}

func TestAStreamIsNotHeldBack(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "data: 1\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	s, client := w.open(t, w.keys(), Hooks{})
	for _, host := range []string{bound, other} {
		resp, err := client.Get("https://" + host)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if _, err := io.ReadFull(resp.Body, make([]byte, 9)); err != nil {
			t.Error(err)
		}
	}
	s.Close() // It returns although both streams are open.
}

func TestHooksDecideAndLearn(t *testing.T) {
	w := newWorld(t, hello)
	var mu sync.Mutex
	var events []string
	note := func(event string) {
		mu.Lock()
		defer mu.Unlock()
		events = append(events, event)
	}
	s, client := w.open(t, w.keys(), Hooks{
		Allow: func(_ context.Context, to Destination) error {
			note(strings.TrimSpace("ask " + to.Address() + " " + to.URL))
			if to.Host == "evil.example.com" || strings.HasSuffix(to.URL, "/no") {
				return errors.New("the owner said no")
			}
			return nil
		},
		Answered: func(from Destination) { note("answer " + from.Address()) },
	})
	for _, address := range []string{
		"https://evil.example.com", "http://evil.example.com", "https://" + other + "/a",
		"https://" + bound + "/?k=" + placeholder, "https://" + bound + "/b", "https://" + bound + "/no",
	} {
		ask(client, address, "")
	}
	s.Close()
	want := []string{
		"ask evil.example.com:443", "ask evil.example.com:80 http://evil.example.com/", "ask www.example.com:443",
		"answer www.example.com:443",
		"ask api.example.com:443 https://api.example.com/?k=" + placeholder, "answer api.example.com:443",
		"ask api.example.com:443 https://api.example.com/b", "ask api.example.com:443 https://api.example.com/no",
	}
	if !slices.Equal(events, want) {
		t.Errorf("events: %q", events)
	}
	if len(w.seen()) != 3 || strings.Contains(fmt.Sprint(w.dialed), "evil") || len(s.Problems()) != 3 {
		t.Errorf("dialed %q, problems %q", w.dialed, s.Problems())
	}
}

func TestAnUntrustedServerGetsNoKey(t *testing.T) {
	w := newWorld(t, hello)
	keys := w.keys()
	keys[0].Roots = nil
	_, client := w.open(t, keys, Hooks{})
	got := ask(client, "https://"+bound, "", "X-Key", placeholder)
	if !strings.Contains(got, "credentials.KEY.ca_file") || len(w.seen()) > 0 {
		t.Error(got)
	}
}

func TestAnUpstreamProxyCarriesEverything(t *testing.T) {
	w := newWorld(t, hello)
	upstream, _ := w.open(t, nil, Hooks{})
	address, _ := url.Parse(upstream.URL())
	w.Proxy = New(Options{Upstream: http.ProxyURL(address)})
	_, client := w.open(t, w.keys(), Hooks{})
	for _, address := range []string{"https://" + bound, "https://" + other, "http://" + other} {
		if got := ask(client, address, "", "X-Key", placeholder); !strings.Contains(got, "hello") {
			t.Errorf("%s: %s", address, got)
		}
	}
	if got := w.seen(); len(got) != 3 || !strings.Contains(got[0], value) {
		t.Errorf("the servers got %q", got)
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkRequest fetches 4 KiB over HTTPS, each time on a new connection as a new curl does.
// With "session", each request also has a session of its own, as a command with one request has.
func BenchmarkRequest(b *testing.B) {
	page := strings.Repeat(`{"id": 12345678}`, 256)
	for _, way := range []string{"direct", "tunnelled", "intercepted", "session"} {
		b.Run(way, func(b *testing.B) {
			w := newWorld(b, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Connection", "close") // The proxy has to shake hands each time too.
				fmt.Fprint(w, page)
			})
			s, client := w.open(b, w.keys(), Hooks{})
			transport, host := client.Transport.(*http.Transport), bound
			transport.DisableKeepAlives = true
			switch way {
			case "direct":
				transport.Proxy, transport.DialContext = nil, w.dial
			case "tunnelled":
				host = other
			}
			var times []time.Duration
			began := cpuTime()
			for b.Loop() {
				start := time.Now()
				if way == "session" {
					s.Close()
					s, client = w.open(b, w.keys(), Hooks{})
				}
				got := ask(client, "https://"+host, "", "Authorization", "Bearer "+placeholder)
				if !strings.Contains(got, page) {
					b.Fatal(got)
				}
				times = append(times, time.Since(start))
			}
			// On a busy machine the mean is mostly waiting. The processor time includes the client's and the server's.
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric((cpuTime()-began).Seconds()*1000/float64(len(times)), "cpu-ms/op")
		})
	}
}

func TestAnInspectedTunnelShowsItsRequests(t *testing.T) {
	w := newWorld(t, func(http.ResponseWriter, *http.Request) {})
	_, client := w.open(t, nil, Hooks{
		Inspect: func(to Destination) bool { return to.Host == other },
		Allow: func(_ context.Context, to Destination) error {
			return errors.New("saw " + to.Method + " " + to.URL)
		},
	})
	const upload = "https://" + other + "/upload"
	if got := ask(client, upload, "data"); !strings.Contains(got, "saw POST "+upload) {
		t.Errorf("the answer is %q", got)
	}
}

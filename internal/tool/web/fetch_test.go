package web

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/pdftest"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/tool"
)

const publicAddr = "93.184.215.14"

// network is a Client whose every connection, to whatever address, ends at one loopback server.
type network struct {
	*Client
	server *httptest.Server

	mu      sync.Mutex
	dialled []string
}

func newNetwork(t *testing.T, server *httptest.Server, allow ...string) *network {
	t.Helper()
	t.Cleanup(server.Close)
	client, err := New(config.Web{AllowPrivate: allow})
	if err != nil {
		t.Fatal(err)
	}
	n := &network{Client: client, server: server}
	client.guard.proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	client.guard.lookup = func(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
		known := map[string]string{"example.com": publicAddr, "nas.test": "192.168.1.5",
			"mixed.test": "10.0.0.1 " + publicAddr}
		for text := range strings.FieldsSeq(known[canonical(host)] + " " + host) {
			if addr, err := netip.ParseAddr(text); err == nil {
				addrs = append(addrs, addr)
			}
		}
		if addrs == nil {
			return nil, errors.New("no such host")
		}
		return addrs, nil
	}
	client.guard.dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.dialled = append(n.dialled, address)
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}
	return n
}

func (n *network) wantDialled(t *testing.T, want ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.dialled, want) {
		t.Errorf("dialled %q, want %q", n.dialled, want)
	}
}

func serving(t *testing.T, handler http.HandlerFunc, allow ...string) *network {
	return newNetwork(t, httptest.NewServer(handler), allow...)
}

func content(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		_, _ = io.WriteString(w, body)
	}
}

func use(t *testing.T, c *Client, name string, args any) (string, error) {
	t.Helper()
	raw, _ := json.Marshal(args)
	for _, chosen := range c.Tools() {
		if chosen.Name == name && chosen.Repeatable {
			result, err := chosen.Run(t.Context(), raw)
			if len(result.Text) > tool.MaxOutput || !utf8.ValidString(result.Text) {
				t.Errorf("the result has %d bytes, or is not UTF-8", len(result.Text))
			}
			return result.Text, err
		}
	}
	t.Fatalf("no repeatable tool %s", name)
	return "", nil
}

func (c *Client) read(ctx context.Context, address, selector string) (string, error) {
	doc, err := c.Fetch(ctx, address)
	if err != nil {
		return "", err
	}
	return doc.read(selector)
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

func TestArticleLosesItsSurroundings(t *testing.T) {
	prose := strings.Repeat("<p>The tide came in at dawn, and the boats, one after another, "+
		"left the harbour for the banks, where the cod had been plentiful all through the long winter.</p>", 12)
	n := serving(t, content("text/html", `<title>Tides</title><script>track()</script>
		<nav class="menu"><a href="/login">Log in</a></nav>
		<article>`+prose+`<p>See the <a href="chart">chart</a>. `+
		`<img alt="A boat" src="data:image/png;base64,AAAA"></p></article><footer>Cookies</footer>`))
	got, err := n.read(t.Context(), "http://user:secret@example.com/news/tides", "")
	if err != nil || !strings.HasPrefix(got, "# Tides\n\nThe tide") ||
		!strings.Contains(got, "See the [chart](http://example.com/news/chart). A boat\n[This is the page's article") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAPageThatIsNotAllShownIsPartial(t *testing.T) {
	article := "<nav>Outage</nav><article>" + strings.Repeat("<p>The tide came in at dawn, and the boats, one after "+
		"another, left the harbour for the banks, where the cod had been plentiful.</p>", 20) + "</article>"
	for _, c := range []struct {
		page, selector string
		want           bool
	}{
		{"<p>All is well</p>", "", false},
		{article, "", true},
		{article, "body", false},
		{"<div id=app></div>", "", true},
		{"<div id=app></div>", "#app", true},
	} {
		n := serving(t, content("text/html", c.page))
		got, err := n.fetchPage(t.Context(), fetchArgs{URL: "http://example.com/", Select: c.selector})
		if err != nil || got.Partial != c.want {
			t.Errorf("%.30q, %q: got %+v, %v", c.page, c.selector, got, err)
		}
	}
}

func TestContent(t *testing.T) {
	script := "<script>" + strings.Repeat("var a=1;", 1000) + "</script>"
	late := strings.Repeat("a", 2000) + "é"
	for name, c := range map[string]struct{ contentType, body, want string }{
		"index": {"text/html", `<base href="/b/"><ul><li><a href="1">One</a><li><a href="2">Two</a></ul>`,
			"- [One](http://example.com/b/1)\n- [Two](http://example.com/b/2)"},
		"table": {"text/html", `<table><tr><td>Fare<td>Price<tr><td>Lisbon<td>79</table>`,
			"| Fare | Price |\n|---|---|\n| Lisbon | 79 |"},
		"hidden": {"text/html",
			"a<!-- x -->b<script>x</script>c<svg><text>x</text></svg> <b>d</b> e<input>f", "abc **d** ef"},
		"signs":       {"text/html", "snake_case [1] * 2", "snake_case [1] * 2"},
		"header":      {"TEXT/HTML; charset=ISO-8859-1", "caf\xe9", "café"},
		"meta":        {"text/html", "<meta charset=shift_jis>\x93\xfa\x96\x7b", "日本"},
		"late meta":   {"text/html", script + "<meta charset=utf-8><p>Grüße 明日", "Grüße 明日"},
		"late legacy": {"text/html", script + "<meta charset=shift_jis>\x93\xfa\x96\x7b", "日本"},
		"pragma": {"text/html",
			script + `<META HTTP-EQUIV="Content-Type" content="text/html; charset=KOI8-R">` + "\xc4\xc1", "да"},
		"no charset":  {"text/html", script + "<p>The café is open", "The café is open"},
		"folded":      {"text/html", "Fees<p hidden>5 euros", "Fees\n\n[hidden: 5 euros]"},
		"bom":         {"text/html", "\ufeff<title>T</title>é", "# T\n\né"},
		"utf-16":      {"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		"plain":       {"text/plain", "<b>*" + late, "<b>*" + late},
		"json":        {"application/ld+json", `["` + late + `"]`, `["` + late + `"]`},
		"feed":        {"application/rss+xml", "<rss/>", "<rss/>"},
		"undeclared":  {"", "<html><b>hi</b>", "**hi**"},
		"empty":       {"text/html", "", ""},
		"only script": {"text/html", "<title>App</title><script>go()</script>", ""},
	} {
		got, err := serving(t, content(c.contentType, c.body)).read(t.Context(), "http://example.com", "")
		if got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestFilesKeepTheirMeaning(t *testing.T) {
	for _, c := range []struct{ file, contentType, encoding, want string }{
		{"html-struck-price.html", "text/html", "", "~~349~~279 euros\n\nDelivery 4<sup>99</sup> euros"},
		{"csv-excel-japan.csv", "text/csv", "", "not valid in the encoding UTF-8; call again with the right encoding"},
		{"csv-excel-japan.csv", "text/html", "", "not valid in the encoding UTF-8"},
		{"csv-excel-japan.csv", "text/csv; charset=x-none", "", `"x-none" is not known`},
		{"csv-excel-japan.csv", "text/csv; charset=utf-8", "Shift_JIS", "日付,品名,金額"},
	} {
		body, err := os.ReadFile("testdata/" + c.file)
		if err != nil {
			t.Fatal(err)
		}
		n := serving(t, content(c.contentType, string(body)))
		got, err := use(t, n.Client, "web_fetch", fetchArgs{URL: "http://example.com", Encoding: c.encoding})
		if err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestDocumentsAreReadWhateverTheirType(t *testing.T) {
	document.KeepCodeIn(pdftest.CodeFolder())
	for _, kind := range []string{"application/pdf", "application/octet-stream", "text/html", ""} {
		n := serving(t, content(kind, string(pdftest.Saying("Total 12.50"))))
		text, err := use(t, n.Client, "web_fetch", fetchArgs{URL: "http://example.com/invoice"})
		if err != nil || !strings.HasSuffix(text, "Total 12.50") {
			t.Errorf("as %q: %q, %v", kind, text, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	page := func(body string) http.HandlerFunc { return content("text/html", body) }
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"pdf":        {content("application/pdf", "%PDF-"), "the document is damaged"},
		"unlabelled": {content("", "\x89PNG\r\n\x1a\n"), "the content is image/png"},
		"missing":    {http.NotFound, "HTTP 404"},
		"loop": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/again", http.StatusFound)
		}, "more than 10 redirects"},
		"nested":   {page(strings.Repeat("<div>", 600)), "nested too deeply"},
		"elements": {page(strings.Repeat("<br>", 100_000)), "too complex"},
		"comments": {page(strings.Repeat("<!---->", 100_000)), "too complex"},
		"deep text": {page(strings.Repeat("<blockquote>", 400) + "<pre>" + strings.Repeat("a\n", 20_000)),
			"too complex"},
		"spans": {page("<table><td colspan=2000000000 rowspan=2000000000>"), "too complex"},
		"short rows": {page("<table>" + strings.Repeat("<td>", 2000) + strings.Repeat("<tr><td>", 2000)),
			"too complex"},
		"links": {page(`<base href="/` + strings.Repeat("a", 1<<20) + `/">` +
			strings.Repeat("<a href=x>x</a>", 1000)), "too complex"},
		"compressed": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			_, _ = z.Write(make([]byte, maxBody+1))
			z.Close()
		}, "limit of 5 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := serving(t, c.handler).read(t.Context(), "http://example.com/?token=secret", "")
			wantError(t, err, c.want)
			if strings.Contains(fmt.Sprint(err), "secret") {
				t.Errorf("the error repeats the URL: %v", err)
			}
		})
	}
}

func TestOnlyHTTP(t *testing.T) {
	n := serving(t, http.NotFound)
	for _, address := range []string{"", "file:///notes.txt", "ftp://example.com/", "http://", "two words"} {
		_, err := n.read(t.Context(), address, "")
		wantError(t, err, "not an http or https URL")
	}
	n.wantDialled(t)
}

func TestStalledBodyTimesOut(t *testing.T) {
	n := serving(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "the start")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	n.timeout = 50 * time.Millisecond
	_, err := n.read(t.Context(), "http://example.com", "")
	wantError(t, err, "no complete answer within 50ms")
}

func TestPagesAddUpToTheText(t *testing.T) {
	text := strings.Repeat("a line\n", 3000) + strings.Repeat("日本語", 4000)
	n, all := serving(t, content("text/plain", text)), ""
	for page, more := 1, true; more; page++ {
		got, err := use(t, n.Client, "web_fetch", fetchArgs{URL: "http://example.com", Page: page})
		if err != nil {
			t.Fatal(err)
		}
		got, more = strings.CutSuffix(got,
			fmt.Sprintf("\n[Page %d of 4. Call again with page=%d to read on.]", page, page+1))
		all += got
	}
	if all != text {
		t.Errorf("the pages hold %d bytes of %d", len(all), len(text))
	}
	_, err := use(t, n.Client, "web_fetch", fetchArgs{URL: "http://example.com", Page: 5})
	wantError(t, err, "the last is 4")
}

// BenchmarkMarkdown has an ordinary page, and shapes that lie just within the limits.
func BenchmarkMarkdown(b *testing.B) {
	const paragraph = "<p>The tide came in at dawn, and the boats, one after another, " +
		"left the <a href=/h>harbour</a> for the banks, " +
		"where the cod had been plentiful all through the long winter.</p>"
	for name, page := range map[string]string{
		"article": strings.Repeat(paragraph, 200),
		"book":    strings.Repeat(paragraph, 28_000),
		"deep":    strings.Repeat("<div>a", 400) + strings.Repeat(paragraph, 800),
		"quoted":  strings.Repeat("<blockquote>", 100) + "<pre>" + strings.Repeat("a\n", 10_000),
		"lists":   strings.Repeat("<ul><li>", 100) + strings.Repeat("a<br>", 2000),
		"flat":    strings.Repeat("<b>a</b>", 99_000),
		"spans":   strings.Repeat(paragraph, 20) + strings.Repeat("<div><span>a</span></div>", 49_000),
		"table":   "<table>" + strings.Repeat("<tr><td>a<td>b<td>c", 24_000),
		"tables":  strings.Repeat("<table><tr><td>a", 100),
		"breaks":  strings.Repeat(paragraph, 20) + strings.Repeat("a<br><br>", 49_000),
		"items":   strings.Repeat(paragraph, 20) + "<ol>" + strings.Repeat("<li>a", 99_000),
		"remarks": strings.Repeat(paragraph, 20) +
			strings.Repeat("forty bytes of text between two remarks <!---->", 99_000),
		"ticks": "<code>" + strings.Repeat("` ", 2_000_000),
		"stars": strings.Repeat("*_[`", 1_000_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, _, err := toMarkdown(page, &url.URL{Scheme: "https", Host: "example.com"}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

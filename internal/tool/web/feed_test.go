package web

import (
	"strings"
	"testing"
)

const rss = `<rss version="2.0"><channel><title>Tides</title>
		<item><title>Grüße &amp; Vec&lt;T&gt;</title><link>/1</link>
<pubDate>Mon, 01 Mar 2027 09:00:00 +0100</pubDate>
		<description><![CDATA[<p>High <b>wa</b>ter</p><p>at&nbsp;9</p><script>x()</script>]]></description>
		</item></channel></rss>`

func TestAFeedIsReadAsAList(t *testing.T) {
	const want = "# Tides\nItems in this feed: 1\n\n- Grüße & Vec<T> (2027-03-01 08:00 UTC)\n  " +
		"http://example.com/1\n  High water at 9"
	latin := strings.Replace(rss, "üß", "\xfc\xdf", 1)
	for _, c := range [][2]string{
		{"application/rss+xml", rss},
		{"text/html", "\ufeff<?xml version='1.0' encoding='UTF-8'?>\n" + rss},
		{"text/xml", `<?xml version="1.0" encoding="ISO-8859-1"?>` + latin},
		{"text/xml; charset=iso-8859-1", `<?xml version="1.0" encoding="ISO-8859-1"?>` + latin},
		{"text/xml; charset=iso-8859-1", latin},
		{"application/atom+xml", `<feed xmlns="http://www.w3.org/2005/Atom"><title>Tides</title>
			<entry><id>a</id><title>Grüße &amp; Vec&lt;T&gt;</title>
			<link href="/1"/><updated>2027-03-01T08:00:00Z</updated>
			<content type="html">High water&lt;br&gt;at 9</content></entry></feed>`},
		{"application/feed+json", `{"version": "https://jsonfeed.org/version/1.1", "title": "Tides", "items": [
			{"id": "a", "title": "Grüße & Vec<T>", "url": "/1",
			"date_published": "2027-03-01T08:00:00Z", "content_text": "High water at 9"}]}`},
	} {
		got, err := serving(t, content(c[0], c[1])).read(t.Context(), "http://example.com/feed?key=secret", "")
		if got != want {
			t.Errorf("%s: got %q, %v", c[0], got, err)
		}
	}
}

func TestWhatOnlyResemblesAFeedIsShownAsItCame(t *testing.T) {
	for _, body := range []string{`{"title": "Basket", "items": [{"id": "1"}]}`,
		`<feed><grain>oats</grain></feed>`, rss[:100],
		`<rss xmlns:a="a"><channel>` + strings.Repeat("<a:b>", 1000)} {
		got, err := serving(t, content("text/plain", body)).read(t.Context(), "http://example.com", "")
		if !strings.HasSuffix(got, body) {
			t.Errorf("%.40s: got %.200q, %v", body, got, err)
		}
	}
}

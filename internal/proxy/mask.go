package proxy

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/secret"
)

// mask turns keys back into placeholders, so that a link to a next page which repeats a key still works.
type mask struct {
	// forms are the ways in which the keys may be written, the longest first.
	forms []form
}

type form struct{ text, placeholder []byte }

func newMask(keys Keys) (m mask) {
	for _, k := range keys {
		texts := secret.Forms(k.Value)
		if len(texts) > 0 { // The last is a URL within a URL, as in a redirect to a login page.
			texts = append(texts, inPath(k.Value), url.QueryEscape(url.QueryEscape(k.Value)))
		}
		for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
			m.forms = append(m.forms, form{[]byte(text), []byte(k.Placeholder)})
		}
	}
	slices.SortStableFunc(m.forms, func(a, b form) int { return len(b.text) - len(a.text) })
	return m
}

// prepare keeps a request from bringing an answer that cannot be masked. It changes the headers of req.
func (m mask) prepare(req *http.Request) *http.Request {
	req.Header.Set("Accept-Encoding", "identity")
	if req.Method != http.MethodHead && req.Header.Get("Range") == "" {
		req.Header.Set("Accept-Encoding", "gzip")
	}
	req.Header.Del("Upgrade")
	req.Header.Del("Connection")
	return req.WithContext(untraced{req.Context()})
}

// untraced hides the values of a context. ReverseProxy keeps a trace there that would pass on 1xx answers unmasked.
type untraced struct{ context.Context }

func (untraced) Value(any) any { return nil }

// response changes the headers and the body of resp.
func (m mask) response(resp *http.Response) error {
	for _, values := range resp.Header {
		for i, value := range values {
			values[i] = m.text(value)
		}
	}
	if resp.Request.Method == http.MethodHead || resp.Body == http.NoBody {
		return nil
	}
	body := readCloser{resp.Body, resp.Body}
	switch encoding := strings.ToLower(resp.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		unzipped, err := gzip.NewReader(resp.Body)
		if err != nil {
			return fmt.Errorf("the answer is not the gzip that it claims to be: %w", err)
		}
		body.Reader = unzipped
		resp.Header.Del("Content-Encoding")
	case "br", "zstd", "deflate", "compress":
		return fmt.Errorf("the answer is packed with %s, which was not asked for, so a key in it could not be masked",
			encoding)
	}
	body.Reader = &maskedReader{mask: m, source: body.Reader}
	resp.Header.Del("Content-Length")
	resp.Body, resp.ContentLength = body, -1
	return nil
}

func (m mask) text(s string) string {
	for _, f := range m.forms {
		s = strings.ReplaceAll(s, string(f.text), string(f.placeholder))
	}
	return s
}

// undecided returns the offset at which the tail of data could be the start of a key, or len(data) if it cannot. The
// offset never falls inside a complete key.
func (m mask) undecided(data []byte) int {
	end := len(data)
	for _, f := range m.forms {
		for i := max(0, len(data)-len(f.text)+1); i < end; i++ {
			if bytes.HasPrefix(f.text, data[i:]) {
				end = i
			}
		}
	}
	for moved := end < len(data); moved; {
		moved = false
		for _, f := range m.forms {
			from := max(0, end-len(f.text)+1)
			if i := bytes.Index(data[from:], f.text); i >= 0 && from+i < end {
				end, moved = from+i, true
			}
		}
	}
	return end
}

// maskedReader holds back only what may be the start of a key, so that a stream of events is not delayed.
type maskedReader struct {
	mask   mask
	source io.Reader
	held   []byte
	ready  strings.Reader
	err    error
}

func (r *maskedReader) Read(p []byte) (int, error) {
	for r.ready.Len() == 0 && len(p) > 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.source.Read(p)
		r.held = append(r.held, p[:n]...)
		end := len(r.held)
		if !errors.Is(r.err, io.EOF) {
			end = r.mask.undecided(r.held)
		}
		r.ready.Reset(r.mask.text(string(r.held[:end])))
		r.held = append(r.held[:0], r.held[end:]...)
	}
	return r.ready.Read(p)
}

package proxy

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
)

// maxFilledBody is the largest body in which placeholders are looked for. A larger one is sent as it is.
const maxFilledBody = 8 << 20

// filler replaces placeholders, and remembers which it has found.
type filler struct{ keys, used Keys }

// fill returns a copy of req with the keys in place of their placeholders, each escaped as its place requires.
func fill(req *http.Request, keys Keys) (_ *http.Request, used Keys, err error) {
	f, out := &filler{keys: keys}, req.Clone(req.Context())
	out.URL.RawQuery = f.text(out.URL.RawQuery, url.QueryEscape)
	out.URL.RawPath = f.text(out.URL.EscapedPath(), inPath)
	out.URL.Path = f.text(out.URL.Path, verbatim)
	for _, values := range out.Header {
		for i, value := range values {
			values[i] = f.header(value)
		}
	}
	err = f.body(out)
	return out, f.used, err
}

func (f *filler) text(s string, escape func(string) string) string {
	for _, k := range f.keys {
		if strings.Contains(s, k.Placeholder) {
			s, f.used = strings.ReplaceAll(s, k.Placeholder, escape(k.Value)), append(f.used, k)
		}
	}
	return s
}

func (f *filler) header(value string) string {
	if scheme, encoded, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Basic") {
		if login, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return scheme + " " + base64.StdEncoding.EncodeToString([]byte(f.text(string(login), verbatim)))
		}
	}
	return f.text(value, verbatim)
}

// body reads all of a body first, because many servers insist on its length.
func (f *filler) body(req *http.Request) error {
	kind, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type"))
	if req.Body == nil || req.ContentLength > maxFilledBody ||
		req.Header.Get("Content-Encoding") != "" || !isText(kind) {
		return nil
	}
	original := req.Body
	data, err := io.ReadAll(io.LimitReader(original, maxFilledBody+1))
	if err == nil && len(data) > maxFilledBody {
		req.Body = readCloser{io.MultiReader(bytes.NewReader(data), original), original}
		return nil
	}
	original.Close()
	text := f.text(string(data), escapeFor(kind, data))
	req.GetBody = func() (io.ReadCloser, error) {
		if text == "" {
			return http.NoBody, nil
		}
		return io.NopCloser(strings.NewReader(text)), nil
	}
	req.Body, _ = req.GetBody()
	req.ContentLength, req.TransferEncoding = int64(len(text)), nil
	req.Header.Del("Expect")
	return err
}

// isText leaves out uploads such as archives and git's packs, which a replacement would corrupt.
func isText(kind string) bool {
	switch kind[strings.LastIndexAny(kind, "/+-")+1:] {
	case "", "json", "ndjson", "xml", "yaml", "graphql", "urlencoded":
		return true
	}
	return strings.HasPrefix(kind, "text/") || kind == "multipart/form-data"
}

func escapeFor(kind string, body []byte) func(string) string {
	switch {
	case strings.HasSuffix(kind, "json") || json.Valid(body): // curl -d calls any body a form.
		return inJSON
	case strings.HasSuffix(kind, "urlencoded"):
		return url.QueryEscape
	case strings.HasSuffix(kind, "xml"):
		return html.EscapeString
	}
	return verbatim
}

func verbatim(s string) string { return s }

func inPath(s string) string { return (&url.URL{Path: s}).EscapedPath() }

func inJSON(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted[1 : len(quoted)-1])
}

type readCloser struct {
	io.Reader
	io.Closer
}

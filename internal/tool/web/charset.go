package web

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// pageCharset returns the charset that a page names, or else the likely one.
// It may be named anywhere, and the library reads only the first 1,024 bytes.
func pageCharset(page []byte) string {
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		tag := tokens.Token()
		if tag.Type == html.TextToken || tag.Data != "meta" {
			continue
		}
		attributes := map[string]string{}
		for _, a := range tag.Attr {
			attributes[a.Key] = strings.ToLower(a.Val)
		}
		label := attributes["charset"]
		if label == "" && attributes["http-equiv"] == "content-type" {
			_, label, _ = strings.Cut(attributes["content"], "charset")
		}
		// A page whose tags could be read here is not UTF-16, whatever it says.
		if _, name := charset.Lookup(strings.Trim(label, ` ="';`)); name != "" && !strings.HasPrefix(name, "utf-16") {
			return name
		}
	}
	if utf8.Valid(page) {
		return "utf-8"
	}
	return "windows-1252"
}

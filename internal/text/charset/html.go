package charset

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

// InHTML returns the name of the charset that a page declares, or "".
// It may be named anywhere, and x/net/html/charset reads only the first 1,024 bytes.
func InHTML(page []byte) string {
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
		if label = strings.Trim(label, ` ="';`); label != "" && !strings.HasPrefix(label, "utf-16") {
			return label
		}
	}
	return ""
}

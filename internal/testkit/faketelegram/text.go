package faketelegram

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Visible returns the text that a reader sees of a message, or why Telegram would not show it as it was meant.
// It is the stricter wherever Telegram would quietly drop a style.
func Visible(raw, parseMode string) (text string, err error) {
	text = raw
	if strings.EqualFold(parseMode, "HTML") {
		if text, err = stripHTML(raw); err != nil {
			return "", fmt.Errorf("can't parse entities: %w", err)
		}
	}
	switch {
	case !utf8.ValidString(raw):
		return "", errors.New("text must be encoded in UTF-8")
	case len(raw) > 32768:
		return "", errors.New("text is too long")
	case strings.TrimSpace(text) == "":
		return "", errors.New("message text is empty")
	case len(utf16.Encode([]rune(text))) > 4096:
		return "", errors.New("message is too long")
	}
	return text, nil
}

// links leaves out an address whose host has no dot.
// Telegram shows only the label of such a link, and reports no error.
func links(raw string) (kept []string) {
	for _, rest := range strings.Split(raw, `<a href="`)[1:] {
		target, _, _ := strings.Cut(rest, `"`)
		address, err := url.Parse(html.UnescapeString(target))
		if err == nil && strings.Contains(address.Hostname(), ".") {
			kept = append(kept, address.String())
		}
	}
	return kept
}

var tags = strings.Fields("b strong i em u ins s strike del span tg-spoiler tg-emoji a code pre blockquote")

func stripHTML(raw string) (string, error) {
	var text strings.Builder
	var open []string
	for entities := 0; entities <= 100; {
		plain, rest, found := strings.Cut(raw, "<")
		text.WriteString(html.UnescapeString(plain))
		if !found && len(open) > 0 {
			return "", fmt.Errorf("can't find end tag corresponding to start tag %q", open[0])
		}
		if !found {
			return text.String(), nil
		}
		tag, rest, closed := strings.Cut(rest, ">")
		name, _, _ := strings.Cut(tag, " ")
		name, closing := strings.CutPrefix(name, "/")
		raw = rest
		switch {
		case closed && closing && len(open) > 0 && open[len(open)-1] == name:
			open = open[:len(open)-1]
		case closing:
			return "", fmt.Errorf("unexpected end tag %q", name)
		case !closed || !slices.Contains(tags, name):
			return "", fmt.Errorf("unsupported start tag %q", name)
		case len(open) > 0 && !nests(name, open[len(open)-1]):
			return "", fmt.Errorf("tag %q within %q", name, open[len(open)-1])
		default:
			open = append(open, name)
			entities++
		}
	}
	return "", errors.New("more than 100 entities")
}

func nests(inner, outer string) bool {
	switch inner {
	case "blockquote":
		return false
	case "pre":
		return outer == "blockquote"
	case "code":
		return outer == "blockquote" || outer == "pre"
	}
	return outer != "code" && outer != "pre"
}

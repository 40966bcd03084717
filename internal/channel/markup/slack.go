package markup

import (
	"encoding/json"
	"regexp"
	"strings"
)

// Slack's limits for one message: the length that it advises, and a size well below that at which it refuses blocks.
const (
	slackUnits = 4000
	slackBytes = 10000
)

// Slack renders Markdown as rich_text blocks in JSON, each of which fits one message. Slack's other markup, mrkdwn,
// has no way to escape an asterisk or a backtick. In rich text, no character of a text has any meaning.
func Slack(markdown string) []string { return split(layOut(markdown), slackRichText) }

// slackElement is a rich_text block, a paragraph in it, or a stretch of text in that.
type slackElement struct {
	Type     string         `json:"type"`
	Elements []slackElement `json:"elements,omitempty"`
	Language string         `json:"language,omitempty"`
	Text     string         `json:"text,omitempty"`
	URL      string         `json:"url,omitempty"`
	Style    slackStyle     `json:"style,omitzero"`
}

type slackStyle struct {
	Bold   bool `json:"bold,omitempty"`
	Italic bool `json:"italic,omitempty"`
	Strike bool `json:"strike,omitempty"`
	Code   bool `json:"code,omitempty"`
}

func slackRichText(spans []span) (string, bool) {
	block := slackElement{Type: "rich_text"}
	length := 0
	for len(spans) > 0 {
		paragraph := slackElement{Type: spans[0].slackParagraph(), Language: spans[0].language}
		for len(spans) > 0 && spans[0].slackParagraph() == paragraph.Type && spans[0].language == paragraph.Language {
			s := spans[0]
			spans = spans[1:]
			length += units(s.text)
			if len(spans) > 0 && spans[0].slackParagraph() != paragraph.Type {
				s.text = strings.TrimSuffix(s.text, "\n") // A paragraph ends its line by itself.
			}
			paragraph.Elements = append(paragraph.Elements, s.slackElements()...)
		}
		if length > slackUnits {
			return "", false
		}
		if len(paragraph.Elements) > 0 {
			block.Elements = append(block.Elements, paragraph)
		}
	}
	piece, _ := json.Marshal(block) // Strings and booleans cannot fail.
	return string(piece), len(piece) <= slackBytes
}

func (s span) slackParagraph() string {
	switch {
	case s.block:
		return "rich_text_preformatted"
	case s.quote:
		return "rich_text_quote"
	}
	return "rich_text_section"
}

// writtenURL matches a web address in text, without the punctuation that follows it.
var writtenURL = regexp.MustCompile(`https?://[\w-]+\.[^\s<>"]*[^\s<>".,;:!?)\]']`)

// slackElements makes a link of each address that is written out, since Slack finds none in rich text.
func (s span) slackElements() (elements []slackElement) {
	add := func(text, link string) {
		element := slackElement{Type: "text", Text: text, Style: slackStyle{s.bold, s.italic, s.strike, s.code}}
		if link != "" {
			element.Type, element.URL = "link", link
		}
		if text != "" {
			elements = append(elements, element)
		}
	}
	done := 0
	if s.link == "" && !s.code && !s.block {
		for _, at := range writtenURL.FindAllStringIndex(s.text, -1) {
			end := at[1]
			if strings.Contains(s.text[at[0]:end], "(") && strings.HasPrefix(s.text[end:], ")") {
				end++
			}
			add(s.text[done:at[0]], "")
			add(s.text[at[0]:end], s.text[at[0]:end])
			done = end
		}
	}
	add(s.text[done:], s.link)
	return elements
}

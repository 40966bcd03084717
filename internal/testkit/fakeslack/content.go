package fakeslack

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxBlocksBytes is not in Slack's manual. It is about where people report msg_blocks_too_long.
const maxBlocksBytes = 13000

// Button is one under a message of the bot's.
type Button struct{ Label, Data string }

// content is what a message of the bot's shows and does.
type content struct {
	blocks        json.RawMessage
	text, replyTo string
	links, pings  []string
	buttons       []Button
}

// element has the fields of the blocks and elements that the fake knows.
type element struct {
	Type     string          `json:"type"`
	BlockID  string          `json:"block_id"`
	Elements []element       `json:"elements"`
	Border   int             `json:"border"`
	Language string          `json:"language"`
	Text     json.RawMessage `json:"text"`
	URL      string          `json:"url"`
	UserID   string          `json:"user_id"`
	Range    string          `json:"range"`
	ActionID string          `json:"action_id"`
	Value    string          `json:"value"`
	Style    struct {
		Bold, Italic, Strike, Code bool
	} `json:"style"`
}

var (
	control  = regexp.MustCompile(`<([^<>|]+)(?:\|[^<>]*)?>`)
	bareURL  = regexp.MustCompile(`https?://\S+`)
	bareName = regexp.MustCompile(`@\w+`)
	unescape = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace
)

func decodeStrictly(text string, value any) bool {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(value) == nil
}

// Visible returns the text that a block shows, or Slack's reason to refuse it.
func Visible(block string) (string, error) {
	c, code := readContent(url.Values{"blocks": {"[" + block + "]"}})
	if code != "" {
		return "", errors.New(string(code))
	}
	return c.text, nil
}

// readContent reads a message's text and blocks. The text pings and links even when blocks are shown in its place.
func readContent(args url.Values) (c content, code failure) {
	text := args.Get("text")
	for _, match := range control.FindAllStringSubmatch(text, -1) {
		if target := match[1]; target[0] == '@' || target[0] == '!' {
			c.pings = append(c.pings, target[1:])
		} else {
			c.links = append(c.links, target)
		}
	}
	if args.Get("parse") != "none" {
		c.links = append(c.links, bareURL.FindAllString(text, -1)...)
	}
	if args.Get("parse") == "full" || isTrue(args.Get("link_names")) {
		c.pings = append(c.pings, bareName.FindAllString(text, -1)...)
	}
	if !args.Has("blocks") {
		if text == "" {
			return c, "no_text"
		}
		c.text = unescape(text)
		return c, ""
	}
	c.blocks = json.RawMessage(args.Get("blocks"))
	var blocks []element
	if !decodeStrictly(string(c.blocks), &blocks) || len(blocks) == 0 || len(blocks) > 50 {
		return c, "invalid_blocks"
	}
	if len(c.blocks) > maxBlocksBytes {
		return c, "msg_blocks_too_long"
	}
	for _, block := range blocks {
		valid := block.Type == "rich_text" && c.readRichText(block) || block.Type == "actions" && c.readActions(block)
		if !valid || len(block.Elements) == 0 {
			return c, "invalid_blocks"
		}
	}
	if c.replyTo != "" {
		c.text = strings.TrimLeft(c.text, " \n")
	}
	return c, ""
}

func (c *content) readRichText(block element) (valid bool) {
	kinds := []string{"rich_text_section", "rich_text_quote", "rich_text_preformatted"}
	for i, paragraph := range block.Elements {
		if !slices.Contains(kinds, paragraph.Type) || len(paragraph.Elements) == 0 ||
			paragraph.Language != "" && paragraph.Type != "rich_text_preformatted" {
			return false
		}
		if i > 0 {
			c.text += "\n"
		}
		for _, e := range paragraph.Elements {
			var text string
			_ = json.Unmarshal(e.Text, &text) // What is no string is missing.
			switch {
			case e.Type == "text" && text != "":
				c.text += text
			case e.Type == "link" && e.URL != "":
				c.text += cmp.Or(text, e.URL)
				c.links = append(c.links, e.URL)
			case e.Type == "user" && e.UserID != "", e.Type == "broadcast" && e.Range != "":
				c.pings = append(c.pings, e.UserID+e.Range)
				if c.text == "" {
					c.replyTo = e.UserID
				}
			default:
				return false
			}
		}
	}
	return true
}

func (c *content) readActions(block element) (valid bool) {
	taken := map[string]bool{}
	for _, e := range block.Elements {
		var label struct {
			Type, Text string
			Emoji      bool
		}
		if e.Type != "button" || !decodeStrictly(string(e.Text), &label) || label.Type != "plain_text" ||
			label.Text == "" || utf8.RuneCountInString(label.Text) > 75 || len(e.Value) > 2000 || taken[e.ActionID] {
			return false
		}
		taken[e.ActionID] = true
		c.buttons = append(c.buttons, Button{label.Text, e.Value})
	}
	return len(block.Elements) <= 25
}

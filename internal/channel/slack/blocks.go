package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// maxEditBytes of text stay within the 4,000 that an edit may have beside its blocks, however they are escaped.
const maxEditBytes = 800

// body is what a message of Vigil's shows.
type body struct {
	text    *slackgo.RichTextBlock
	buttons []chat.Button
}

// readPiece reads a piece from Split. Anything else is shown as it is.
func readPiece(piece string) *slackgo.RichTextBlock {
	var block slackgo.RichTextBlock
	if json.Unmarshal([]byte(piece), &block) != nil || len(block.Elements) == 0 {
		return plainBlock(piece)
	}
	return &block
}

func plainBlock(text string) *slackgo.RichTextBlock {
	return slackgo.NewRichTextBlock("", slackgo.NewRichTextSection(slackgo.NewRichTextSectionTextElement(text, nil)))
}

// bodyOf reads back a message that Vigil has sent. Its text is nil if it has none.
func bodyOf(m *slackgo.Msg) (b body) {
	for _, block := range m.Blocks.BlockSet {
		switch block := block.(type) {
		case *slackgo.RichTextBlock:
			b.text = block
		case *slackgo.ActionBlock:
			for _, element := range block.Elements.ElementSet {
				if button, ok := element.(*slackgo.ButtonBlockElement); ok && button.Text != nil {
					b.buttons = append(b.buttons, chat.Button{Label: button.Text.Text, Data: button.Value})
				}
			}
		}
	}
	return b
}

// paragraphs returns the elements of each paragraph, which may be changed in place.
func (b body) paragraphs() (all [][]slackgo.RichTextSectionElement) {
	for _, paragraph := range b.text.Elements {
		switch paragraph := paragraph.(type) {
		case *slackgo.RichTextSection:
			all = append(all, paragraph.Elements)
		case *slackgo.RichTextQuote:
			all = append(all, paragraph.Elements)
		case *slackgo.RichTextPreformatted:
			all = append(all, paragraph.Elements)
		}
	}
	return all
}

// plain is the text for notifications and screen readers.
func (b body) plain() string {
	var lines []string
	for _, paragraph := range b.paragraphs() {
		var line strings.Builder
		for _, element := range paragraph {
			switch element := element.(type) {
			case *slackgo.RichTextSectionTextElement:
				line.WriteString(element.Text)
			case *slackgo.RichTextSectionLinkElement:
				line.WriteString(cmp.Or(element.Text, element.URL))
			case *slackgo.RichTextSectionEmojiElement: // Slack makes these of what it is sent.
				line.WriteString(":" + element.Name + ":")
			}
		}
		lines = append(lines, line.String())
	}
	return strings.Join(lines, "\n")
}

// mention puts a user's name before the text, which notifies them.
func (b body) mention(user string) {
	name := []slackgo.RichTextSectionElement{
		slackgo.NewRichTextSectionUserElement(user, nil), slackgo.NewRichTextSectionTextElement(" ", nil),
	}
	if first, ok := b.text.Elements[0].(*slackgo.RichTextSection); ok {
		first.Elements = append(name, first.Elements...)
		return
	}
	b.text.Elements = slices.Insert(b.text.Elements, 0, slackgo.RichTextElement(slackgo.NewRichTextSection(name...)))
}

// unlink leaves the labels of links. A label shows its link's host.
func (b body) unlink() {
	for _, paragraph := range b.paragraphs() {
		for i, element := range paragraph {
			if link, ok := element.(*slackgo.RichTextSectionLinkElement); ok {
				paragraph[i] = slackgo.NewRichTextSectionTextElement(cmp.Or(link.Text, link.URL), link.Style)
			}
		}
	}
}

// content has Slack find no names or addresses in the plain text, and so notify nobody and visit nothing.
func (b body) content(plain string) slackgo.MsgOption {
	blocks := []slackgo.Block{b.text}
	for row := range slices.Chunk(b.buttons, 25) {
		var elements []slackgo.BlockElement
		for i, button := range row {
			label := slackgo.NewTextBlockObject(slackgo.PlainTextType, clip.Line(button.Label, 70), false, false)
			elements = append(elements, slackgo.NewButtonBlockElement(strconv.Itoa(i), button.Data, label))
		}
		blocks = append(blocks, slackgo.NewActionBlock("", elements...))
	}
	return slackgo.MsgOptionCompose(
		slackgo.MsgOptionBlocks(blocks...), slackgo.MsgOptionText(plain, true), slackgo.MsgOptionParse(false))
}

// asPost is the body as a new message.
func (b body) asPost() slackgo.MsgOption {
	return slackgo.MsgOptionCompose(b.content(b.plain()), slackgo.MsgOptionDisableMarkdown(),
		slackgo.MsgOptionDisableLinkUnfurl(), slackgo.MsgOptionDisableMediaUnfurl())
}

// asEdit is the body as an edit. That has no links, since an edit cannot tell Slack not to visit them.
func (b body) asEdit() slackgo.MsgOption {
	b.unlink()
	return b.content(clip.Head(b.plain(), maxEditBytes))
}

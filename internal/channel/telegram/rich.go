package telegram

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"
)

// richText gives the words of a rich message, a line for each block.
// Its dozens of kinds of block and text share a few field names, so their JSON is simpler to read than the
// library's types.
func richText(m *models.RichMessage) string {
	var text flattened
	if encoded, err := json.Marshal(m); err != nil || json.Unmarshal(encoded, &text) != nil {
		return ""
	}
	return string(text)
}

// flattened is any part of a rich message as plain text. In JSON it is a string, a list of parts, or a richNode.
type flattened string

// richNode is a block, a list's item, a cell, a caption or styled text.
type richNode struct {
	Text        flattened     `json:"text"`
	Expression  string        `json:"expression"`
	Emoji       string        `json:"alternative_text"`
	URL         string        `json:"url"`
	Label       string        `json:"label"`
	HasCheckbox bool          `json:"has_checkbox"`
	IsChecked   bool          `json:"is_checked"`
	Summary     flattened     `json:"summary"`
	Blocks      []flattened   `json:"blocks"`
	Items       []flattened   `json:"items"`
	Cells       [][]flattened `json:"cells"`
	Caption     flattened     `json:"caption"`
	Credit      flattened     `json:"credit"`
}

// UnmarshalJSON leaves out a part of a shape that it does not know, and keeps the rest.
func (f *flattened) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		var parts []flattened
		_ = json.Unmarshal(data, &parts)
		*f = join(parts, "")
	case '{':
		var node richNode
		_ = json.Unmarshal(data, &node)
		*f = node.flatten()
	default:
		_ = json.Unmarshal(data, (*string)(f))
	}
	return nil
}

func (n richNode) flatten() flattened {
	text := cmp.Or(n.Text, flattened(n.Expression), flattened(n.Emoji))
	if n.URL != "" && n.URL != string(text) {
		text += flattened(" (" + n.URL + ")")
	}
	lines := slices.Concat([]flattened{text, n.Summary}, n.Blocks, n.Items)
	for _, row := range n.Cells {
		lines = append(lines, "| "+join(row, " | ")+" |")
	}
	isEmpty := func(line flattened) bool { return line == "" }
	text = join(slices.DeleteFunc(append(lines, n.Caption, n.Credit), isEmpty), "\n")
	if n.IsChecked {
		text = "[x] " + text
	} else if n.HasCheckbox {
		text = "[ ] " + text
	}
	if n.Label != "" {
		text = flattened(n.Label) + " " + text
	}
	return text
}

func join(parts []flattened, separator string) flattened {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = string(part)
	}
	return flattened(strings.Join(texts, separator))
}

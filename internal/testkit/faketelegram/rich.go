package faketelegram

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	inlineTags = strings.Fields("a b i s code br")
	// richChildren lists what each tag of "Rich HTML style" may hold. Any other holds inline tags.
	richChildren = map[string][]string{
		"root": {"p", "pre", "blockquote", "table"}, "table": {"tr"}, "tr": {"th", "td"}, "pre": {"code"},
	}
	whiteSpace = regexp.MustCompile(`[ \t\n]+`)
)

// VisibleRich is Visible for the HTML of a rich message.
func VisibleRich(html string) (string, error) {
	var m Sent
	err := m.readRichHTML(html)
	return m.Text, err
}

func (m *Sent) readRich(encoded string) error {
	var input struct{ HTML string }
	if json.Unmarshal([]byte(encoded), &input) != nil || input.HTML == "" {
		return errors.New("rich message must be non-empty")
	}
	return m.readRichHTML(input.HTML)
}

// readRichHTML keeps to the Bot API's "Rich Message Limits". As in any HTML, a line break outside pre is only a space.
func (m *Sent) readRichHTML(html string) error {
	m.Raw, m.Links = html, links(html)
	asXML := strings.NewReplacer("<br>", "<br/>", "<table bordered>", "<table>")
	decoder := xml.NewDecoder(strings.NewReader(asXML.Replace(html)))
	open, blocks := []string{"root"}, 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("can't parse rich message: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			allowed, ok := richChildren[open[len(open)-1]]
			if !ok {
				allowed = inlineTags
			}
			if !slices.Contains(allowed, name) {
				return fmt.Errorf("can't parse rich message: tag %q within %q", name, open[len(open)-1])
			}
			if name == "tr" || len(open) == 1 {
				blocks++
			}
			m.openTag(name)
			open = append(open, name)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			text := string(token)
			if !slices.Contains(open, "pre") {
				text = whiteSpace.ReplaceAllString(text, " ")
			}
			m.Text += text
			if slices.Contains(open, "th") || slices.Contains(open, "td") {
				row := m.Rows[len(m.Rows)-1]
				row[len(row)-1] += text
			}
		}
	}
	m.Text = strings.TrimSpace(m.Text)
	if blocks > 500 || utf8.RuneCountInString(m.Text) > 32768 ||
		slices.ContainsFunc(m.Rows, func(row []string) bool { return len(row) > 20 }) {
		return errors.New("rich message is too large")
	}
	return nil
}

func (m *Sent) openTag(name string) {
	switch name {
	case "tr":
		m.Text, m.Rows = m.Text+"\n", append(m.Rows, nil)
	case "th", "td":
		m.Text, m.Rows[len(m.Rows)-1] = m.Text+"\t", append(m.Rows[len(m.Rows)-1], "")
	case "p", "pre", "blockquote", "br":
		m.Text += "\n"
	}
}

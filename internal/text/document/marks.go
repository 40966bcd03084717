package document

import (
	"cmp"
	"strings"
)

// marks are the looks that change what a piece of text means. Every format shows them in the same way.
type marks struct {
	struck, raised, lowered, hidden, white bool
	// change is "inserted" or "deleted" for a tracked change.
	change string
	link   string
}

func (m marks) show(text string) string {
	core := strings.TrimSpace(text)
	if core == "" && m.change == "" || m == (marks{}) {
		return text
	}
	before, after, _ := strings.Cut(text, core)
	switch {
	case m.hidden:
		return before + "[hidden text left out]" + after
	case m.change != "":
		change := m.change
		m.change = ""
		return "[" + change + ": " + m.show(text) + "]"
	case m.white:
		m.white = false
		return before + "[white text: " + m.show(core) + "]" + after
	case m.raised:
		core = "<sup>" + core + "</sup>"
	case m.lowered:
		core = "<sub>" + core + "</sub>"
	}
	if m.struck {
		core = "~~" + core + "~~"
	}
	if m.link != "" && m.link != core {
		core = "[" + core + "](" + m.link + ")"
	}
	return before + core + after
}

// markedText joins pieces with the same marks, since editors cut text in the middle of words.
type markedText struct {
	done, open strings.Builder
	marks      marks
}

func (t *markedText) add(m marks, text string) {
	if text == "" {
		return
	}
	if m != t.marks {
		t.done.WriteString(t.marks.show(t.open.String()))
		t.open.Reset()
		t.marks = m
	}
	t.open.WriteString(text)
}

func (t *markedText) String() string {
	if t.open.Len() == 0 {
		return t.done.String()
	}
	return t.done.String() + t.marks.show(t.open.String())
}

// aside shows what stands beside the text, such as a comment, on one line. It is "" for no text.
func aside(label, text string) string {
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return ""
	}
	return "[" + label + ": " + text + "]"
}

func comment(author, text string) string {
	return aside(strings.TrimSuffix("comment by "+author, " by "), text)
}

func picture(description string) string { return cmp.Or(aside("picture", description), "[picture]") }

const embeddedObject = "[embedded object, not read]"

func tick(ticked bool) string {
	if ticked {
		return "☒"
	}
	return "☐"
}

// section shows text under a heading, unless there is none.
func section(heading, text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "\n[" + heading + "]\n" + text + "\n"
}

func headingMark(level int) string { return strings.Repeat("#", min(max(level, 1), 6)) + " " }

// listLevels is how deep lists nest.
const listLevels = 10

func listLevel(level int) int { return min(max(level, 0), listLevels-1) }

func indent(level int) string { return strings.Repeat("  ", listLevel(level)) }

var cellEscapes = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>")

// tableRow writes cells as a row of a Markdown table.
func tableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + cellEscapes.Replace(strings.TrimSpace(cell)) + " ")
	}
	return row.String() + "|\n"
}

// symbolFonts gives the signs of the fonts that put them in the places of letters.
var symbolFonts = map[string]map[rune]rune{
	"Wingdings":   pairs("þ☒ý☒x☒¨☐o☐p☐q☐r☐ü✓û✗J☺K😐L☹à→è→ß←ç←l●n■§▪\u009f•¡○¤◉Ø➢(☎*✉"),
	"Wingdings 2": pairs("R☒S☒T☒Q☒£☐*☐P✓O✗"),
	"Symbol": pairs("aαbβcχdδeεfφgγhηiιjϕkκlλmμnνoοpπqθrρsσtτuυvϖwωxξyψzζCΧDΔFΦGΓHΗJϑLΛPΠQΘRΡSΣUΥVςWΩXΞYΨ" +
		"\"∀$∃@≅£≤³≥´×¸÷¹≠º≡»≈¥∞®→¬←«↔Þ⇒·•Ö√å∑ò∫¶∂Î∈¢′²″Ò®Ó©Ô™â®ã©ä™¼…¾—°°±±"),
	"Webdings": pairs("a✓r✗c☐"),
}

func pairs(list string) map[rune]rune {
	signs, found := []rune(list), map[rune]rune{}
	for i := 0; i < len(signs); i += 2 {
		found[signs[i]] = signs[i+1]
	}
	return found
}

// inFont returns the signs that text shows in a font. An unknown sign becomes U+FFFD, and never a wrong letter.
func inFont(font, text string) string {
	signs := symbolFonts[font]
	if signs == nil {
		return text
	}
	return strings.Map(func(r rune) rune {
		if r>>8 == 0xf0 { // Office also keeps these fonts in the private use area.
			r &= 0xff
		}
		if r <= ' ' || r > 0xff || font == "Symbol" && r < 0x7f {
			return cmp.Or(signs[r], r)
		}
		return cmp.Or(signs[r], '\ufffd')
	}, text)
}

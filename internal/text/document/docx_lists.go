package document

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/text/numeral"
)

// wordLists works out the numbers of paragraphs, which a Word file does not store.
type wordLists struct {
	lists, definitions, styles map[string]*node
	// counts holds the latest number of each level. Lists that share a definition count on together.
	counts map[*node]map[int]int
	// restarted holds the overrides that have had their effect.
	restarted map[*node]bool
}

func newWordLists(numbering *node, styles map[string]*node) wordLists {
	return wordLists{
		lists: numbering.index("num", "numId"), definitions: numbering.index("abstractNum", "abstractNumId"),
		styles: styles, counts: map[*node]map[int]int{}, restarted: map[*node]bool{},
	}
}

var wordNumerals = map[string]string{
	"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01",
}

// next counts a paragraph, and returns its label and level. A level below 0 is taken from the paragraph's style.
func (l wordLists) next(id string, level int, style string) (string, int) {
	if id == "" || id == "0" {
		return "", 0
	}
	definition := l.definitions[l.lists[id].child("abstractNumId").val()]
	if link := definition.child("numStyleLink"); link != nil {
		linked := l.lists[l.styles[link.val()].child("pPr", "numPr", "numId").val()]
		definition = l.definitions[linked.child("abstractNumId").val()]
	}
	for format := range definition.all("lvl") {
		if level < 0 && style != "" && format.child("pStyle").val() == style {
			level = format.number("ilvl", 0)
		}
	}
	level = listLevel(level)
	overrides, defined := l.lists[id].index("lvlOverride", "ilvl"), definition.index("lvl", "ilvl")
	format := func(level int) *node {
		return cmp.Or(overrides[strconv.Itoa(level)].child("lvl"), defined[strconv.Itoa(level)])
	}
	if l.counts[definition] == nil {
		l.counts[definition] = map[int]int{}
	}
	counts := l.counts[definition]
	for i := range listLevels {
		_, begun := counts[i]
		restart := overrides[strconv.Itoa(i)].child("startOverride")
		switch {
		case i > level:
			if level < format(i).child("lvlRestart").number("val", i) {
				delete(counts, i)
			}
		case !begun || i == level && restart != nil && !l.restarted[restart]:
			counts[i] = cmp.Or(restart, format(i).child("start")).number("val", 0)
			l.restarted[restart] = true
		case i == level:
			counts[i]++
		}
	}
	label := format(level).child("lvlText").val()
	if format(level) == nil || format(level).child("numFmt").val() == "bullet" {
		return bullet(format(level).child("rPr", "rFonts").attr("ascii"), label), level
	}
	for i := range level + 1 {
		kind := format(i).child("numFmt").val()
		number := numeral.Format(counts[i], wordNumerals[kind])
		if kind == "none" {
			number = ""
		} else if format(level).child("isLgl").on() {
			number = numeral.Format(counts[i], "1")
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), number)
	}
	return strings.TrimSpace(label), level
}

// bullet keeps a bullet that is a tick or a cross. Any other is only decoration.
func bullet(font, sign string) string {
	if sign = inFont(font, sign); strings.ContainsAny(sign, "☐☑☒✓✔✗✘") {
		return sign
	}
	return "-"
}

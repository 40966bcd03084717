package htmltext

import (
	"errors"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// Conversion cannot be interrupted, so what it would cost is limited beforehand.
const (
	maxElements = 100_000
	// maxWork limits the sum of each node's size times its depth, since every ancestor reads and copies it.
	maxWork = 200 << 20
	// maxCells limits tables once their spans and short rows are filled in.
	maxCells = 500_000
)

type complexity struct {
	linkSize              int // What a relative link grows by.
	elements, work, cells int64
}

// CheckComplexity refuses a tree that would take too long to convert.
func CheckComplexity(doc *html.Node, linkBase string) error {
	c := complexity{linkSize: len(linkBase)}
	if !c.add(doc, 1) {
		return errors.New("the page is too complex to convert: too many elements or table cells, or too deeply nested")
	}
	return nil
}

// add reports whether the limits still hold.
func (c *complexity) add(n *html.Node, depth int64) bool {
	size := 32 + len(n.Data)
	if n.Type != html.TextNode {
		c.elements++
		switch n.Data {
		case "script", "style":
			return true
		case "a":
			size += c.linkSize
		case "table":
			c.cells += area(n)
		}
	}
	// Each quote or list around a line makes it longer.
	c.work += depth * (int64(size) + depth*int64(strings.Count(n.Data, "\n")))
	if c.elements > maxElements || c.work > maxWork || c.cells > maxCells {
		return false
	}
	for child := range n.ChildNodes() {
		if !c.add(child, depth+1) {
			return false
		}
	}
	return true
}

// area is a table's rows times its widest row. It stops counting past maxCells.
func area(table *html.Node) int64 {
	var widths []int64
	var widest int64
	row := -1
	for _, n := range rowsAndCells(table, nil) {
		switch dom.NodeName(n) {
		case "tr":
			row++
			if row == len(widths) {
				widths = append(widths, 0)
			}
		case "td", "th":
			columns := int64(span(n, "colspan"))
			for i, end := max(row, 0), row+span(n, "rowspan"); i < end; i++ {
				if i == len(widths) {
					widths = append(widths, 0)
				}
				widths[i] += columns
				widest = max(widest, widths[i])
			}
		}
		if int64(len(widths))*widest > maxCells {
			break
		}
	}
	return int64(len(widths)) * widest
}

// rowsAndCells leaves out those of nested tables.
func rowsAndCells(n *html.Node, found []*html.Node) []*html.Node {
	for child := range n.ChildNodes() {
		if name := dom.NodeName(child); name == "td" || name == "th" {
			found = append(found, child)
		} else {
			found = rowsAndCells(child, append(found, child))
		}
	}
	return found
}

func span(cell *html.Node, attribute string) int {
	n, _ := strconv.Atoi(dom.GetAttributeOr(cell, attribute, "1"))
	return min(max(n, 1), maxCells+1)
}

package document

import (
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth is how deep elements may nest.
const maxDepth = 1000

// node is an XML element, or the text between two if it has no name. Names have no namespace, so that a format's
// strict and transitional forms read alike. A nil node is an empty one, so that lookups can be chained.
type node struct {
	name     string
	data     string
	attrs    []xml.Attr
	children []*node
}

// parseXML returns the root element. An element for which take returns true is not kept,
// so a large part needs little memory. take may be nil.
func parseXML(source io.Reader, take func(*node) bool) (*node, error) {
	decoder := xml.NewDecoder(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	// These formats allow only UTF-8, and UTF-16 with its byte order mark.
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	open := []*node{{}}
	for len(open) <= maxDepth {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, &node{name: token.Name.Local, attrs: token.Attr})
		case xml.CharData:
			parent.children = append(parent.children, &node{data: string(token)})
		case xml.EndElement:
			ended := parent
			open = open[:len(open)-1]
			if len(open) == 1 {
				return ended, nil
			}
			if take == nil || !take(ended) {
				parent = open[len(open)-1]
				parent.children = append(parent.children, ended)
			}
		}
	}
	return nil, errors.New("its elements nest too deep")
}

func (n *node) nodes() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// child follows names down, each time to the first child of that name.
func (n *node) child(names ...string) *node {
	if len(names) == 0 {
		return n
	}
	for _, child := range n.nodes() {
		if child.name == names[0] {
			return child.child(names[1:]...)
		}
	}
	return nil
}

// all yields the elements of a name at any depth, but none within another.
func (n *node) all(name string) iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(name, yield) }
}

func (n *node) visit(name string, yield func(*node) bool) bool {
	for _, child := range n.nodes() {
		if child.name == name && !yield(child) || child.name != name && !child.visit(name, yield) {
			return false
		}
	}
	return true
}

// find returns the first element of a name at any depth.
func (n *node) find(name string) *node {
	for found := range n.all(name) {
		return found
	}
	return nil
}

// index returns the elements of a name by the value of an attribute.
func (n *node) index(name, key string) map[string]*node {
	found := map[string]*node{}
	for element := range n.all(name) {
		found[element.attr(key)] = element
	}
	return found
}

func (n *node) attr(name string) string {
	if n == nil {
		return ""
	}
	for _, a := range n.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// relationID returns r:id, beside which an element may have an id of its own.
func (n *node) relationID() string {
	if n == nil {
		return ""
	}
	for _, a := range n.attrs {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// number returns an attribute as an integer, or fallback if it is none.
func (n *node) number(name string, fallback int) int {
	if value, err := strconv.Atoi(n.attr(name)); err == nil {
		return value
	}
	return fallback
}

// is reports whether an attribute is true.
func (n *node) is(name string) bool {
	return n.attr(name) == "1" || n.attr(name) == "true"
}

// val returns the attribute in which Office keeps a property's value.
func (n *node) val() string { return n.attr("val") }

// on reports whether a property is there and not switched off.
func (n *node) on() bool {
	return n != nil && n.val() != "0" && n.val() != "false" && n.val() != "off"
}

// text returns all the text within.
func (n *node) text() string {
	switch {
	case n == nil:
		return ""
	case len(n.children) == 1:
		return n.children[0].text()
	}
	return n.data + n.join((*node).text)
}

// join puts together what show makes of each child.
func (n *node) join(show func(*node) string) string {
	var text strings.Builder
	for _, child := range n.nodes() {
		text.WriteString(show(child))
	}
	return text.String()
}

// This file changes the text of config.json, so that its comments, layout and ${NAME}s stay as they are.

package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/disk"
)

// Text is the text of a config.json. A path in it is a list of keys, and of positions in lists.
type Text struct {
	root    hujson.Value
	newline string
}

// OpenText reads a home's config.json, which has to load as it stands.
func OpenText(home Home) (*Text, error) {
	text, err := os.ReadFile(home.ConfigFile())
	if err != nil {
		return nil, err
	}
	if _, err := Parse(home, text); err != nil { // Unlike the JSON parser's, its errors hold no secret.
		return nil, err
	}
	return ParseText(text)
}

// ParseText is OpenText for a text.
func ParseText(text []byte) (*Text, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	f := &Text{newline: "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		f.newline = "\r\n"
	}
	f.root, err = hujson.Parse(append(bytes.TrimRight(text, "\r\n"), f.newline...))
	return f, err
}

// Get returns a value as compact JSON, with its ${NAME}s as written, or "" if it is not set.
func (f *Text) Get(path ...string) string {
	found := f.root.Find(pointer(path))
	if isUnset(found) {
		return ""
	}
	value := found.Clone()
	value.Minimize()
	return value.String()
}

func pointer(path []string) string {
	var out strings.Builder
	for _, key := range path {
		out.WriteString("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key))
	}
	return out.String()
}

func isUnset(v *hujson.Value) bool { return v == nil || v.Value.Kind() == 'n' }

// Set puts a JSON value at a path, and adds the objects on the way to it. It adds no entry to a list.
func (f *Text) Set(value string, path ...string) error {
	parsed, err := hujson.Parse([]byte(value))
	if err != nil {
		return err
	}
	if old := f.root.Find(pointer(path)); old != nil {
		old.Value = parsed.Value
		return nil
	}
	above, key := path[:len(path)-1], path[len(path)-1]
	if _, err := strconv.Atoi(key); err == nil {
		return fmt.Errorf("%s has no entry %s in config.json", strings.Join(above, "."), key)
	}
	if isUnset(f.root.Find(pointer(above))) {
		if err := f.Set("{}", above...); err != nil {
			return err
		}
	}
	return f.add(f.root.Find(pointer(above)), key, value, len(above))
}

// add appends a member to an object, laid out as its others are.
func (f *Text) add(object *hujson.Value, key, value string, depth int) error {
	o, ok := object.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("there is no place for %s in config.json", key)
	}
	margin := f.newline + strings.Repeat("  ", depth)
	before, after := margin+"  ", margin
	if n := len(o.Members); n > 0 {
		before, after = f.indent(o.Members[n-1].Name.BeforeExtra), ""
		if bytes.Contains(o.AfterExtra, []byte("\n")) {
			after = f.indent(o.AfterExtra)
			if before == " " { // A comment may end the line.
				before = after + "  "
			}
		}
	}
	err := object.Patch(fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, pointer([]string{key}), value))
	if err != nil {
		return err
	}
	o = object.Value.(*hujson.Object)
	added := &o.Members[len(o.Members)-1]
	added.Name.BeforeExtra = []byte(strings.TrimRight(string(added.Name.BeforeExtra), " \t\r\n") + before)
	added.Value.BeforeExtra = []byte(" ")
	o.AfterExtra = []byte(strings.TrimRight(string(o.AfterExtra), " \t\r\n") + after)
	return nil
}

// Append adds a JSON value to the end of a list, on a line of its own, and makes the list if there is none.
func (f *Text) Append(value string, path ...string) error {
	if f.Get(path...) == "" {
		if err := f.Set("[]", path...); err != nil {
			return err
		}
	}
	list := f.root.Find(pointer(path))
	value = strings.ReplaceAll(value, "\n", f.newline)
	if err := list.Patch(fmt.Appendf(nil, `[{"op": "add", "path": "/-", "value": %s}]`, value)); err != nil {
		return err
	}
	entries, ok := list.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s is not a list in config.json", strings.Join(path, "."))
	}
	margin := f.newline + strings.Repeat("  ", len(path))
	added := &entries.Elements[len(entries.Elements)-1]
	added.BeforeExtra = []byte(strings.TrimRight(string(added.BeforeExtra), " \t\r\n") + margin + "  ")
	entries.AfterExtra = []byte(strings.TrimRight(string(entries.AfterExtra), " \t\r\n") + margin)
	return nil
}

// indent returns the line end and the blanks that begin the last line of some spacing, or one space if it has
// no line end.
func (f *Text) indent(spacing hujson.Extra) string {
	i := bytes.LastIndexByte(spacing, '\n')
	if i < 0 {
		return " "
	}
	line := string(spacing[i+1:])
	return f.newline + strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

// Remove deletes what is at a path.
func (f *Text) Remove(path ...string) error {
	return f.root.Patch(fmt.Appendf(nil, `[{"op": "remove", "path": %q}]`, pointer(path)))
}

// Bytes returns the text, in UTF-8.
func (f *Text) Bytes() []byte { return f.root.Pack() }

// Save replaces a home's config.json, or the file that it links to, unless the text would not load.
func (f *Text) Save(home Home) error {
	if _, err := Parse(home, f.Bytes()); err != nil {
		return err
	}
	file, err := filepath.EvalSymlinks(home.ConfigFile())
	if err != nil {
		return err
	}
	return disk.WritePrivate(file, f.Bytes())
}

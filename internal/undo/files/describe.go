package files

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
)

// Kind is the name of files in the ledger. A change's subject is an absolute path with no link above its last name,
// and its Before and After are Versions.
const Kind = "file"

// maxText is the size of the largest file that is compared as text.
const maxText = 1 << 20

var (
	errNoCopy  = errors.New("there is no copy of what it held: it was too large or unreadable, or the copy has expired")
	errNotText = errors.New("it is not text, or is too long to show")
)

func describe(c store.Change) string {
	before, after, _ := undo.Decode[Version](c)
	name := shown(c.Subject)
	if after.Mode.IsDir() || !after.Exists && before.Mode.IsDir() {
		name += "/"
	}
	switch {
	case before.MovedFrom != "":
		return "moved " + shown(string(before.MovedFrom)) + " to " + name
	case !before.Exists:
		return "created " + name
	case !after.Exists:
		return "deleted " + name
	case sameContent(before, after):
		return "changed the mode of " + name
	case isFile(after) && after.Size == 0:
		return "emptied " + name
	}
	return "changed " + name
}

func receipt(c store.Change) string {
	before, after, _ := undo.Decode[Version](c)
	name := shown(c.Subject)
	switch {
	case before.MovedFrom != "":
		return "🔀 " + shown(string(before.MovedFrom)) + " → " + name
	case !before.Exists:
		return "➕ " + name
	case !after.Exists:
		return "➖ " + name
	}
	return "📝 " + name
}

// shown quotes a path that would not print as one plain line.
func shown(path string) string {
	if quoted := strconv.Quote(path); len(quoted) > len(path)+2 {
		return quoted
	}
	return path
}

func (k *Keeper) texts(c store.Change) (before, after string, err error) {
	old, now, err := undo.Decode[Version](c)
	before, beforeErr := k.text(old)
	after, afterErr := k.text(now)
	return before, after, cmp.Or(err, beforeErr, afterErr)
}

func (k *Keeper) text(v Version) (string, error) {
	switch {
	case v.Link != "":
		return "a link to " + shown(string(v.Link)) + "\n", nil
	case !isFile(v):
		return "", nil
	case v.Size > maxText:
		return "", errNotText
	case !k.contents.has(v):
		return "", errNoCopy
	}
	var text strings.Builder
	if err := k.contents.copyTo(&text, v.Hash); err != nil {
		return "", err
	}
	if !utf8.ValidString(text.String()) || strings.ContainsRune(text.String(), 0) {
		return "", errNotText
	}
	return text.String(), nil
}

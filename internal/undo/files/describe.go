package files

import (
	"cmp"
	"errors"
	"slices"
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

func (k *Keeper) describe(c store.Change) string {
	if isUnsure(c) {
		return "may have " + k.deed(c, "overwritten")
	}
	return k.deed(c, "overwrote")
}

// deed takes the form of "overwrite" that fits its sentence. The other verbs have only one.
func (k *Keeper) deed(c store.Change, overwrote string) string {
	before, after, _ := undo.Decode[Version](c)
	name := k.nameOf(c)
	switch {
	case before.MovedFrom != "" && before.Exists:
		return "replaced " + name + " with " + k.short(string(before.MovedFrom))
	case before.MovedFrom != "":
		return "moved " + k.short(string(before.MovedFrom)) + " to " + name
	case !before.Exists:
		return "created " + name
	case !after.Exists:
		return "deleted " + name
	case sameContent(before, after):
		return "changed the mode of " + name
	case isFile(after) && after.Size == 0:
		return "emptied " + name
	case before.Replaced:
		return overwrote + " " + name
	}
	return "changed " + name
}

func receipt(c store.Change) string {
	before, after, _ := undo.Decode[Version](c)
	name := shown(c.Subject)
	switch {
	case isUnsure(c):
		return "❔ " + name
	case before.MovedFrom != "":
		return "🔀 " + shown(string(before.MovedFrom)) + " → " + name
	case !before.Exists:
		return "➕ " + name
	case !after.Exists:
		return "➖ " + name
	}
	return "📝 " + name
}

func (k *Keeper) describeUndo(c store.Change) string {
	before, after, _ := undo.Decode[Version](c)
	name := k.nameOf(c)
	switch {
	case before.MovedFrom != "" && before.Exists:
		return "moved " + name + " back to " + k.short(string(before.MovedFrom)) + ", and restored what it had replaced"
	case before.MovedFrom != "":
		return "moved " + name + " back to " + k.short(string(before.MovedFrom))
	case !before.Exists:
		return "removed " + name
	case sameContent(before, after):
		return "restored the mode of " + name
	}
	return "restored " + name
}

func (k *Keeper) nameOf(c store.Change) string {
	before, after, _ := undo.Decode[Version](c)
	if after.Mode.IsDir() || !after.Exists && before.Mode.IsDir() {
		return k.short(c.Subject) + "/"
	}
	return k.short(c.Subject)
}

func (k *Keeper) short(path string) string { return shown(strings.TrimPrefix(path, k.workspace()+"/")) }

func isUnsure(c store.Change) bool {
	before, _, _ := undo.Decode[Version](c)
	return before.Unsure && c.Reverts == 0
}

func (k *Keeper) isLost(c store.Change) bool {
	before, _, _ := undo.Decode[Version](c)
	return !k.contents.has(before)
}

func inRepository(path string) bool { return strings.Contains(path, "/.git/") }

// inBrief names a move once, and a repository's own files only if there is nothing else. What lies higher comes first.
func inBrief(changes []store.Change) []store.Change {
	sources := map[string]bool{}
	for _, c := range changes {
		before, _, _ := undo.Decode[Version](c)
		sources[string(before.MovedFrom)] = true
	}
	chosen := slices.DeleteFunc(slices.Clone(changes), func(c store.Change) bool {
		return inRepository(c.Subject) || sources[c.Subject] && len(c.After) == 0
	})
	if len(chosen) == 0 {
		return changes
	}
	slices.SortStableFunc(chosen, func(a, b store.Change) int {
		return strings.Count(a.Subject, "/") - strings.Count(b.Subject, "/")
	})
	return chosen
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

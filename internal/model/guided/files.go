package guided

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/pkg/llm"
)

const (
	maxListingBytes = 160
	// maxLookups bounds the words of one text that are tried as paths.
	maxLookups = 50
)

// filesIn returns the words of a text that are paths of existing files.
func (s *step) filesIn(text string) (files []string) {
	if s.Files == nil {
		return nil
	}
	lookups := 0
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && !strings.ContainsRune("._-/~+", r)
	}) {
		word = strings.TrimRight(word, ".")
		if !strings.ContainsAny(word, "./") || slices.Contains(files, word) {
			continue
		}
		lookups++
		if lookups > maxLookups {
			break
		}
		if info, err := s.Files.Stat(word); err == nil && info.Mode().IsRegular() {
			files = append(files, word)
		}
	}
	return files
}

// choicesFor returns the files that an action is held to: those that the request names, or a result after it.
// With none, any path may be written.
func (s *step) choicesFor(a action) []string {
	if len(s.named) == 0 {
		return nil
	}
	files := slices.Clone(s.named)
	for _, r := range s.done {
		files = append(files, s.filesIn(r.result.Text)...)
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool {
		return a.effect() == llm.Reads && slices.ContainsFunc(s.sinceSave(), func(r record) bool {
			return r.name == a.name && strings.Contains(r.args, file)
		})
	})
}

// reader returns the action that reads a file, or nil.
func (s *step) reader() *action {
	readsFile := func(a action) bool { return a.takesFile() && a.effect() == llm.Reads }
	if i := slices.IndexFunc(s.actions, readsFile); i >= 0 {
		return &s.actions[i]
	}
	return nil
}

// unread reports whether a file holds something that the model has not seen.
func (s *step) unread(file string) bool {
	if s.Files == nil {
		return false
	}
	info, err := s.Files.Stat(file)
	return err == nil && info.Size() > 0 && !slices.ContainsFunc(s.succeeded(), func(r record) bool {
		traits := r.tool.TraitsOf(r.call.Args)
		return path.Clean(traits.Path) == path.Clean(file) && (!traits.Writes || traits.Replaces)
	})
}

// listing names the user's files, for a request that speaks of one loosely.
func (s *step) listing() string {
	if s.Files == nil || !slices.ContainsFunc(s.actions, action.takesFile) {
		return ""
	}
	entries, _ := s.Files.ReadDir(".") // What cannot be listed can still be named.
	var names []string
	size := 0
	for _, entry := range slices.DeleteFunc(entries, isVigils) {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		size += len(name) + len(", ")
		if size > maxListingBytes {
			names = append(names, "and more")
			break
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return ""
	}
	return "The user's files: " + strings.Join(names, ", ") + "\n"
}

// isVigils reports an entry that is hidden, or whose content the model is given anyway.
func isVigils(entry fs.DirEntry) bool {
	name := entry.Name()
	given := []string{"AGENTS.md", "SOUL.md", "USER.md", "HEARTBEAT.md", "memory", "skills"}
	return name == path.Ext(name) || slices.Contains(given, name)
}

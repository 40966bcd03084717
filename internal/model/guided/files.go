package guided

import (
	"encoding/json"
	"errors"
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

// documentTypes tell the name of a file that does not exist from that of a host.
var documentTypes = []string{".txt", ".md", ".csv", ".log", ".json", ".html", ".pdf", ".docx", ".xlsx"}

// pathWords returns the different words of a text, with the signs that a path can have.
func pathWords(text string) (words []string) {
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && !strings.ContainsRune("._-/~+", r)
	}) {
		if word = strings.TrimRight(word, "."); word != "" && !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
}

// lookUp returns those of some words for which the disk's answer is as wanted.
func (s *step) lookUp(words []string, wanted func(fs.FileInfo, error) bool) []string {
	if s.Files == nil {
		return nil
	}
	return slices.DeleteFunc(words[:min(len(words), maxLookups)], func(word string) bool {
		return !wanted(s.Files.Stat(word))
	})
}

func isFolder(info fs.FileInfo, err error) bool { return err == nil && info.IsDir() }

// filesIn returns the words of a text that are paths of existing files.
func (s *step) filesIn(text string) []string {
	words := slices.DeleteFunc(pathWords(text), func(word string) bool { return !strings.ContainsAny(word, "./") })
	return s.lookUp(words, func(info fs.FileInfo, err error) bool { return err == nil && info.Mode().IsRegular() })
}

// foldersIn returns the words of a text that are paths of the user's folders.
func (s *step) foldersIn(text string) []string {
	words := pathWords(text)
	for i, word := range words {
		words[i] = strings.TrimRight(word, "/")
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" || slices.Contains(given, word) })
	return s.lookUp(words, isFolder)
}

// absent returns the files that the request names, and that do not exist.
func (s *step) absent() []string {
	words := slices.DeleteFunc(pathWords(s.request), func(word string) bool {
		ext := path.Ext(word)
		likeNamed := slices.ContainsFunc(s.named, func(file string) bool { return path.Ext(file) == ext })
		isURL := strings.HasPrefix(word, "//")
		return ext == "" || ext == word || isURL || !likeNamed && !slices.Contains(documentTypes, ext)
	})
	return s.lookUp(words[:min(len(words), maxPlanned)], func(_ fs.FileInfo, err error) bool {
		return errors.Is(err, fs.ErrNotExist)
	})
}

// mentions reports whether the request names a path.
func (s *step) mentions(file string) bool { return slices.Contains(pathWords(s.request), file) }

// listedFolders returns the folders that this turn has looked into.
func (s *step) listedFolders() []string {
	var paths []string
	for _, r := range s.succeeded() {
		if r.path() != "" && !r.onFiles() {
			paths = append(paths, r.path())
		}
	}
	return s.lookUp(paths, isFolder)
}

// filesUnder returns the user's files that lie directly in some folders.
func (s *step) filesUnder(folders []string) (files []string) {
	for _, folder := range folders {
		entries, _ := s.Files.ReadDir(folder) // What cannot be listed can still be named.
		for _, entry := range slices.DeleteFunc(entries, isVigils) {
			if entry.Type().IsRegular() {
				files = append(files, path.Join(folder, entry.Name()))
			}
		}
	}
	return files
}

func (s *step) wrote(file string) bool {
	return slices.ContainsFunc(s.succeeded(), func(r record) bool {
		return r.effect() == llm.Saves && path.Clean(r.path()) == path.Clean(file)
	})
}

// spread returns a step for each other file in which the request may want the edit that was just made.
// A small model lists one step for "every file". Of an edit that replaces text, only files with that text are asked.
func (s *step) spread(edit record) (jobs []job) {
	if edit.effect() != llm.Saves || !edit.takesFile() || s.Doing.File != "" {
		return nil
	}
	inFolders := s.filesUnder(slices.Concat(s.folders, s.listedFolders()))
	var args map[string]any
	_ = json.Unmarshal(edit.call.Args, &args) // They are an object.
	var replaced, written []string
	for _, field := range edit.forms[0].Fields {
		text, _ := args[field.Name].(string)
		if field.Quoted {
			replaced = pathWords(text)
		} else if !field.File {
			written = append(written, pathWords(text)...)
		}
	}
	for _, r := range s.succeeded() {
		file := r.path()
		if r.effect() != llm.Reads || !r.takesFile() || s.wrote(file) {
			continue
		}
		sibling := slices.Contains(inFolders, file) && path.Dir(file) == path.Dir(edit.path())
		// A file that was named may be the source of the new text, so there only what was taken out counts.
		alike := slices.ContainsFunc(replaced, func(word string) bool {
			return strings.Contains(r.result.Text, word) && (sibling || !slices.Contains(written, word))
		})
		next := job{Action: edit.name, File: file, Doubtful: true}
		if (alike || sibling && replaced == nil) && !slices.Contains(jobs, next) {
			jobs = append(jobs, next)
		}
	}
	if len(jobs) > 0 { // These take the place of the steps that the model may have listed for the same files.
		s.Todo = slices.DeleteFunc(s.Todo, func(j job) bool { return j == job{Action: edit.name} })
	}
	return jobs
}

// choicesFor returns the files that an action is held to: those that the request names, or a result after it.
// With none, any path may be written.
func (s *step) choicesFor(a action) []string {
	files := slices.Concat(s.named, s.filesUnder(s.folders))
	if len(files) == 0 {
		return nil
	}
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

// given are the entries of a workspace whose content the model is given anyway.
var given = []string{"AGENTS.md", "SOUL.md", "USER.md", "HEARTBEAT.md", "memory", "skills"}

// isVigils reports an entry that is hidden or given.
func isVigils(entry fs.DirEntry) bool {
	name := entry.Name()
	return name == path.Ext(name) || slices.Contains(given, name)
}

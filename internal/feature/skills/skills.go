// Package skills finds the Agent Skills in a workspace, and lists them for the system prompt.
package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/text/clip"
)

const (
	maxSkills      = 200
	maxHead        = 16 << 10
	maxName        = 64
	maxDescription = 1024
)

// Skill is a folder of instructions that a model reads when it needs them.
type Skill struct {
	Name        string
	Description string
	// Path is that of SKILL.md, relative to the workspace.
	Path string
	// Manual keeps the skill out of the prompt, as disable-model-invocation asks.
	Manual bool
	// Lacks says which of its keys are missing, and how the owner adds them.
	Lacks string
}

// Problem says why a skill was left out, or what may go wrong with one that was not.
type Problem struct {
	Path   string
	Reason string
}

func (p Problem) String() string { return p.Path + ": " + p.Reason }

// Load returns the usable skills in skills/*/SKILL.md, sorted by name. It reads only the head of each file.
func Load(workspace fs.FS, keys Keys) (found []Skill, problems []Problem) {
	if info, err := fs.Stat(workspace, "skills"); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	entries, err := fs.ReadDir(workspace, "skills")
	if err != nil {
		problems = append(problems, Problem{"skills", err.Error()})
	}
	folders := slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return strings.HasPrefix(e.Name(), ".") || !e.IsDir() && e.Type() != fs.ModeSymlink
	})
	if len(folders) > maxSkills {
		problems = append(problems, Problem{"skills", fmt.Sprintf("only the first %d of %d folders are read; remove some", maxSkills, len(folders))})
		folders = folders[:maxSkills]
	}
	for _, folder := range folders {
		dir := path.Join("skills", folder.Name())
		skill, warning, err := load(workspace, dir, keys)
		if i := slices.IndexFunc(found, func(s Skill) bool { return s.Name == skill.Name }); err == nil && i >= 0 {
			err = fmt.Errorf("%s has the same name; rename one", found[i].Path)
		}
		if err != nil {
			warning = "left out: " + err.Error()
		} else {
			found = append(found, skill)
		}
		if warning != "" {
			problems = append(problems, Problem{cmp.Or(skill.Path, dir), warning})
		}
	}
	slices.SortFunc(found, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return found, problems
}

func load(workspace fs.FS, dir string, keys Keys) (skill Skill, warning string, err error) {
	if strings.ContainsFunc(dir, unicode.IsControl) {
		return skill, "", errors.New("the folder's name has a control character; rename it")
	}
	if skill.Path, err = locate(workspace, dir); err != nil {
		return skill, "", err
	}
	text, err := readHead(workspace, skill.Path)
	if err != nil {
		return skill, "", err
	}
	h, err := parseHead(text)
	if err != nil {
		return skill, "", err
	}
	skill.Name, skill.Description = clip.Line(cmp.Or(h.name, path.Base(dir)), maxName), clip.Line(h.description, maxDescription)
	skill.Manual = h.manual
	if skill.Description == "" {
		return skill, "", errors.New("it has no description; add one to the front matter")
	}
	variables, warning, err := checkRequirements(h.metadata)
	skill.Lacks = keys.lacking(variables)
	return skill, cmp.Or(warning, skill.Lacks), err
}

// locate finds SKILL.md in any letter case.
func locate(workspace fs.FS, dir string) (string, error) {
	if info, err := fs.Stat(workspace, dir); err != nil || !info.IsDir() {
		return "", cmp.Or(err, errors.New("it is not a folder"))
	}
	entries, err := fs.ReadDir(workspace, dir)
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), "SKILL.md") {
			return path.Join(dir, entry.Name()), nil
		}
	}
	return "", cmp.Or(err, errors.New("it has no SKILL.md; each skill's folder goes directly in skills/"))
}

func readHead(workspace fs.FS, name string) (string, error) {
	if info, err := fs.Stat(workspace, name); err != nil || !info.Mode().IsRegular() { // Opening a pipe would block.
		return "", cmp.Or(err, errors.New("it is not a regular file"))
	}
	file, err := workspace.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, maxHead))
	if slices.Contains(head, 0) {
		return "", errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	return strings.ToValidUTF8(string(head), "\ufffd"), err
}

// Prompt returns the skills' section of the system prompt, or "" if there is nothing to list.
// The same skills always give the same bytes.
func Prompt(skills []Skill) string {
	var list strings.Builder
	for _, s := range skills {
		if !s.Manual {
			fmt.Fprintf(&list, "\n- %s (%s): %s", s.Name, s.Path, s.Description)
			if s.Lacks != "" {
				fmt.Fprintf(&list, " [Never ask for a key in the chat, but say that %s.]", s.Lacks)
			}
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "## Skills\nWhen a task fits a skill, read its file with read_file first and follow it. " +
		"In that file, {baseDir} and relative paths mean the file's folder." + list.String()
}

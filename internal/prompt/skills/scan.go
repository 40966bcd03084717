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
	maxSkills  = 1000
	maxFolders = 5000
	maxDepth   = 6
	maxHead    = 16 << 10
)

// entry is what one SKILL.md or folder says. If it was left out, its skill has only a path.
type entry struct {
	skill   Skill
	needs   requirements
	problem string
}

func leftOut(name string, why error) entry {
	return entry{skill: Skill{Path: name}, problem: "left out: " + why.Error()}
}

type scanner struct {
	workspace fs.FS
	visit     func(name string)
	entries   []entry
	folders   int
	full      bool
}

// scan reads every skill, in the order of their paths. It calls visit before it reads a file or folder.
func scan(workspace fs.FS, visit func(name string)) []entry {
	visit("skills")
	if info, err := fs.Stat(workspace, "skills"); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil
	}
	s := scanner{workspace: workspace, visit: visit}
	s.folder("skills", 0)
	if s.full {
		s.entries = append(s.entries, entry{skill: Skill{Path: "skills"},
			problem: fmt.Sprintf("only the first %d skills and %d folders are read; remove some",
				maxSkills, maxFolders)})
	}
	return s.entries
}

// folder is a skill if it has a SKILL.md, in any letter case. Otherwise it is a group, whose folders are tried.
func (s *scanner) folder(dir string, depth int) {
	s.folders++
	if s.folders > maxFolders || len(s.entries) >= maxSkills {
		s.full = true
		return
	}
	s.visit(dir)
	if strings.ContainsFunc(dir, unicode.IsControl) {
		s.entries = append(s.entries, leftOut(dir, errors.New("the folder's name has a control character; rename it")))
		return
	}
	info, err := fs.Stat(s.workspace, dir)
	if err == nil && !info.IsDir() { // A link to a file.
		return
	}
	var inside []fs.DirEntry
	if err == nil {
		inside, err = fs.ReadDir(s.workspace, dir)
	}
	if err != nil {
		s.entries = append(s.entries, leftOut(dir, err))
		return
	}
	isSkillFile := func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "SKILL.md") }
	if i := slices.IndexFunc(inside, isSkillFile); i >= 0 && depth > 0 {
		name := path.Join(dir, inside[i].Name())
		s.visit(name)
		s.entries = append(s.entries, read(s.workspace, name))
		return
	}
	before := len(s.entries)
	for _, e := range inside {
		// Collections keep skills in such folders as .claude,
		// but a hidden one at the top is somebody's work in progress.
		hidden := e.Name() == ".git" || e.Name() == "node_modules" || depth == 0 && strings.HasPrefix(e.Name(), ".")
		if !hidden && depth < maxDepth && (e.IsDir() || e.Type() == fs.ModeSymlink) {
			s.folder(path.Join(dir, e.Name()), depth+1)
		}
	}
	if depth == 1 && len(s.entries) == before && !s.full {
		s.entries = append(s.entries,
			leftOut(dir, fmt.Errorf("it has no SKILL.md within %d levels of skills/", maxDepth)))
	}
}

func read(workspace fs.FS, name string) entry {
	text, err := readHead(workspace, name)
	if err != nil {
		return leftOut(name, err)
	}
	h, err := parseHead(text)
	if err != nil {
		return leftOut(name, err)
	}
	e := entry{skill: Skill{
		Name:        clip.Line(cmp.Or(h.name, path.Base(path.Dir(name))), maxName),
		Description: clip.Line(h.description, maxDescription), Path: name, Manual: h.manual,
	}}
	if e.skill.Description == "" {
		return leftOut(name, errors.New("it has no description; add one to the front matter"))
	}
	if e.needs, err = parseRequirements(h.metadata); err != nil {
		e.problem = "its metadata cannot be read, so its requirements are not checked: " + err.Error()
	}
	if err := e.needs.impossible(); err != nil {
		return leftOut(name, err)
	}
	e.skill.Needs = e.needs.String()
	return e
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

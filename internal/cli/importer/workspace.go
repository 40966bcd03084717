package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	mainWorkspace = "workspace"
	maxFiles      = 50_000
	maxFileSize   = 64 << 20
	maxSkillDepth = 6
)

// File is a copy of From, or else has Text.
type File struct {
	From       string
	Text       []byte
	Executable bool
}

// workspaces gives each folder of the source one in Vigil's home. Agents that shared one still do.
type workspaces map[string]string

// name returns the folder for dir, and whether dir is new.
func (w workspaces) name(dir, agent string) (string, bool) {
	if name, known := w[dir]; known {
		return name, false
	}
	w[dir] = mainWorkspace
	if len(w) > 1 {
		w[dir] += "-" + agent
	}
	return w[dir], true
}

// addWorkspace plans to copy a workspace, with memory where Vigil keeps it. It leaves out skills,
// which addSkills brings, and the named entries, which are the source's own or handled elsewhere.
func (p *Plan) addWorkspace(from, to string, except ...string) {
	if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
		p.sources = append(p.sources, from)
		p.leave("files", "there is no workspace at %s, so the agent starts with an empty one", from)
		return
	}
	whole := !inside(from, p.Source)
	if whole {
		p.sources = append(p.sources, from)
	} else {
		p.leave("most files in "+from,
			"that workspace holds the source's own config and keys, so only instructions, memory and skills are copied")
	}
	except = append(except, "skills", ".git")
	vigils := []string{"agents.md", "soul.md", "user.md", "heartbeat.md", "memory.md", "memory"}
	p.addTree(from, func(name string) string {
		top, _, _ := strings.Cut(name, "/")
		if slices.Contains(except, top) || !whole && !slices.Contains(vigils, strings.ToLower(top)) {
			return ""
		}
		day, err := time.Parse("20060102.md", path.Base(name))
		if err == nil && name == day.Format("memory/200601/20060102.md") {
			name = day.Format("memory/2006-01-02.md")
		} else if strings.EqualFold(name, "MEMORY.md") {
			name = "memory/MEMORY.md"
		}
		return path.Join(to, name)
	})
}

// addTree plans to copy the files below dir to where rename puts them. An empty name skips a file or folder.
func (p *Plan) addTree(dir string, rename func(name string) string) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "." {
			return err
		}
		from, to := filepath.Join(dir, name), rename(name)
		switch {
		case to == "" && entry.IsDir():
			return fs.SkipDir
		case len(p.Files) >= maxFiles:
			return fmt.Errorf("it holds more than %d files; copy the rest by hand", maxFiles)
		case err == nil && to != "" && !entry.IsDir():
			err = p.addFile(from, to, entry)
		}
		if err != nil {
			p.leave(from, "%v", err)
		}
		return nil
	})
	if err != nil {
		p.leave(dir, "%v", err)
	}
}

func (p *Plan) addFile(from, to string, entry fs.DirEntry) error {
	info, err := entry.Info()
	switch _, taken := p.Files[to]; {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("links and special files are not copied")
	case info.Size() > maxFileSize:
		return errors.New("it is larger than 64 MiB; copy it by hand")
	case taken && path.Ext(to) == ".md":
		p.appendFile(from, to)
	case !taken:
		p.Files[to] = File{From: from, Executable: info.Mode()&0o100 != 0}
	}
	return nil
}

// appendFile adds a file of the source, if there is one, to the end of a planned one.
func (p *Plan) appendFile(from, to string) {
	text, err := readText(from)
	if err == nil {
		p.appendText(text, to)
	} else if !errors.Is(err, fs.ErrNotExist) {
		p.leave(from, "%v", err)
	}
}

func (p *Plan) appendText(text []byte, to string) {
	planned := p.Files[to]
	if planned.From != "" {
		delete(p.Files, to)
		p.appendFile(planned.From, to)
		planned = p.Files[to]
	}
	joined := bytes.TrimSpace(slices.Concat(bytes.TrimSpace(planned.Text), []byte("\n\n"), bytes.TrimSpace(text)))
	p.Files[to] = File{Text: append(joined, '\n')}
}

// addSkills puts the wanted skills of each folder side by side in a workspace. The first of a name wins.
func (p *Plan) addSkills(workspace string, wanted func(name string) bool, dirs ...string) {
	for _, dir := range dirs {
		for _, skill := range findSkills(dir, maxSkillDepth) {
			name := filepath.Base(skill)
			to := path.Join(workspace, "skills", name)
			if _, taken := p.Files[to+"/SKILL.md"]; taken {
				continue
			}
			if !wanted(name) {
				p.leave("skill "+name+" in "+workspace, "it was switched off, or not on the agent's list")
				continue
			}
			p.addTree(skill, func(name string) string { return path.Join(to, name) })
			if text, err := readText(filepath.Join(skill, "SKILL.md")); err == nil {
				p.Files[to+"/SKILL.md"] = File{
					Text: bytes.ReplaceAll(text, []byte("{baseDir}"), []byte("skills/"+name)),
				}
			}
		}
	}
}

func findSkills(dir string, depth int) (skills []string) {
	entries, _ := os.ReadDir(dir) // most of the places that may hold skills do not exist
	for _, entry := range entries {
		if sub := filepath.Join(dir, entry.Name()); exists(filepath.Join(sub, "SKILL.md")) {
			skills = append(skills, sub)
		} else if entry.IsDir() && depth > 1 {
			skills = append(skills, findSkills(sub, depth-1)...)
		}
	}
	return skills
}

// listed reports whether name is on a list that, when it is unset, holds everything.
func listed(list []string, name string) bool {
	return list == nil ||
		slices.ContainsFunc(list, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), name) })
}

// Package skills finds the Agent Skills in a workspace, and lists them for the system prompt.
package skills

import (
	"cmp"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
)

const (
	maxName        = 64
	maxDescription = 1024
	// allDescriptions is what the descriptions may take of each request together.
	allDescriptions = 64 << 10
	// briefly is the length of a description whose skill cannot be used yet.
	briefly = 80
)

// Skill is a folder of instructions that a model reads when it needs them.
type Skill struct {
	Name        string
	Description string
	// Path is that of SKILL.md, relative to the workspace.
	Path string
	// Manual keeps the skill out of the prompt, as disable-model-invocation asks.
	Manual bool
	// Needs names all the programs and keys that it asks for.
	Needs string
	// Waits names the programs among them that are not installed.
	Waits string
	// Lacks says which of its keys are missing, and how the owner adds them.
	Lacks string
}

// Problem says why a skill was left out, or what may go wrong with one that was not.
type Problem struct {
	Path   string
	Reason string
}

func (p Problem) String() string { return p.Path + ": " + p.Reason }

// Load returns the skills under skills/, sorted by name. It reads only the head of each file.
func Load(workspace fs.FS, keys Keys) ([]Skill, []Problem) {
	return assess(scan(workspace, func(string) {}), keys)
}

// assess compares what each skill requires with the programs and keys that are available now.
func assess(entries []entry, keys Keys) (found []Skill, problems []Problem) {
	programs, paths := map[string]bool{}, map[string]string{}
	installed := func(program string) bool {
		if _, known := programs[program]; !known {
			_, err := exec.LookPath(program)
			programs[program] = err == nil
		}
		return programs[program]
	}
	for _, e := range entries {
		skill, problem := e.skill, e.problem
		switch {
		case skill.Name == "":
		case paths[skill.Name] != "":
			problem = fmt.Sprintf("left out: %s has the same name; rename one", paths[skill.Name])
		default:
			skill.Waits = strings.Join(e.needs.missing(installed), ", ")
			skill.Lacks = keys.lacking(e.needs.Requires.Env)
			problem = cmp.Or(problem, skill.Lacks)
			if skill.Waits != "" {
				problem = "it waits for " + skill.Waits
			}
			found = append(found, skill)
			paths[skill.Name] = skill.Path
		}
		if problem != "" {
			problems = append(problems, Problem{skill.Path, problem})
		}
	}
	slices.SortFunc(found, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return found, problems
}

// Prompt returns the skills' section of the system prompt, or "" if there is nothing to list.
// The same skills always give the same bytes.
func Prompt(skills []Skill) string {
	total, share := 0, maxDescription
	for _, s := range skills {
		total += len(s.Description)
	}
	if total > allDescriptions {
		share = allDescriptions / len(skills)
	}
	var ready, waiting strings.Builder
	for _, s := range skills {
		switch {
		case s.Manual:
		case s.Waits != "":
			fmt.Fprintf(&waiting, "\n- %s, for %s: %s",
				s.Name, clip.Line(s.Waits, briefly), clip.Short(s.Description, briefly))
		case s.Lacks != "":
			fmt.Fprintf(&ready, "\n- %s (%s): %s [Never ask for a key in the chat, but say that %s.]",
				s.Name, s.Path, clip.Short(s.Description, share), s.Lacks)
		default:
			fmt.Fprintf(&ready, "\n- %s (%s): %s", s.Name, s.Path, clip.Short(s.Description, share))
		}
	}
	text := ""
	if ready.Len() > 0 {
		text = "\nWhen a task fits a skill, read its file with read_file first and follow it. " +
			"In that file, {baseDir} and relative paths mean the file's folder." + ready.String()
	}
	if waiting.Len() > 0 {
		text += "\nThese wait for the owner to install a program. Say so if one would help." + waiting.String()
	}
	if text == "" {
		return ""
	}
	return "## Skills" + text
}

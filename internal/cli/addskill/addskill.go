// Package addskill is `vigil skills add`. It runs nothing that it fetches, and installs nothing before the owner has
// seen what it needs.
package addskill

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/policy/guard"
	"github.com/vigil/vigil/internal/prompt/skills"
	"github.com/vigil/vigil/internal/text/clip"
)

// Options say what to install, and where.
type Options struct {
	// Source is a git URL, a folder, or the path or address of an archive.
	Source    string
	Workspace string
	Keys      skills.Keys
	// Only, if set, names the skills to take from a source that has several.
	Only []string
	// Confirm is shown a description of the skills, and says whether to install them.
	Confirm func(lines []string) bool
}

// Add installs a source's skills, and returns the folders that it made. It replaces none.
func Add(ctx context.Context, o Options) (added []string, err error) {
	target := filepath.Join(o.Workspace, "skills")
	if err := os.MkdirAll(target, 0o700); err != nil {
		return nil, err
	}
	stage, err := os.MkdirTemp(target, disk.TempPrefix) // On the same disk, and hidden from the daemon.
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	affixes := regexp.MustCompile(`(\.git|\.zip|\.skill|\.tgz|\.tar\.gz)$|^\.+`)
	name := affixes.ReplaceAllString(path.Base(sourceName(o.Source)), "")
	if err := fetch(ctx, o.Source, filepath.Join(stage, "skills", name)); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Source, err)
	}
	found, problems := skills.Load(os.DirFS(stage), o.Keys)
	installed, _ := skills.Load(os.DirFS(o.Workspace), o.Keys)
	found = slices.DeleteFunc(found, func(s skills.Skill) bool {
		return len(o.Only) > 0 && !slices.Contains(o.Only, s.Name)
	})
	var lines []string
	for _, p := range problems {
		if !slices.ContainsFunc(found, func(s skills.Skill) bool { return s.Path == p.Path }) && len(o.Only) == 0 {
			lines = append(lines, p.String())
		}
	}
	if len(found) == 0 {
		headline := o.Source + " holds no such skill that can be used here"
		return nil, errors.New(strings.Join(append([]string{headline}, lines...), "\n"))
	}
	for _, s := range found {
		folder := filepath.Join(target, path.Base(path.Dir(s.Path)))
		_, err := os.Lstat(folder)
		nameTaken := slices.ContainsFunc(installed, func(other skills.Skill) bool { return other.Name == s.Name })
		if err == nil || slices.Contains(added, folder) || nameTaken {
			return nil, fmt.Errorf("nothing was installed, as there is a skill %s already; "+
				"remove its folder first, or choose others with --only", s.Name)
		}
		added = append(added, folder)
		lines = append(lines, describe(os.DirFS(stage), s)...)
	}
	if !fits(target, stage, found) {
		return nil, fmt.Errorf("nothing was installed, as skills/ would pass the %d files or %d MiB that Vigil can "+
			"guard; choose fewer with --only", guard.MaxEntries, guard.MaxBytes>>20)
	}
	if !o.Confirm(lines) {
		return nil, nil
	}
	for i, s := range found {
		if err := os.Rename(filepath.Join(stage, path.Dir(s.Path)), added[i]); err != nil {
			return added[:i], err
		}
	}
	return added, nil
}

// fits reports whether the skills in target and the chosen ones, which wait in stage, are within the guard's limits.
func fits(target, stage string, chosen []skills.Skill) bool {
	folders := []string{target}
	for _, s := range chosen {
		folders = append(folders, filepath.Join(stage, path.Dir(s.Path)))
	}
	var entries, size int64
	for _, folder := range folders {
		// A file that cannot be read adds no bytes.
		_ = filepath.Walk(folder, func(name string, info fs.FileInfo, err error) error {
			if name == stage {
				return fs.SkipDir
			}
			entries++
			if err == nil && !info.IsDir() {
				size += info.Size()
			}
			return nil
		})
	}
	return entries <= guard.MaxEntries && size <= guard.MaxBytes
}

// sourceName makes a local path absolute, so that "." gives the folder's own name.
func sourceName(source string) string {
	if _, err := os.Stat(source); err == nil {
		source, _ = filepath.Abs(source)
	}
	return source
}

func describe(stage fs.FS, s skills.Skill) []string {
	lines := []string{s.Name + ": " + clip.Line(s.Description, 200)}
	for _, fact := range [][2]string{
		{"Needs", s.Needs},
		{"Not installed here", s.Waits},
		{"Before it works", s.Lacks},
	} {
		if fact[1] != "" {
			lines = append(lines, "  "+fact[0]+": "+clip.Line(fact[1], 500))
		}
	}
	var others []string
	dir := path.Dir(s.Path)
	_ = fs.WalkDir(stage, dir, func(name string, entry fs.DirEntry, err error) error { // They were all just written.
		if err == nil && !entry.IsDir() && name != s.Path {
			others = append(others, strings.TrimPrefix(name, dir+"/"))
		}
		return err
	})
	if len(others) > 0 {
		lines = append(lines, fmt.Sprintf("  Other files, which the model may read or run (%d): %s",
			len(others), clip.Line(strings.Join(others, ", "), 300)))
	}
	return lines
}

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/disk"
)

// protectedWorkspace returns a workspace in which RULES.md, NEW.md (which is missing), notes/FACTS.md and kept/ are
// protected.
func protectedWorkspace(t testing.TB) (*Sandbox, Grant) {
	box := New()
	if !box.Confines() {
		t.Skip("commands cannot be confined here")
	}
	dir := filepath.Join(disk.RealPath(t.TempDir()), "workspace")
	for _, name := range []string{"RULES.md", "notes/FACTS.md", "notes/day", "kept/a/file", "free/file", "top"} {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("old\n"), 0o644))
		if err != nil {
			t.Fatal(err)
		}
	}
	return box.Protecting(Protection{Paths: func() []string {
		return []string{dir + "/RULES.md", dir + "/NEW.md", dir + "/notes/FACTS.md",
			dir + "/gone/FACTS.md", dir + "/kept"}
	}}), Grant{Workspace: dir, Approval: ApproveNever}
}

// listTree describes the files in a folder whose names pass a test.
func listTree(t *testing.T, dir string, wanted func(path string) bool) string {
	var out strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !wanted(path) {
			return err
		}
		info, err := entry.Info()
		text, _ := os.Readlink(path)
		if entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			text = string(data)
		}
		fmt.Fprintf(&out, "%s %v %q\n", path[len(dir):], info.Mode(), text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestACommandCannotChangeWhatIsProtected(t *testing.T) {
	for _, unrestricted := range []bool{false, true} {
		box, grant := protectedWorkspace(t)
		grant.Unrestricted = unrestricted
		kept := box.protected()
		before := listTree(t, grant.Workspace, kept.covers)
		for _, script := range []string{
			"echo new >> RULES.md", ": > RULES.md", "truncate -s 1 RULES.md", "echo new > NEW.md",
			"echo new > new.MD", "mkdir NEW.md",
			"rm RULES.md", "mv RULES.md other", "mv top RULES.md", "cp top notes/FACTS.md",
			"sed -i s/old/new/ RULES.md", "chmod 755 RULES.md",
			"echo new > kept/a/file", "mkdir kept/b", "rm -r kept/a", "mv kept other", "mv free kept/",
			"cd kept/a && echo new > second",
			"mv notes other", "mv free gone", "ln -s free gone", "mkdir gone && echo new > gone/FACTS.md",
			"chmod 0 notes", "mv ../workspace ../other",
			"ln -sf top RULES.md", "ln -s top NEW.md", "ln top NEW.md", "ln RULES.md hard", "ln RULES.md free/hard",
			"ln RULES.md $TMPDIR/hard",
			"ln -s RULES.md soft; echo new > soft", "ln -s NEW.md dangling; echo new > dangling",
			"ln -s ../kept free/way; echo new > free/way/a/file",
			"echo new > free/../RULES.md", "exec 3< RULES.md; echo new > /dev/fd/3", "echo new > .vigil-temp",
		} {
			out, err := box.Run(t.Context(), grant, Command{Script: script})
			if err != nil || out.ExitCode == 0 {
				t.Errorf("%s gave %+v, %v", script, out, err)
			}
			if after := listTree(t, grant.Workspace, kept.covers); after != before {
				t.Fatalf("%s left\n%swant\n%s", script, after, before)
			}
		}
	}
}

func TestProtectionLeavesOtherWorkAsItIs(t *testing.T) {
	const script = `
		echo a > new; echo b >> top; echo c >> notes/day; echo d > notes/other; cat RULES.md kept/a/file
		mkdir -p made/deep/er; echo e > made/deep/file; mv made/deep moved; rmdir moved/er
		cp -a free copy; rm -r free; mkdir free; echo f > free/again
		printf '#!/bin/sh\necho ran\n' > run; chmod +x run; ./run; sed -i s/a/z/ new; truncate -s 2 top
		ln -s new soft; echo g >> soft; ln new hard; ln -s absent dangling; echo h > dangling; rm dangling
		echo i > $TMPDIR/file; mv $TMPDIR/file from-temp; cp from-temp to-temp; mv to-temp $TMPDIR; mv top moved/
		(umask 077; echo j > private; mkdir private.d); (echo k > /dev/stdout) > redirected
		tar -C copy -cf $TMPDIR/tar . && tar -xf $TMPDIR/tar
		mv new nowhere/; mkdir moved; rm missing; rmdir moved; (set -C; echo l > new)
		echo m > missing/file; echo n > ../outside; mv new ../outside`
	var outputs, trees []string
	for _, protecting := range []bool{true, false} {
		box, grant := protectedWorkspace(t)
		if !protecting {
			box = New()
		}
		out, err := box.Run(t.Context(), grant, Command{Script: script})
		if err != nil || !strings.Contains(out.Text, "ran\n") {
			t.Fatalf("got %+v, %v", out, err)
		}
		outputs = append(outputs, out.Text)
		trees = append(trees, listTree(t, filepath.Dir(grant.Workspace), func(string) bool { return true }))
	}
	if outputs[0] != outputs[1] || trees[0] != trees[1] {
		t.Fatalf("with protection:\n%s%s\nwithout:\n%s%s", outputs[0], trees[0], outputs[1], trees[1])
	}
}

func BenchmarkCreating1000Files(b *testing.B) {
	protecting, grant := protectedWorkspace(b)
	for name, box := range map[string]*Sandbox{"protecting": protecting, "plain": New()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				out, err := box.Run(b.Context(), grant,
					Command{Script: "mkdir d; for i in {1..1000}; do echo > d/$i; done; rm -r d"})
				if err != nil || out.ExitCode != 0 {
					b.Fatal(out, err)
				}
			}
		})
	}
}

package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/feature/skills"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/sandbox"
)

func TestEveryKindOfChangeIsUndoneAndCanBeAccepted(t *testing.T) {
	for name, script := range map[string]string{
		"edit":             "echo new >> AGENTS.md; echo new > HEARTBEAT.md; : > USER.md",
		"same size, time":  "cp -p USER.md other; echo changed > USER.md; touch -r other USER.md",
		"create":           "mkdir -p skills/a/b; echo new | tee SOUL.md skills/a/b/run.sh; chmod 755 skills/a/b/run.sh",
		"delete":           "rm -r USER.md skills",
		"rename":           "mv skills/tea skills/coffee; mv USER.md SOUL.md",
		"mode":             "chmod 755 USER.md; chmod 750 skills/tea",
		"letter case":      "mv AGENTS.md agents.md; echo new > Soul.MD",
		"link for file":    "echo new > other; ln -sf other AGENTS.md",
		"link for folders": "mkdir other; echo new > other/MEMORY.md; rm -r memory skills; ln -s other memory; ln -s other skills",
		"hard link":        "echo new > other; ln -f other USER.md",
		"folder for file":  "rm USER.md; mkdir USER.md; echo new > USER.md/x; rm -r skills/tea; echo new > skills/tea",
	} {
		t.Run(name, func(t *testing.T) {
			h, twin := start(t, twoAgents), start(t, twoAgents)
			before := h.tree()
			h.contains(h.exec(script), "is held")
			if got := h.tree(); got != before {
				t.Fatalf("left\n%swant\n%s", got, before)
			}
			twin.call(twin.owner(), "exec", "command", script)
			twin.pending(0)
			h.contains(h.command("accept", h.pending(1)[0].ID), "Applied")
			if got, want := h.tree(), twin.tree(); got != want {
				t.Fatalf("accepted\n%swant\n%s", got, want)
			}
		})
	}
}

func TestAHardLinkWithTheSameContentIsCut(t *testing.T) {
	h := start(t, twoAgents)
	h.contains(h.exec("ln USER.md other"), "hard links of USER.md were undone")
	h.put("other", "new")
	h.has("USER.md", "trusted\n")
	h.pending(0)
}

func TestTheOwnersOwnLinksAreFollowed(t *testing.T) {
	h := start(t, twoAgents)
	h.put("repo/soul", "trusted\n")
	h.put("repo/bake/SKILL.md", "---\ndescription: trusted\n---\n")
	h.must(errors.Join(os.Symlink("hop", h.at("SOUL.md")), os.Symlink(h.at("repo/soul"), h.at("hop")), os.Symlink("../repo/bake", h.at("skills/bake")),
		os.Symlink("loop/x", h.at("loop")), os.Symlink("../loop/y", h.at("skills/loop"))))
	finish := h.pause("a", "echo new | tee repo/soul repo/bake/SKILL.md repo/free; rm hop")
	files := h.guard.Trusted(h.owner().Grant)
	soul, _ := fs.ReadFile(files, "SOUL.md")
	if found, _ := skills.Load(files); string(soul) != "trusted\n" || len(found) == 0 || found[0].Description != "trusted" {
		t.Fatalf("served %q and %v", soul, found)
	}
	h.contains(finish(), "hop, repo/bake/SKILL.md, repo/soul is held")
	h.has("SOUL.md", "trusted\n")
	h.has("repo/free", "new\n")
}

func TestOnlyNarrowerRunsAreGuarded(t *testing.T) {
	h := start(t, `"agents": {"defaults": {"restrict_to_workspace": false}, "entries": [{"id": "main", "excluded_tools": ["mail"]},
		{"id": "twin"}, {"id": "apart", "workspace": "apart"}, {"id": "reader", "tools": ["read_file", "write_file"]},
		{"id": "confined", "restrict_to_workspace": true}]}`)
	h.contains(h.call(h.as(runstest.Guest), "remember", "add", "likes tea"), "Remembered")
	guest, main, apart := h.as(runstest.Guest).Grant.Workspace, h.Home.Workspace(), filepath.Join(string(h.Home), "apart")
	heartbeat, err := access.Heartbeat(h.Setup.Config, h.Store.Reader, runstest.Owner)
	h.must(err)
	for name, c := range map[string]struct {
		grant sandbox.Grant
		want  []string
	}{
		"owner":         {h.owner().Grant, nil},
		"heartbeat":     {heartbeat.Grant, nil},
		"default spawn": {h.as(runstest.Owner, "default", "default").Grant, nil},
		"equal agent":   {h.as(runstest.Owner, "twin").Grant, nil},
		"guest":         {h.as(runstest.Guest).Grant, nil},
		"guest's spawn": {h.as(runstest.Guest, "default").Grant, nil},
		"guest's job":   {h.as(runstest.Guest).Grant.Without("cron"), []string{guest}},
		"confined":      {h.as(runstest.Owner, "confined").Grant, []string{main}},
		"unrestricted":  {h.as(runstest.Owner, "reader").Grant, []string{apart, guest, main}},
		"write path":    {sandbox.Grant{Workspace: t.TempDir(), WritePaths: []string{apart + "/skills"}}, []string{apart}},
	} {
		if got := exposed(h.Setup.Config, c.grant); !slices.Equal(got, c.want) {
			t.Errorf("%s is guarded in %q, want %q", name, got, c.want)
		}
	}
	h.pending(0)
	h.contains(h.call(h.as(runstest.Owner, "reader"), "write_file", "path", apart+"/AGENTS.md", "content", "new"), "is held")
	h.has("../apart/AGENTS.md", "")
}

func TestOrdinaryWorkIsNotHeld(t *testing.T) {
	h := start(t, twoAgents)
	h.must(os.RemoveAll(h.at("memory")))
	if got := h.exec("echo a > notes; touch AGENTS.md; cat skills/tea/*") + h.call(h.helper(), "remember", "note", "rain"); strings.Contains(got, "held") {
		t.Fatal(got)
	}
	h.has("notes", "a\n")
	h.told()
}

func TestNothingTakesEffectDuringACall(t *testing.T) {
	h := start(t, twoAgents)
	files := h.guard.Trusted(h.owner().Grant)
	before, err := fs.Stat(files, "HEARTBEAT.md")
	h.must(err)
	finish := h.pause("a", "echo planted | tee AGENTS.md SOUL.md HEARTBEAT.md memory/MEMORY.md skills/tea/SKILL.md; mkdir skills/new")
	if r := h.begin(h.owner(), "list_dir")(); strings.Contains(r.System, "planted") || strings.Count(r.System, "trusted") != 3 {
		t.Fatalf("the prompt is %q", r.System)
	}
	during, _ := fs.Stat(files, "HEARTBEAT.md")
	if listing, _ := fs.ReadDir(files, "skills"); len(listing) != 1 || !during.ModTime().Equal(before.ModTime()) || during.Size() != before.Size() {
		t.Fatalf("served %v and %v", listing, during)
	}
	denied := h.owner().Grant
	denied.DenyPaths = []string{"USER.md"}
	if _, err := fs.ReadFile(h.guard.Trusted(denied), "USER.md"); !errors.Is(err, fs.ErrPermission) {
		t.Fatalf("a denied file gave %v", err)
	}

	read, remember := h.begin(h.owner(), "read_file", "path", "skills/tea/SKILL.md"), h.begin(h.owner(), "remember", "add", "likes tea")
	w := h.guard.workspace(h.Home.Workspace())
	h.await("a wider call to wait", func() bool {
		free := w.access.TryAcquire(1)
		if free {
			w.access.Release(1)
		}
		return !free
	})
	h.put("USER.md", "by hand\n")
	finish()
	h.contains(read().Results()[0], "trusted")
	remember()
	if facts, _ := os.ReadFile(h.at(memoryFile)); !strings.Contains(string(facts), "likes tea") || strings.Contains(string(facts), "planted") {
		t.Fatalf("the memory is %q", facts)
	}
	h.contains(h.command("changes", h.pending(1)[0].ID), "+by hand", "+planted")
}

func TestOverlappingCallsShareAWindow(t *testing.T) {
	h := start(t, twoAgents)
	finish := h.pause("a", "true")
	h.contains(h.call(h.owner(), "read_file", "path", "skills/tea/SKILL.md"), "trusted") // It need not wait.
	h.contains(h.call(h.helper(), "write_file", "path", "SOUL.md", "content", "new"), "SOUL.md are held")
	later := h.pause("b", "true")
	finish()
	h.pending(0)
	later()
	h.has("SOUL.md", "")
	if p := h.pending(1)[0]; len(p.Authors) != 3 {
		t.Fatalf("names %v", p.Authors)
	}
}

func TestAChangeIsHeldAcrossAStopAndACrash(t *testing.T) {
	for _, crash := range []bool{false, true} {
		h := start(t, twoAgents)
		h.pause("a", "echo planted > HEARTBEAT.md")
		home, image := string(h.Home), filepath.Join(t.TempDir(), "image")
		h.must(exec.Command("cp", "-pR", home, image).Run()) // The disk as a power cut would leave it.
		h.Stop()
		if crash {
			h.must(errors.Join(os.RemoveAll(home), os.Rename(image, home)))
			h.has("HEARTBEAT.md", "planted\n")
		}
		h.Start()
		h.has("HEARTBEAT.md", "trusted\n")
		h.Restart()
		h.contains(h.command("accept", h.pending(1)[0].ID), "Applied")
		h.has("HEARTBEAT.md", "planted\n")
	}
}

func TestWaitingForApprovalOpensNoWindow(t *testing.T) {
	h := start(t, strings.Replace(twoAgents, "never", "always", 1))
	wait := h.begin(h.helper(), "exec", "command", "true")
	h.await("the request", func() bool { return len(h.Chat.All("send")) > 0 })
	h.put("USER.md", "by hand\n")
	h.Say(runstest.Owner, h.Chat.All("send")[0].Buttons[0].Data)
	wait()
	h.has("USER.md", "by hand\n")
}

func TestAroundHoldsAWatchCommandsChange(t *testing.T) {
	h, failure := start(t, twoAgents), errors.New("failed")
	if err := h.guard.Around(h.helper(), func() error { h.put("USER.md", "new\n"); return failure }); !errors.Is(err, failure) {
		t.Fatal(err)
	}
	h.has("USER.md", "trusted\n")
	h.told("agent helper (a watch command) changed USER.md")
}

func TestWhatCannotBeHeldIsSetAside(t *testing.T) {
	scripts := []string{"mkfifo skills/pipe", fmt.Sprintf("dd if=/dev/null of=skills/big bs=1 seek=%d", maxBytes+1)}
	if runtime.GOOS == "linux" {
		scripts = append(scripts, `touch skills/$'\xff'`)
	}
	if os.Geteuid() != 0 {
		scripts = append(scripts, "chmod 0 memory .", "touch skills/tea/x; chmod 500 skills/tea")
	}
	for _, script := range scripts {
		h := start(t, twoAgents)
		h.contains(h.exec("echo new > USER.md; "+script), "back as they were")
		h.has("USER.md", "trusted\n")
		h.has(memoryFile, "trusted\n")
		kept, _ := filepath.Glob(h.at("USER.md.held-*"))
		h.has(filepath.Base(kept[0]), "new\n")
		if listing, _ := os.ReadDir(h.at("skills")); len(listing) != 1 {
			t.Fatalf("%s left %v", script, listing)
		}
		h.await("the warning", func() bool { return strings.Contains(fmt.Sprint(h.Chat.All("send")), "names that end in .held-") })
		h.must(exec.Command("chmod", "-R", "u+w", h.at(".")).Run())
	}
}

func TestPastTheLimitsANarrowerRunCannotWrite(t *testing.T) {
	h := start(t, twoAgents)
	h.must(os.Truncate(h.at("skills/tea/SKILL.md"), maxBytes))
	h.contains(h.exec("echo a > notes"), "nothing was done", "move what is large out of skills/")
	h.has("notes", "")
	h.contains(h.call(h.owner(), "write_file", "path", "skills/tea/SKILL.md", "content", "small"), "Wrote")
	h.exec("echo a > notes")
	h.has("notes", "a\n")
}

func TestATargetsRelativeDenyPathsHoldInItsParentsWorkspace(t *testing.T) {
	h := start(t, `"agents": {"entries": [{"id": "main"}, {"id": "helper", "workspace": "apart", "sandbox": {"deny_paths": ["diary", "*.key"]}}]},
		"tools": {"exec": {"approval": "never"}}`)
	for _, name := range []string{"diary/today", "door.key"} {
		h.put(name, "private")
		h.contains(h.call(h.helper(), "read_file", "path", name), "deny_paths")
		h.contains(h.call(h.owner(), "read_file", "path", name), "private")
	}
	h.contains(h.exec("cat diary/today"), "Error", "deny_paths")
}

func BenchmarkUnchangedCall(b *testing.B) {
	h := start(b, twoAgents)
	for i := range 200 {
		h.put(fmt.Sprintf("skills/s%d/file%d", i/4, i), strings.Repeat("x", 8<<10))
	}
	as := h.helper()
	for b.Loop() {
		h.must(h.guard.Around(as, func() error { return nil }))
	}
}

func BenchmarkTrustedRead(b *testing.B) {
	h := start(b, twoAgents)
	grant := h.owner().Grant
	for b.Loop() {
		_, err := fs.ReadFile(h.guard.Trusted(grant), "HEARTBEAT.md")
		h.must(err)
	}
}

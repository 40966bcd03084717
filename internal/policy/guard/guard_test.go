package guard

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

func TestANarrowerRunsCommandCannotWriteInstructions(t *testing.T) {
	h := start(t, twoAgents)
	h.needsConfinement()
	got := h.exec("echo new | tee -a AGENTS.md HEARTBEAT.md SOUL.md Soul.MD USER.md memory/MEMORY.md " +
		"skills/tea/SKILL.md; mv memory skills $TMPDIR; echo a > notes")
	h.contains(got, "Permission denied", "use write_file")
	for _, name := range []string{"AGENTS.md", "HEARTBEAT.md", "USER.md", memoryFile, "skills/tea/SKILL.md"} {
		h.has(name, "trusted\n")
	}
	h.has("SOUL.md", "")
	h.has("notes", "a\n")
	h.pending(0)
	h.call(h.owner(), "exec", "command", "echo new > SOUL.md")
	h.has("SOUL.md", "new\n")
}

func TestTheOwnerIsNotDisturbedByANarrowerRunsCommand(t *testing.T) {
	h := start(t, twoAgents)
	h.needsConfinement()
	const plant = "echo planted | tee -a HEARTBEAT.md USER.md memory/MEMORY.md"
	finish := h.pause(plant, plant)
	h.has("HEARTBEAT.md", "trusted\n") // So a backup taken now holds nothing unapproved.
	h.put("HEARTBEAT.md", "by hand\n")
	h.put("USER.md.new", "by an editor\n")
	h.must(os.Rename(h.at("USER.md.new"), h.at("USER.md")))
	h.contains(h.call(h.owner(), "remember", "add", "likes tea"), "Remembered")
	finish()
	h.has("HEARTBEAT.md", "by hand\n")
	h.has("USER.md", "by an editor\n")
	h.has(memoryFile, "trusted\n- likes tea\n")
	h.pending(0)
	h.told()
}

func TestTheOwnersOwnLinksAreFollowed(t *testing.T) {
	h := start(t, twoAgents)
	h.put("repo/soul", "trusted\n")
	h.put("repo/bake/SKILL.md", "trusted\n")
	h.must(errors.Join(os.Symlink("hop", h.at("SOUL.md")), os.Symlink(h.at("repo/soul"), h.at("hop")),
		os.Symlink("../repo/bake", h.at("skills/bake")),
		os.Symlink("loop/x", h.at("loop")), os.Symlink("../loop/y", h.at("skills/loop")),
		os.Symlink("..", h.at("skills/up"))))
	h.contains(h.write("SOUL.md", "new\n"), "repo/soul is held")
	h.contains(h.write("repo/bake/SKILL.md", "new\n"), "is held")
	h.needsConfinement()
	h.exec("echo new | tee repo/soul repo/bake/SKILL.md repo/free; rm hop; mv repo other")
	h.has("SOUL.md", "trusted\n")
	h.has("skills/bake/SKILL.md", "trusted\n")
	h.has("repo/free", "new\n")
	h.contains(h.command("accept", h.pending(2)[0].ID), "Applied")
	h.has("SOUL.md", "new\n")
}

func TestAJobIsNotNarrowerForLackingCron(t *testing.T) {
	h := start(t, twoAgents)
	job, helpers := h.owner(), h.helper()
	job.Grant, helpers.Grant = job.Grant.Without("cron"), helpers.Grant.Without("cron")
	h.contains(h.beginAs(store.Job, job, "remember", "add", "likes tea")().Results()[0], "Remembered")
	h.contains(h.beginAs(store.Job, helpers, "remember", "add", "likes rum")().Results()[0], "is held")
	h.contains(h.call(job, "remember", "add", "likes gin"), "is held") // This is no job.
	h.has(memoryFile, "trusted\n- likes tea\n")
}

func TestAChangeByWhatCannotBeConfinedIsReported(t *testing.T) {
	h := start(t, twoAgents)
	h.call(h.helper(), "server", "Path", "notes")
	h.call(h.owner(), "server", "Path", "SOUL.md")
	h.told()
	h.call(h.helper(), "server", "Path", "USER.md")
	h.told("USER.md in " + h.Home.Workspace() + " changed during a call by agent helper")
	h.has("USER.md", "by the server\n")
}

func TestOnlyNarrowerRunsAreGuarded(t *testing.T) {
	h := start(t,
		`"agents": {"defaults": {"restrict_to_workspace": false},
			"entries": [{"id": "main", "excluded_tools": ["mail"]},
		{"id": "twin"}, {"id": "apart", "workspace": "apart"}, {"id": "reader", "tools": ["read_file", "write_file"]},
		{"id": "confined", "restrict_to_workspace": true}]}`)
	h.contains(h.call(h.as(runstest.Guest), "remember", "add", "likes tea"), "Remembered")
	guest := h.as(runstest.Guest).Grant.Workspace
	main := h.Home.Workspace()
	apart := filepath.Join(string(h.Home), "apart")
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
		"confined":      {h.as(runstest.Owner, "confined").Grant, []string{main}},
		"unrestricted":  {h.as(runstest.Owner, "reader").Grant, []string{apart, guest, main}},
		"write path": {
			sandbox.Grant{Workspace: t.TempDir(), WritePaths: []string{apart + "/skills"}},
			[]string{apart},
		},
	} {
		if got := widerWorkspaces(h.Setup.Config, c.grant); !slices.Equal(got, c.want) {
			t.Errorf("%s is guarded in %q, want %q", name, got, c.want)
		}
	}
	h.pending(0)
	h.contains(h.call(h.as(runstest.Owner, "reader"), "write_file", "path", apart+"/AGENTS.md", "content", "new"),
		"is held")
	h.has("../apart/AGENTS.md", "")
}

func TestOrdinaryWorkIsNotHeld(t *testing.T) {
	h := start(t, twoAgents)
	h.must(os.RemoveAll(h.at("memory")))
	got := h.exec("echo a > notes; touch AGENTS.md; cat skills/tea/*") + h.call(h.helper(), "remember", "note", "rain")
	if strings.Contains(got, "held") {
		t.Fatal(got)
	}
	h.has("notes", "a\n")
	h.told()
}

func TestATargetsRelativeDenyPathsHoldInItsParentsWorkspace(t *testing.T) {
	h := start(t,
		`"agents": {"entries": [{"id": "main"},
			{"id": "helper", "workspace": "apart", "sandbox": {"deny_paths": ["diary", "*.key"]}}]},
		"tools": {"exec": {"approval": "never"}}`)
	for _, name := range []string{"diary/today", "door.key"} {
		h.put(name, "private")
		h.contains(h.call(h.helper(), "read_file", "path", name), "deny_paths")
		h.contains(h.call(h.owner(), "read_file", "path", name), "private")
	}
	h.contains(h.exec("cat diary/today"), "Error", "deny_paths")
}

package guard

import (
	"os"
	"testing"

	"github.com/vigil/vigil/internal/disk"
)

// saveAsOwner does what the page's editor does.
func (h *host) saveAsOwner(name, text string) {
	before, _ := os.ReadFile(h.at(name))
	h.put(name, text)
	h.guard.OwnerSaved(disk.RealPath(h.at(name)), before, []byte(text))
}

func TestAnOwnersSaveIsNotPutDownToACall(t *testing.T) {
	h := start(t, twoAgents)
	h.must(os.Remove(h.at("HEARTBEAT.md")))
	was := h.guard.keep(h.Home.Workspace(), mustRead(h))
	h.saveAsOwner("HEARTBEAT.md", "by the owner\n")
	h.saveAsOwner("HEARTBEAT.md", "by the owner again\n")
	h.saveAsOwner("memory/2026-01-01.md", "a note\n")
	h.put(memoryFile, "by the call\n")
	h.saveAsOwner(memoryFile, "by the call\nby the owner\n")
	changes, _, err := h.guard.release(was, func(string) (reading, error) { return mustRead(h), nil })
	h.must(err)
	if len(changes) != 1 || changes[0].Path != memoryFile || changes[0].From.Hash != hash([]byte("trusted\n")) {
		t.Errorf("the call is taken to have changed %+v", changes)
	}
}

func TestAnOwnersSaveAcceptsNoHeldChange(t *testing.T) {
	h := start(t, twoAgents)
	h.contains(h.write("HEARTBEAT.md", "planted\n"), "is held")
	h.saveAsOwner("HEARTBEAT.md", "trusted\nmine\n")
	h.contains(h.command("accept", h.pending(1)[0].ID), "changed after this was proposed")
	h.has("HEARTBEAT.md", "trusted\nmine\n")
}

func mustRead(h *host) reading {
	files, err := read(h.Home.Workspace(), instructions)
	h.must(err)
	return files
}

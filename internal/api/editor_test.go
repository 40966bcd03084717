package api_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/vigil/vigil/internal/access"
	. "github.com/vigil/vigil/internal/api" //nolint:revive,staticcheck // The package under test.
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

type host struct {
	*runstest.Host
	t     *testing.T
	saves int
}

func start(t *testing.T, config string) *host {
	silent := func(runstest.Request) runstest.Reply { return runstest.Reply{} }
	h := &host{Host: runstest.Start(t, runstest.Options{Config: config, Script: silent}), t: t}
	h.API.AddEditor(Editor{
		Setup:   h.Engine.Setup,
		Secrets: h.Secrets,
		Saved:   func(string, []byte, []byte) { h.saves++ },
	})
	return h
}

func (h *host) runAs(user, in chat.Address, name string, args any) (data any, err error) {
	caller, err := access.Of(h.Setup.Config, h.Store.Reader, user, in, user != in)
	if err != nil {
		h.t.Fatal(err)
	}
	text, _ := json.Marshal(args)
	err = h.Store.Write(func(tx *store.Tx) error {
		answer, err := h.API.Run(tx, caller, Request{Op: name, Args: text})
		data = answer.Data
		return err
	})
	return data, err
}

func (h *host) run(name string, args any) (any, error) {
	return h.runAs(runstest.Owner, runstest.Owner, name, args)
}

func (h *host) open(path string) File {
	h.t.Helper()
	data, err := h.run(OpenFile.Name, Name{Path: path})
	if err != nil {
		h.t.Fatal(err)
	}
	return data.(File)
}

func (h *host) save(f File, text string) (Outcome, error) {
	data, err := h.run(SaveFile.Name, Draft{Name: f.Name, Text: text, Version: f.Version, Base: f.Text})
	outcome, _ := data.(Outcome)
	return outcome, err
}

func (h *host) has(path, want string) {
	h.t.Helper()
	if got, err := os.ReadFile(filepath.Join(h.Home.Workspace(), path)); string(got) != want {
		h.t.Fatalf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func (h *host) refuses(err error, want string) {
	h.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		h.t.Errorf("got %v, want an error with %q", err, want)
	}
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestASaveKeepsTheFilesEncodingAndLineEndings(t *testing.T) {
	h := start(t, "")
	for _, c := range [][2]string{
		{"a\né\nc\n", "a\né\n🍅\nc\n"},
		{"\ufeffa\r\né\r\nc\r\n", "\ufeffa\r\né\r\n🍅\r\nc\r\n"},
		{"a\ré\rc", "a\ré\r🍅\rc"},
		{"a\r\né\nc\r\n", "a\r\né\n🍅\r\nc\r\n"},
		{utf16(unicode.LittleEndian, "a\r\né\r\nc"), utf16(unicode.LittleEndian, "a\r\né\r\n🍅\r\nc")},
		{utf16(unicode.BigEndian, "a\né\nc"), utf16(unicode.BigEndian, "a\né\n🍅\nc")},
	} {
		h.Write("workspace/"+TasksFile, c[0])
		f := h.open(TasksFile)
		if strings.TrimSuffix(f.Text, "\n") != "a\né\nc" {
			t.Errorf("%q is shown as %q", c[0], f.Text)
		}
		outcome, err := h.save(f, strings.Replace(f.Text, "c", "🍅\nc", 1))
		h.has(TasksFile, c[1])
		if err != nil || outcome.File != h.open(TasksFile) {
			t.Errorf("got %+v, %v", outcome, err)
		}
	}
	for _, other := range []string{"caf\xe9\n", "a\x00b\x00", "\xff\xfea"} {
		h.Write("workspace/"+TasksFile, other)
		_, err := h.save(h.open(TasksFile), "new")
		h.refuses(err, "Convert it to UTF-8")
		h.has(TasksFile, other)
	}
}

func TestASaveNeverOverwritesANewerEdit(t *testing.T) {
	h := start(t, "")
	missing := h.open(FactsFile)
	for range 2 { // The second is a repeat, whose first answer was lost.
		if outcome, err := h.save(missing, "- tea\n"); err != nil || outcome.Conflict != nil {
			t.Fatalf("got %+v, %v", outcome, err)
		}
	}
	h.saves = 0
	outcome, err := h.save(missing, "- rum\n")
	h.has(FactsFile, "- tea\n")
	if err != nil || outcome.Conflict == nil || !outcome.Conflict.Overlap || h.saves != 0 {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	if _, err := h.save(outcome.File, "- tea\n- rum\n"); err != nil || h.saves != 1 {
		t.Fatal(err)
	}
	h.has(FactsFile, "- tea\n- rum\n")
}

func TestTwoVersionsOfALineAreNotSavedUntilOneIsChosen(t *testing.T) {
	h := start(t, "")
	const paused = "- Stretch (daily at 15:00, paused)\n"
	h.Write("workspace/"+TasksFile, "- Stretch (daily at 15:00)\n")
	f := h.open(TasksFile)
	h.Write("workspace/"+TasksFile, paused)
	outcome, err := h.save(f, "- Stretch (daily at 16:00)\n")
	if err != nil || outcome.Conflict == nil {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	_, err = h.save(outcome.File, outcome.Conflict.Merged)
	h.refuses(err, "line 1 marks two versions")
	if got := h.open(TasksFile).Text; got != paused {
		t.Errorf("the file holds %q", got)
	}
}

func TestSecretsStayInTheFileAndOffThePage(t *testing.T) {
	h := start(t, "")
	line := "- Look (watch: https://example.com/?key=" + runstest.Secret + ")\r\n"
	h.Write("workspace/"+TasksFile, line)
	f := h.open(TasksFile)
	_, err := h.save(f, strings.Replace(f.Text, "example.com", "example.org", 1))
	h.refuses(err, "line 1")
	outcome, err := h.save(f, f.Text+"- More\n")
	h.has(TasksFile, line+"- More\r\n")
	if err != nil || strings.Contains(fmt.Sprint(f, outcome), runstest.Secret) {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestWhatMayBeEditedAndByWhom(t *testing.T) {
	h := start(t, `"agents": {"entries": [{"id": "main"}, {"id": "twin"}, {"id": "apart", "workspace": "apart"}]}`)
	for _, name := range []string{
		"workspace/memory/2026-01-01.md",
		"workspace/memory/2026-01-02.md",
		"workspace/memory/trips/rome.md",
		"workspace/memory/photo.png",
		"apart/" + FactsFile,
	} {
		h.Write(name, "x")
	}
	if err := os.Symlink(h.Home.ConfigFile(), filepath.Join(h.Home.Workspace(), "memory/config.md")); err != nil {
		t.Fatal(err)
	}
	const want = "[{ memory/MEMORY.md} { memory/trips/rome.md} { memory/2026-01-02.md} { memory/2026-01-01.md} " +
		"{apart memory/MEMORY.md}]"
	if got, err := h.run(ListFiles.Name, struct{}{}); err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
	for path, want := range map[string]string{
		"AGENTS.md":           "cannot be edited",
		"memory/../AGENTS.md": "cannot be edited",
		"memory/photo.png":    "cannot be edited",
		"memory/config.md":    "config.md",
	} {
		_, err := h.run(OpenFile.Name, Name{Path: path})
		h.refuses(err, want)
		_, err = h.save(File{Name: Name{Path: path}, Version: VersionOf(nil)}, "new")
		h.refuses(err, want)
	}
	_, err := h.runAs(runstest.Guest, runstest.Guest, OpenFile.Name, Name{Path: FactsFile})
	h.refuses(err, "only an owner")
	group := chat.Address{Channel: "telegram", Chat: "-200"}
	_, err = h.runAs(runstest.Owner, group, OpenFile.Name, Name{Path: FactsFile})
	h.refuses(err, "private chat")

	_, err = h.save(h.open(FactsFile), strings.Repeat("x", MaxFile+1))
	h.refuses(err, "over 384 KiB")
	h.Write("workspace/"+FactsFile, strings.Repeat("x", MaxFile+1))
	_, err = h.run(OpenFile.Name, Name{Path: FactsFile})
	h.refuses(err, "open it in a text editor")
}

package docs_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/schedule"
	"github.com/vigil/vigil/internal/schedule/file"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func pages() []string {
	names, _ := filepath.Glob("*.md")
	return append(names, "../README.md")
}

func blocks(text, language string) (found []string) {
	for _, block := range regexp.MustCompile("(?ms)^ *```"+language+"\n(.*?)^ *```$").FindAllStringSubmatch(text, -1) {
		found = append(found, block[1])
	}
	return found
}

// examples returns the fenced blocks of a language by page, with the given file counting as one.
func examples(t *testing.T, language, file string) map[string][]string {
	found := map[string][]string{file: {read(t, file)}}
	for _, page := range pages() {
		if some := blocks(read(t, page), language); some != nil {
			found[page] = some
		}
	}
	if len(found) < 3 {
		t.Fatalf("found %s examples only in %d files", language, len(found))
	}
	return found
}

// load gives an example, which may show only some top-level keys, a model and a channel if it has none.
func load(t *testing.T, example string) (*config.Config, error) {
	for _, variable := range regexp.MustCompile(`\$\{(\w+)`).FindAllStringSubmatch(example, -1) {
		value := "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0"
		if strings.Contains(variable[1], "URL") {
			value = "https://example.test/feed"
		}
		t.Setenv(variable[1], value)
	}
	keys := map[string]json.RawMessage{
		"models": []byte(`[{"name": "main", "provider": "ollama", "model": "qwen3"}]`),
		"channels": []byte(`{"telegram": {"token": "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0", ` +
			`"allow_from": [1001]}}`),
	}
	data, err := hujson.Standardize([]byte(example))
	if err == nil {
		err = json.Unmarshal(data, &keys)
	}
	if err != nil {
		return nil, err
	}
	data, _ = json.Marshal(keys)
	return config.Parse(config.Home(t.TempDir()), data)
}

func TestConfigExamplesLoad(t *testing.T) {
	for page, examples := range examples(t, "json", "../config.example.json") {
		for _, example := range examples {
			if _, err := load(t, example); err != nil {
				t.Errorf("%s: %v\n%s", page, err, example)
			}
		}
	}
}

// The scheduler checks that a task's hook, chat and watched tool are in the config.
func TestEachRecipesTasksRunUnderItsConfig(t *testing.T) {
	for _, recipe := range strings.Split(read(t, "recipes.md"), "\n\n## ")[1:] {
		name, _, _ := strings.Cut(recipe, "\n")
		cfg, err := load(t, append(blocks(recipe, "json"), "{}")[0])
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		tasks := blocks(recipe, "markdown")[0]
		got, want := schedule.Check(cfg, strings.NewReader(tasks)), strings.Count("\n"+tasks, "\n- ")
		if len(got.Entries) != want || len(got.Problems)+len(got.Warnings) > 0 {
			t.Errorf("%s has %d tasks, and is read as %+v", name, want, got)
		}
	}
}

func TestHeartbeatExamplesParse(t *testing.T) {
	for page, blocks := range examples(t, "markdown", "../HEARTBEAT.md") {
		for _, block := range blocks {
			if file := file.Parse([]byte(block)); len(file.Problems) > 0 || len(file.Batches) == 0 {
				t.Errorf("%s: %d batches, problems %v\n%s", page, len(file.Batches), file.Problems, block)
			}
		}
	}
}

func TestTheListedSchedulesAndOptionsAreUnderstood(t *testing.T) {
	found := 0
	for _, row := range regexp.MustCompile(`(?m)^\|.*`).FindAllString(read(t, "heartbeat.md"), -1) {
		// A span that ends in a colon only names an option.
		for _, span := range regexp.MustCompile("[|,] `([^`]*[^`:])`").FindAllStringSubmatch(row, -1) {
			found++
			got := file.Parse([]byte("- Water the plants (" + span[1] + ")"))
			if len(got.Problems) > 0 || len(got.Batches) != 1 || got.Batches[0].Orders[0].Text != "Water the plants" {
				t.Errorf("%q is read as %+v", span[1], got)
			}
		}
	}
	if found == 0 {
		t.Error("found no example")
	}
}

func TestStarterHeartbeatHasNoTasksAndItsExamplesParse(t *testing.T) {
	starter := read(t, "../workspace/HEARTBEAT.md")
	if file := file.Parse([]byte(starter)); len(file.Problems)+len(file.Batches) > 0 {
		t.Errorf("the starter file gives %+v", file)
	}
	uncommented := strings.NewReplacer("<!--", "", "-->", "").Replace(starter)
	if file := file.Parse([]byte(uncommented)); len(file.Problems) > 0 || len(file.Batches) != 4 {
		t.Errorf("its examples give %+v", file)
	}
}

// leadsSomewhere reports whether a file exists, and has the heading of the anchor if there is one.
func leadsSomewhere(t *testing.T, target, anchor string) bool {
	if _, err := os.Stat(target); err != nil {
		return false
	}
	heading := `(?im)^#+ \W*` + strings.ReplaceAll(regexp.QuoteMeta(anchor), "-", `\W+`) + `\W*$`
	return anchor == "" || regexp.MustCompile(heading).MatchString(read(t, target))
}

func TestLinksLeadSomewhere(t *testing.T) {
	linkPattern := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	for _, page := range append(pages(), "../CHANGELOG.md") {
		for _, link := range linkPattern.FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if link[1] == "" {
				target = page
			}
			if !leadsSomewhere(t, target, link[2]) {
				t.Errorf("%s links to %s#%s, which is not there", page, link[1], link[2])
			}
		}
	}
}

func TestCodeNamesOnlyPagesThatExist(t *testing.T) {
	mention := regexp.MustCompile(`\bdocs/([a-z-]+\.md)(?:#([a-z-]+))?`)
	found := 0
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", "dist"}, entry.Name()):
			return fs.SkipDir
		case !slices.Contains([]string{".go", ".js", ".sh", ".json", ".yaml", ".md", ".txtar"}, filepath.Ext(path)):
			return nil
		}
		for _, m := range mention.FindAllStringSubmatch(read(t, path), -1) {
			found++
			if !leadsSomewhere(t, m[1], m[2]) {
				t.Errorf("%s names %s, which is not there", path, m[0])
			}
		}
		return nil
	})
	if err != nil || found == 0 {
		t.Errorf("found %d mentions: %v", found, err)
	}
}

func TestTheGuideToTheCodeNamesOnlyFilesThatExist(t *testing.T) {
	for _, name := range regexp.MustCompile("`([\\w/]+\\.go)`").FindAllStringSubmatch(read(t, "architecture.md"), -1) {
		if !leadsSomewhere(t, "../"+name[1], "") && !leadsSomewhere(t, "../internal/"+name[1], "") {
			t.Errorf("architecture.md names %s, which is not there", name[1])
		}
	}
}

func TestTheReadmeLeadsToEachPage(t *testing.T) {
	readme := read(t, "../README.md")
	for _, page := range pages() {
		if page != "../README.md" && !strings.Contains(readme, "(docs/"+page+")") {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

func TestTheManualCanBeReadInAnEvening(t *testing.T) {
	const limit = 20_000
	words := 0
	for _, page := range pages() {
		words += len(strings.Fields(read(t, page)))
	}
	if words >= limit {
		t.Errorf("README.md and the pages have %d words; keep them under %d", words, limit)
	}
}

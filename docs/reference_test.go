package docs_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/manualtest"
)

// The reference's commands are held to their tables where those are: in cmd/vigil and internal/app.

// addKeys adds the description of each key that holds a value, under its path as the reference writes it.
func addKeys(keys map[string]string, path string, s *jsonschema.Schema) {
	switch {
	case s.Properties != nil:
		for name, property := range s.Properties {
			addKeys(keys, strings.TrimPrefix(path+"."+name, "."), property)
		}
	case s.Items != nil && s.Items.Properties != nil:
		addKeys(keys, path+"[]", s.Items)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Properties != nil:
		addKeys(keys, path+".*", s.AdditionalProperties)
	default:
		keys[path] = s.Description
	}
}

func paths(row manualtest.Row) (all []string) {
	if row.Under == nil {
		return row.Names
	}
	for _, parent := range row.Under {
		for _, name := range row.Names {
			all = append(all, parent+"."+name)
		}
	}
	return all
}

func TestTheReferenceHasEachKeyOnceWithItsDefault(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(config.Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	keys := map[string]string{}
	addKeys(keys, "", &schema)
	numericDefault := regexp.MustCompile(`Default: (\d[\w.:]*?)\.( |$)`)
	for _, row := range manualtest.Rows("Key") {
		for _, path := range paths(row) {
			description, known := keys[path]
			if !known {
				t.Errorf("reference.md has %s twice, or the schema lacks it", path)
			}
			delete(keys, path)
			value := numericDefault.FindStringSubmatch(description)
			if value != nil && !regexp.MustCompile(`\b`+regexp.QuoteMeta(value[1])+`\b`).MatchString(row.Text) {
				t.Errorf("reference.md does not give %s its default of %s", path, value[1])
			}
		}
	}
	for path := range keys {
		t.Errorf("reference.md lacks the key %s", path)
	}
}

func TestTheReferenceHasEachToolOnce(t *testing.T) {
	var listed []string
	for _, call := range manualtest.Names("Tool") {
		name, _, _ := strings.Cut(call, "(")
		listed = append(listed, name)
	}
	slices.Sort(listed)
	if want := slices.Sorted(slices.Values(new(config.Config).ToolNames())); !slices.Equal(listed, want) {
		t.Errorf("reference.md has the tools\n%v, want\n%v", listed, want)
	}
}

func TestOnlyTheReferenceListsKeysAndCommands(t *testing.T) {
	table := regexp.MustCompile("(?m)^\\| (Key|Setting|Command|`vigil |`/).*")
	for _, page := range pages() {
		if row := table.FindString(read(t, page)); row != "" && page != "reference.md" {
			t.Errorf("%s has a table that belongs in reference.md: %s", page, row)
		}
	}
}

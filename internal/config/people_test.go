package config

import (
	"strings"
	"testing"
)

func TestPeopleAndGroupsAreChecked(t *testing.T) {
	for keys, want := range map[string]string{
		`"people": [{"name": "Anna", "user": "telegram:2", "may_message": ["owners", "Ben"]},
			{"name": "Ben", "user": "telegram:3"}]`: "",

		`"people": [{"name": "Anna", "user": "telegram:2", "may_message": ["Ana"]}]`: `did you mean "Anna"`,

		`"people": [{"name": "Anna", "user": "telegram:2"},
			{"name": "anna", "user": "telegram:3"}]`: "people[1].name: is taken",

		`"people": [{"name": "Anna", "user": "telegram:2"}, {"name": "Ann", "user": "telegram:2"}]`: "listed twice",

		`"people": [{"name": "All", "user": "telegram:-2"}]`: "is a group",

		`"groups": [{"chat": "telegram:-2", "context_lines": 30}]`: "",

		`"groups": [{"chat": "telegram:2", "context_lines": 30}]`: "is no group",

		`"groups": [{"chat": "telegram:-2", "context_lines": 201}]`: "at most 200",
	} {
		_, err := Parse("/home", []byte(withModel(`"channels": {"telegram": {"token": "t"}}, `+keys)))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

package access

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/sandbox"
)

func TestKeysOnlyNarrow(t *testing.T) {
	h := newHome(t)
	restored := func(id Identity) sandbox.Grant {
		id, err := Restore(h.cfg, h.db.Reader, id.Rights, id.Chat)
		if err != nil {
			t.Fatal(err)
		}
		return id.Grant
	}
	beforeTheFirstKey, withoutKeys := h.of(owner, owner), h.of(owner, owner)
	withoutKeys.Grant.Credentials = sandbox.Names{}

	h.configure(strings.Replace(household, `"routes"`,
		`"credentials": {"KEY": {"value": "v", "hosts": ["a.test"]}}, "routes"`, 1))
	for name, c := range map[string]struct {
		grant sandbox.Grant
		want  bool
	}{
		"the owner":                       {h.of(owner, owner).Grant, true},
		"a job from before the first key": {restored(beforeTheFirstKey), true},
		"a job stored without a list":     {restored(withoutKeys), false},
		"a guest":                         {h.of(guest, guest).Grant, false},
		"a guest's child":                 {h.of(guest, guest).Grant.Child(h.of(owner, owner).Grant), false},
		"the owner in a group":            {h.of(owner, group).Grant, false},
	} {
		if got := c.grant.Credentials.Has("KEY"); got != c.want {
			t.Errorf("%s has the key: %v", name, got)
		}
	}
}

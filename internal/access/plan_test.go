package access

import (
	"errors"
	"testing"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

func TestAPlanServesOnlyItsSubscriber(t *testing.T) {
	h := newHome(t)
	for _, c := range []struct {
		settings          string
		user              chat.Address // The zero user is the heartbeat.
		group, background bool
		want              error
	}{
		{user: owner},
		{user: chat.Terminal},
		{user: guest, want: errNotSubscriber},
		{user: routed, want: errNotSubscriber},
		{user: owner, group: true, want: errNotSubscriber},
		{user: owner, background: true, want: errNoConsent},
		{background: true, want: errNoConsent},
		{settings: `"chatgpt": {"background": true},`, background: true},
		{settings: `"chatgpt": {"background": true},`, user: guest, background: true, want: errNotSubscriber},
		{settings: `"owners": ["telegram:1", "telegram:2"],`, user: guest, want: errNotSubscriber},
		{settings: `"chatgpt": {"subscriber": ["telegram:2"]},`, user: guest},
		{settings: `"chatgpt": {"subscriber": ["telegram:2"]},`, user: owner, want: errNotSubscriber},
	} {
		h.configure("{" + c.settings + household[1:])
		as, err := Restore(h.cfg, h.db.Reader, store.Rights{User: c.user, Group: c.group}, c.user)
		if err == nil {
			err = as.MayUsePlan(h.cfg, h.db.Reader, c.background)
		}
		if !errors.Is(err, c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

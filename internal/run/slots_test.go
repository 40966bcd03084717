package run_test

import (
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

func TestGuestsLeaveSlotsForOthers(t *testing.T) {
	config := `"channels": {"telegram": {"token": "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0", "allow_from": ` +
		`[1001, 1002, 1003]}}`
	script := func(r request) reply {
		for _, who := range []string{"ann", "bob", "own"} {
			if r.Asks("go " + who) {
				return r.Step("started", spawns("child of "+who, 40)...)
			}
		}
		return reply{Text: "done", Delay: time.Minute}
	}
	bubble(t, config, script, func(t *testing.T, h *host) {
		begun := func(ann, bob, own int) {
			t.Helper()
			got := [...]int{
				len(h.Requests("child of ann")),
				len(h.Requests("child of bob")),
				len(h.Requests("child of own")),
			}
			if want := [...]int{ann, bob, own}; got != want {
				t.Fatalf("%v children have begun, want %v", got, want)
			}
		}
		h.Say(guest, "go ann")
		pass(time.Second)
		begun(4, 0, 0)
		h.Say(chat.Address{Channel: "telegram", Chat: "1003"}, "go bob")
		pass(time.Second)
		begun(4, 3, 0)
		h.tell("go own")
		begun(4, 3, 1)
		pass(time.Minute)
		if n := len(h.Requests("child of own")); n < 4 {
			t.Errorf("only %d of the owner's children have begun, behind the guests'", n)
		}
		pass(time.Hour)
		begun(40, 40, 40)
	})
}

package e2e

import (
	"slices"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakediscord"
	"github.com/vigil/vigil/internal/testkit/fakellm"
)

func TestOnDiscordASlowTurnCanBeStoppedAndOnlyItsAnswerNotifies(t *testing.T) {
	t.Parallel()
	dc, hold := newDiscord(t), make(chan struct{})
	dc.WithholdContent()
	v := install(t, func(fakellm.Request) fakellm.Reply { return fakellm.Reply{Text: "It will rain", Hold: hold} }, dc)
	v.start()
	ask := func() fakediscord.Sent {
		dc.post(message{from: dc.owner(), chat: dc.group(), text: "think hard"})
		return dc.WaitSent(1)[0]
	}
	dc.press(sent{id: ask().ID}, "Stop")
	v.awaitIdle()
	v.await("the preview to go", func() bool { return len(dc.Sent()) == 0 })

	preview := ask()
	close(hold)
	v.await("the answer alone", func() bool { all := dc.Sent(); return len(all) == 1 && all[0].ID != preview.ID })
	if answer := dc.Sent()[0]; answer.ReplyTo == "" || !slices.Equal(dc.Notifications(), []string{"It will rain"}) {
		t.Errorf("the answer is %+v, and the phone showed %q", answer, dc.Notifications())
	}
}

package outbox_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

func pieces(shown []runstest.Shown) (texts []string) {
	for _, s := range shown {
		texts = append(texts, s.Piece)
	}
	return texts
}

func wantNoPreviewLeft(t *testing.T, h *runstest.Host) {
	t.Helper()
	if left := h.Chat.Previews(); len(left) > 0 || len(h.Chat.All("preview")) == 0 {
		t.Errorf("previews %q are left of %+v", left, h.Chat.All("preview"))
	}
}

func TestTheAnswerIsANewMessageAndThenItsPreviewGoes(t *testing.T) {
	for answer, reply := range map[string]runstest.Reply{
		"Half way.":        {Text: "Half way. HEARTBEAT_OK"},
		"could not answer": {Text: "Half way.", Err: errors.New("no luck")},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := runstest.Start(t, runstest.Options{
				Script: func(runstest.Request) runstest.Reply { return reply.After(10 * time.Second) },
			})
			h.Say(owner, "hi")
			pass(5 * time.Second)
			h.Restart()
			pass(time.Minute)
			h.Expect(owner, answer)
			sent, previews, typing := h.Chat.All("send")[0], h.Chat.All("preview"), h.Chat.All("typing")
			last := previews[len(previews)-1]
			if sent.Replace != "" || previews[0].Piece != "Half way." || last.Piece != "" || !last.At.Equal(sent.At) {
				t.Errorf("sent %+v after the previews %+v", sent, previews)
			}
			wantNoPreviewLeft(t, h)
			if len(typing) < 4 || typing[len(typing)-1].At.After(sent.At) {
				t.Errorf("typing is %+v", typing)
			}
		})
	}
}

// A turn that is resumed after a restart may begin first.
func TestATurnThatBeganBeforeTheOutboxServedIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := runstest.Start(t, runstest.Options{})
		late := outbox.New(h.Outbox.Options)
		_, unfollow := late.Follow(owner, "resumed")
		defer unfollow()
		ctx, stop := context.WithTimeout(t.Context(), 5*time.Second)
		defer stop()
		if err := late.Serve(ctx); err != nil {
			t.Fatal(err)
		}
		if got := pieces(h.Chat.All("preview")); !slices.Equal(got, []string{"⏳ Thinking…"}) {
			t.Errorf("previews are %q", got)
		}
	})
}

func TestALongTurnShowsWhatItDoesAboveAStopButton(t *testing.T) {
	for prompt, want := range map[string]string{"delegate": "⏳ subagent…", "think": "⏳ Thinking…"} {
		synctest.Test(t, func(t *testing.T) {
			h := runstest.Start(t, runstest.Options{Script: func(r runstest.Request) runstest.Reply {
				switch {
				case strings.HasPrefix(r.Prompt(), "child"):
					return runstest.Reply{Text: "private to the child", Delay: time.Minute}
				case strings.HasPrefix(r.Prompt(), "think"):
					return runstest.Reply{Delay: time.Minute}
				}
				return r.Step("done", runstest.Call("subagent", "prompt", "child"))
			}})
			h.Say(owner, prompt)
			pass(10 * time.Second)
			stop := h.Chat.All("preview")[0].Buttons[0]
			for _, user := range []chat.Address{guest, owner} {
				text, settled, err := h.Inbox.Press(t.Context(), chat.Press{
					Address: owner,
					From:    chat.User{ID: user.Chat},
					Data:    stop.Data,
				})
				if err != nil || settled != (user == owner) {
					t.Errorf("%s's press gave %q, %v", user, text, err)
				}
			}
			pass(5 * time.Minute)
			if got := pieces(h.Chat.All("preview")); !slices.Equal(got, []string{want, ""}) {
				t.Errorf("previews are %q", got)
			}
			h.Expect(owner)
		})
	}
}

func TestAPreviewIsRemovedWhateverBecameOfItsRequests(t *testing.T) {
	slow := func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(15 * time.Second):
			return nil
		}
	}
	lost := func(context.Context) error { return errors.New("connection reset") }
	for name, c := range map[string]struct {
		removal bool
		fault   func(context.Context) error
	}{"slow": {false, slow}, "answer lost": {false, lost}, "removal fails": {true, lost}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := runstest.New(t, runstest.Options{
					Script: func(runstest.Request) runstest.Reply {
						return runstest.Reply{Text: "done", Delay: 2 * time.Second}
					},
				})
				var once sync.Once
				h.Chat.FailPreview = func(ctx context.Context, piece string) (err error) {
					if c.removal == (piece == "") {
						once.Do(func() { err = c.fault(ctx) })
					}
					return err
				}
				h.Start()
				h.Say(owner, "hi")
				pass(4 * time.Second)
				h.Expect(owner, "done")
				pass(5 * time.Minute)
				wantNoPreviewLeft(t, h)
			})
		})
	}
}

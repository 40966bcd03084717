package setup

import (
	"cmp"
	"context"
	"io"

	"github.com/vigil/vigil/internal/channel/terminal"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

// ConnectChatGPT is `vigil connect chatgpt`. given has the flags.
func ConnectChatGPT(
	ctx context.Context, home config.Home, given connect.Subscription, in io.Reader, out io.Writer,
) error {
	s, err := connect.SavedSubscription(home)
	if err != nil {
		return err
	}
	s.Issuer, s.BaseURL = cmp.Or(given.Issuer, s.Issuer), cmp.Or(given.BaseURL, s.BaseURL)
	d := newDialogue(ctx, in, out)
	d.say("Your ChatGPT plan will answer you alone, and Vigil's use counts against its limits.")
	s.Background = d.confirm("May it also do work that nobody waits for, such as HEARTBEAT.md and jobs?", s.Background)
	if d.err != nil {
		return d.err
	}
	done, err := connect.SaveSubscription(ctx, home, s, d.showSignIn)
	if err == nil {
		d.say("%s", terminal.Printable(done))
	}
	return err
}

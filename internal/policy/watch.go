package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/internal/tool/shell"
)

// Watch is one look of a watch's command. It has no run that could wait for an answer, so an owner can only allow
// the command for good.
type Watch struct {
	Config  *config.Config
	Sandbox *sandbox.Sandbox
	Grant   sandbox.Grant
	Network shell.Network
	Command sandbox.Command
	// Allowed is set if an owner has allowed the command for good.
	Allowed bool
}

// Run puts the command and each of its connections to the table. If an owner has to allow it, Run says why, and
// there is no output.
func (w Watch) Run(ctx context.Context) (_ sandbox.Output, asksBecause string, _ error) {
	d := commandDeed(w.Sandbox, w.Grant, w.Command.Script)
	d.allowed = w.Allowed
	switch decide(d.facts).outcome {
	case refuse:
		return sandbox.Output{}, "", errors.New(d.reason)
	case ask, hold:
		return sandbox.Output{}, d.reason, nil
	case allow:
	}

	ctx, reading := run.WithReading(ctx)
	var refusal sync.Once
	if w.Config.Tools.OutsideContent == config.OutsideAsk && !w.Allowed && w.Network.Proxy != nil {
		if w.Grant.Network && !w.Sandbox.HoldsToProxy() { // It could read a marked file, and then go anywhere.
			if r := decide(facts{subject: direct, exposed: true}); r.outcome != allow {
				return sandbox.Output{}, "this system cannot limit its connections, and " + r.because, nil
			}
		}
		// The owner has chosen where the command goes, unless a file that a stranger has shaped now tells it.
		judge := func(_ context.Context, to proxy.Destination) error {
			host, source := address.Host(to.Address()), reading.ExposedBy()
			f := facts{subject: toHost, exposed: source != "", trusted: isTrusted(w.Config, host)}
			if decide(f).outcome == allow {
				return nil
			}
			refusal.Do(func() {
				asksBecause = fmt.Sprintf("it wants to reach %s after it has read a file with text that a stranger "+
					"could have written (%s)", spelled([]string{host}), source)
			})
			return errors.New("this host needs the owner's approval")
		}
		w.Network.Hooks = func(context.Context) proxy.Hooks { return proxy.Hooks{Allow: judge} }
		w.Network.Hold = func(context.Context) bool { return true }
	}
	out, err := w.Network.Run(ctx, w.Sandbox, w.Grant, w.Command)
	if tried := decide(facts{subject: direct, triedDirect: out.TriedDirect}); tried.outcome != allow {
		asksBecause = cmp.Or(asksBecause, "it needs direct connections, and "+tried.because)
	}
	if asksBecause != "" {
		return sandbox.Output{}, asksBecause, nil
	}
	return out, "", err
}

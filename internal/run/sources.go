package run

import (
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	maxSources     = 20
	maxSourceBytes = 300
)

// whatWasRead names what a successful call has read: a URL, a file, the hosts that a command reached, or else
// a tool with outside text.
func whatWasRead(call agent.Invocation, result agent.Result) string {
	reached, _ := result.Details[Reached].(string)
	switch t := call.Traits; {
	case reached != "":
		return reached
	case t.Acts():
		return ""
	case t.Destination != "":
		return t.Destination
	case t.Path != "":
		return t.Path
	case t.Outside:
		return call.Name
	}
	return ""
}

// sources lists what the run and its awaited children have read, one a line, to be kept with its report.
// A task of the owner's that reports to a group or a guest lists nothing, since they could recall it.
func (a *active) sources(tx *store.Tx) (string, error) {
	if reader := (chat.Address{Channel: a.Address.Channel, Chat: a.Address.Chat}); !a.As.Group && a.As.User != reader {
		if people, err := access.Load(a.Setup.Config, tx.Reader); err != nil || !people.IsOwner(reader) {
			return "", err
		}
	}
	sources, err := tx.SourcesOf(a.Run, maxSources)
	for i, source := range sources {
		sources[i] = clip.Line(a.engine.Secrets.Mask(source), maxSourceBytes)
	}
	return strings.Join(sources, "\n"), err
}

package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// The operations on a chat and its runs.
var (
	NewChat = Declare[None]("new-chat", Anyone, Writes, Said)
	// Stop takes a run's id, "all", or no id for the chat's own turns.
	Stop      = Declare[ByID]("stop", Anyone, Writes, Said)
	StopTrace = Declare[ByID]("stop-trace", Anyone, Writes, Said)
	// ShowRuns lists the runs, or shows the one with an id.
	ShowRuns = Declare[ByID]("runs", Anyone, Reads, Said)
	Steer    = Declare[TextFor]("steer", Anyone, Writes, Said)
	// ShowModel and SetModel are about the caller's chat. An owner can choose any model of the config.
	ShowModel = Declare[None]("model", Anyone, Reads, Said)
	SetModel  = Declare[ByName]("set-model", Anyone, Writes, Said)
	Compact   = Declare[Focus]("compact", Anyone, Writes, func(_ Call, run ByID) Words { return Words{Run: run.ID} })
)

// Focus is what a person wants a summary to keep. It may be empty.
type Focus struct {
	Text string `json:"text,omitempty"`
}

// TextFor is a person's text for a run or a question.
type TextFor struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

func idAndText(args string) TextFor {
	id, text := Cut(args)
	return TextFor{id, text}
}

// ByName is the request that names a model.
type ByName struct {
	Name string `json:"name"`
}

// AddRuns adds the operations on a chat and its runs.
func (s *Service) AddRuns() {
	Handle(s, NewChat, s.newChat)
	Handle(s, Stop, func(c Call, r ByID) (Message, error) { return Say(s.control(c).Stop(r.ID)) })
	Handle(s, StopTrace, func(c Call, r ByID) (Message, error) { return Say(s.control(c).StopTree(r.ID)) })
	Handle(s, ShowRuns, s.showRuns)
	Handle(s, Steer, func(c Call, r TextFor) (Message, error) { return Say(s.control(c).Steer(r.ID, r.Text)) })
	Handle(s, ShowModel, showModel)
	Handle(s, SetModel, setModel)
	Handle(s, Compact, s.compact)
	s.AddCommands(
		NewChat.Slash("new", "Start a fresh conversation", NoArgs),
		Stop.Slash("stop [ID|all]", "Stop the answer in progress, one run, or all", AnID),
		ShowRuns.Slash("runs [ID]", "Show what is running", AnID),
		Steer.Slash("steer ID text", "Tell a run something", idAndText),
		Command{"model [name]", "Show or choose this chat's model", ShowModel.Info, parseModel},
		Compact.Slash("compact [what to keep]", "Sum up the conversation so far",
			func(args string) Focus { return Focus{args} }),
	)
}

func (s *Service) control(c Call) run.Control { return s.Engine.ControlFor(c.Tx, c.Caller) }

func (s *Service) newChat(c Call, _ None) (Message, error) {
	text := "This is a fresh conversation."
	wasWaiting, err := s.control(c).RestartChat()
	if wasWaiting {
		text += " What I had asked you to approve in the last one is cancelled."
	}
	return Say(text, err)
}

func (s *Service) showRuns(c Call, r ByID) (Message, error) {
	if r.ID == "" {
		return Say(s.control(c).List())
	}
	return Say(s.control(c).Status(r.ID))
}

func (s *Service) compact(c Call, focus Focus) (ByID, error) {
	started, err := s.Engine.Start(c.Tx, run.Spec{
		Kind: store.Compact, As: c.Caller, Label: "/compact", Input: chat.Incoming{Text: focus.Text},
	})
	return ByID{started.ID}, err
}

func parseModel(args string) (Request, error) {
	if args == "" {
		return ShowModel.With(None{}), nil
	}
	return SetModel.With(ByName{args}), nil
}

func showModel(c Call, _ None) (Message, error) {
	name, err := chatModel(c)
	return Say(fmt.Sprintf("This chat uses %s. %s", name, modelChoices(c.Config)), err)
}

func setModel(c Call, r ByName) (Message, error) {
	switch {
	case !c.Caller.Owner:
		return Message{}, errors.New("only an owner can choose the model")
	case slices.Contains(c.Config.ModelNames(), r.Name):
		return Say("From the next turn, this chat uses "+r.Name+".", c.Tx.SetChatModel(c.Caller.Chat, r.Name))
	case r.Name == access.Self:
		return Say("From the next turn, this chat uses "+c.Caller.Agent.Model+".", c.Tx.SetChatModel(c.Caller.Chat, ""))
	}
	return Message{}, fmt.Errorf("there is no model %q. %s", r.Name, modelChoices(c.Config))
}

func modelChoices(cfg *config.Config) string {
	return fmt.Sprintf("Choose with /model and one of: %s, or %s.", strings.Join(cfg.ModelNames(), ", "), access.Self)
}

// chatModel names the model of the caller's chat.
func chatModel(c Call) (string, error) {
	state, err := c.Tx.Chat(c.Caller.Chat)
	if slices.Contains(c.Config.ModelNames(), state.Model) {
		return state.Model, err
	}
	return c.Caller.Agent.Model, err
}

package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/store"
)

// Commands control a chat and its runs.
func (e *Engine) Commands() command.Table {
	return command.Table{
		command.New("new", "", "Start a fresh conversation", func(c command.Call) (command.Answer, error) {
			text := "This is a fresh conversation."
			open, listErr := c.Tx.OpenTurns(c.Caller.Chat)
			if slices.ContainsFunc(open, func(turn store.Run) bool { return turn.Status == store.Waiting }) {
				text += " What I had asked you to approve in the last one is cancelled."
			}
			_, err := e.controllerFor(c).stopTurns()
			return command.Answer{Text: text}, errors.Join(listErr, err, c.Tx.RestartChat(c.Caller.Chat))
		}),
		command.New("stop", "[ID|all]", "Stop the answer in progress, one run, or all", func(c command.Call) (command.Answer, error) {
			return answer(e.controllerFor(c).stopAndClear(c.Args))
		}),
		command.New("stoptrace", "ID", "Stop every run of a trace", func(c command.Call) (command.Answer, error) {
			return answer(e.controllerFor(c).stopTree(c.Args))
		}).Hidden(),
		command.New("runs", "[ID]", "Show what is running", func(c command.Call) (command.Answer, error) {
			if c.Args == "" {
				return answer(e.controllerFor(c).list())
			}
			return answer(e.controllerFor(c).status(c.Args))
		}).ReadOnly(),
		command.New("steer", "ID text", "Tell a run something", func(c command.Call) (command.Answer, error) {
			return answer(e.controllerFor(c).steer(command.Cut(c.Args)))
		}),
		command.New("model", "[name]", "Show or choose this chat's model", chooseModel),
		command.New("compact", "", "Sum up the conversation so far", func(c command.Call) (command.Answer, error) {
			run, err := e.Start(c.Tx, Spec{Kind: store.Compact, As: c.Caller, Label: "/compact"})
			return command.Answer{Run: run.ID}, err
		}),
	}
}

func answer(text string, err error) (command.Answer, error) { return command.Answer{Text: text}, err }

func chooseModel(c command.Call) (command.Answer, error) {
	var names []string
	for _, model := range c.Config.Models {
		names = append(names, model.Name)
	}
	choices := fmt.Sprintf("Choose with /model and one of: %s, or %s.", strings.Join(names, ", "), access.Self)
	switch {
	case c.Args == "":
		name, err := ChatModel(c)
		return command.Answer{Text: fmt.Sprintf("This chat uses %s. %s", name, choices)}, err
	case !c.Caller.Owner:
		return command.Answer{}, errors.New("only an owner can choose the model")
	case slices.Contains(names, c.Args):
		return answer("From the next turn, this chat uses "+c.Args+".", c.Tx.SetChatModel(c.Caller.Chat, c.Args))
	case c.Args == access.Self:
		return answer("From the next turn, this chat uses "+c.Caller.Agent.Model+".", c.Tx.SetChatModel(c.Caller.Chat, ""))
	}
	return command.Answer{}, fmt.Errorf("there is no model %q. %s", c.Args, choices)
}

// ChatModel names the model of the caller's chat.
func ChatModel(c command.Call) (string, error) {
	state, err := c.Tx.Chat(c.Caller.Chat)
	for _, model := range c.Config.Models {
		if model.Name == state.Model {
			return model.Name, err
		}
	}
	return c.Caller.Agent.Model, err
}

package inbox

import (
	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// SlashCommands answers the messages that need no model.
type SlashCommands interface {
	IsCommand(text string) bool
	// HasCommand reports whether a name is a command's, on the menu or not.
	HasCommand(name string) bool
	// OnlyReads reports whether text is a command that can run on a store.View, outside any write.
	OnlyReads(text string) bool
	// RunCommand checks the caller's rights. An error leaves no effect in tx, and is shown to the caller.
	RunCommand(tx *store.Tx, caller access.Identity, text string) (Answer, error)
	Menu() []chat.Command
}

// Answer is what a command says. It is plain text, never markup.
type Answer struct {
	Text string
	// Columns marks text that needs a fixed-width font.
	Columns bool
	// Run is the id of the run that will answer in the command's place, if one will.
	Run string
}

func (a Answer) markdown() string {
	if a.Columns {
		return markup.Code(a.Text)
	}
	return markup.Escape(a.Text)
}

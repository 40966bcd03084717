package agent

import "encoding/json"

// Traits are what one call does. Hosts read them in place of a tool's name.
type Traits struct {
	// Writes is set if the call may change files.
	Writes bool
	// Path is the one file that the call reads or writes, if it works on one.
	Path string
	// Replaces is set if the call puts Content in place of all that is at Path.
	Replaces bool
	Content  string
	// Outside is set if the result may hold text that a stranger wrote.
	Outside bool
	// Outward is set if the call acts on the world beyond the machine.
	Outward bool
	// Undoable is set if the tool itself records how to put back what it does there.
	Undoable bool
	// Destination is where the call sends its arguments, such as a URL, if that is known. A read can have one too.
	Destination string
	// Lasting is set if the call leaves something that acts on later runs, such as a job or a remembered fact.
	Lasting bool
	// Keeps are the words that a lasting call leaves for a model to follow, if it leaves nothing else.
	Keeps string
	// Drops are the words of what a lasting call takes away from a file.
	Drops string
	// Reminds is set if all that a lasting call leaves is one message for a person.
	Reminds bool
	// Delivers is set if the call sends the user a message, and Says is its text.
	Delivers bool
	Says     string
	// Spawns is set if the call starts work that goes on after it and reports by itself.
	Spawns bool
	// Blocks is set if the later calls of a step have to wait for this one, even though it does not act.
	// Other calls that do not act run side by side.
	Blocks bool
}

// Acts reports whether the call changes anything, and so keeps its place in the order of a step's calls.
func (t Traits) Acts() bool { return t.Writes || t.Outward || t.Lasting || t.Delivers }

// Always is the Tool.Traits of a tool whose calls are all alike.
func Always(traits Traits) func(json.RawMessage) Traits {
	return func(json.RawMessage) Traits { return traits }
}

// TraitsFrom is the Tool.Traits of a tool whose calls differ by their arguments.
// An argument that does not decode is left at zero, since the tool will refuse the call anyway.
func TraitsFrom[Args any](traits func(Args) Traits) func(json.RawMessage) Traits {
	return func(raw json.RawMessage) Traits {
		var args Args
		_ = json.Unmarshal(raw, &args)
		return traits(args)
	}
}

// TraitsOf returns what a call with these arguments would do.
func (t Tool) TraitsOf(args json.RawMessage) Traits {
	if t.Traits == nil {
		return Traits{}
	}
	return t.Traits(args)
}

// Preview is what a call is about to do, for a tool that has to work that out first. It holds facts and no decision.
type Preview struct {
	Act Act
	// Text is exactly what would be run, sent or changed.
	Text string
	// Note is what else a person who judges the call should know.
	Note string
	// Recipients are all those of a mail. MayRepeat is set if it may have been sent before, in other words.
	Recipients []string
	MayRepeat  bool
	// Background is set if a command goes on after its call.
	Background bool
}

// Act is the sort of thing that a previewed call does. With the zero Act, its Traits say all.
type Act int

// The acts.
const (
	// DoesNothing is a call that has turned out to change nothing, whatever its Traits say.
	DoesNothing Act = iota + 1
	RunsCommand
	SendsMail
	ChangesSetting
	// TellsGuests changes an event that other people are invited to.
	TellsGuests
	// Confirms answers a page's question with OK.
	Confirms
	// UsesListedTool calls a tool that the config lists as one to ask about.
	UsesListedTool
)

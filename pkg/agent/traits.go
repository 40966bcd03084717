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
	// Asks is set if the tool itself asks an owner before the call acts, whatever the run has read.
	Asks bool
	// Lasting is set if the call leaves something that acts on later runs, such as a job or a remembered fact.
	Lasting bool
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

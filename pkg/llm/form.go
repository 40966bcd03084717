package llm

// Form is one use of a tool, simple enough for a small model: one purpose, and only required fields.
// Only a guided model sees forms. Forms of one tool that share a Name are alternatives, and the first speaks for all.
type Form struct {
	Name string
	// Purpose says in a few words when to choose it.
	Purpose string
	// Example is a short request that calls for the form. It helps a small model more than Purpose does,
	// but lengthens every prompt, so few forms have one.
	Example string
	// Fields are the arguments that the model fills in, in order. Fixed are added to them.
	Fields []Field
	Fixed  map[string]string
	Effect Effect
	// Cues are words of a request that settle it for this form, where a model would rather read something at once.
	Cues []string
	// Needs names a form that is called first, because the fields are copied from its result.
	Needs string
	// ReadOn, if set, is the argument that gets the next part of a long result. Its Listed finds the number to give.
	ReadOn Field
	// Recurs marks the alternative for a request that is to be repeated, such as "on weekdays".
	Recurs bool
	// Rare keeps it off the first list of actions, which has to stay short.
	Rare bool
}

// Field is an argument of a tool, as a Form asks for it. Its type is the one in the tool's schema.
type Field struct {
	Name string
	// Label, if set, is what the model calls the field. One with a Label and no Name only prepares the model
	// for the next field, and is not passed to the tool.
	Label string
	Hint  string
	// Pattern, if set, is an anchored regular expression for the value.
	Pattern string
	// Listed, if set, is a regular expression whose group finds the field's values in earlier results.
	Listed string
	// File marks the path of a file that should exist, and NewFile that of one which is to be made.
	File, NewFile bool
	// Quoted marks text that is copied from the file, to be replaced.
	Quoted bool
	// Task marks one of the request's tasks, which is best passed on as it was written.
	Task bool
	// Dated marks a value that depends on today's date.
	Dated bool
}

// Effect is what a successful call of a Form does.
type Effect string

// The effects. The zero value is none of them.
const (
	Reads     Effect = "read"
	Saves     Effect = "saved"
	Schedules Effect = "scheduled"
	// Delegates hands the work to a run that reports by itself.
	Delegates Effect = "delegated"
)

package sandbox

// Names is a set of tool or agent names.
type Names struct{}

package api

// What the tests need of the inside. They are outside, since the test kit imports this package.
const (
	TasksFile = tasksFile
	FactsFile = factsFile
	MaxFile   = maxFile
	MaxNodes  = maxNodes
)

var VersionOf = versionOf

package api

import (
	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/schedule/file"
)

// What the tests need of the inside. They are outside, since the test kit imports this package.
const (
	TasksFile = file.Name
	FactsFile = folder.Facts
	MaxFile   = maxFile
	MaxNodes  = maxNodes
)

var VersionOf = versionOf

// Package docs holds the manual, which is built into Vigil for its model to read, and the tests that keep it true.
package docs

import "embed"

// Pages are the manual's Markdown files.
//
//go:embed *.md
var Pages embed.FS

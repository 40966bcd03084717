// Package tool holds what the built-in tools share. Each family of tools has a sub-package.
package tool

// MaxOutput is the most text, in bytes, that one call returns. A tool that cuts its output says how to read on.
const MaxOutput = 16 << 10

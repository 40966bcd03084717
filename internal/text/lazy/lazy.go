// Package lazy puts off work that most processes never need.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern at its first use. One with counts or Unicode classes can take 100 KiB.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

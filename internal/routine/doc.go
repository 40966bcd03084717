// Package routine holds what goroutines need everywhere: to survive a panic, to sleep, and to be woken.
package routine

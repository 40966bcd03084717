// Package routine holds what goroutines need everywhere: to survive a panic, sleep, be woken and serve a connection.
package routine

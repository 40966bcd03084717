// Package when is the one grammar of times: it reads an order's schedule and options, and says when it falls due.
//
// It reads no file and no clock, and keeps no state. Zone names are looked up with time.LoadLocation,
// so a program that must work without the system's zones imports time/tzdata.
package when

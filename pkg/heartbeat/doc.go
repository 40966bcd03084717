// Package heartbeat turns HEARTBEAT.md into batches of tasks, and says when a schedule falls due.
//
// It is pure: it reads no file and no clock, and keeps no state. Zone names are looked up with
// time.LoadLocation, so a program that must work without the system's zones imports time/tzdata.
package heartbeat

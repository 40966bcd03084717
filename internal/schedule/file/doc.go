// Package file reads the orders in the text of HEARTBEAT.md, and edits that text. It touches no disk.
package file

package file

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/vigil/vigil/internal/schedule/when"
)

// Name is the file's, in a workspace.
const Name = "HEARTBEAT.md"

// File is HEARTBEAT.md as it was understood.
type File struct {
	// Batches are sorted by the lines of their first orders.
	Batches []Batch
	// Problems are sorted by line. An order with a problem is in no batch; the others are unaffected.
	Problems []Problem
	// Blocks are the file from top to bottom, without comments, ticked items and the like.
	Blocks []Block
}

// BlockKind is what a Block was taken for.
type BlockKind int

// The kinds of block.
const (
	NoteBlock BlockKind = iota
	HeadingBlock
	OrderBlock
	// UnclearBlock is an order that does not run only because its schedule is not understood.
	UnclearBlock
	// BrokenBlock is an order with any other problem.
	BrokenBlock
)

// Block is a heading, a top-level list item, a paragraph, a quote or a fence.
type Block struct {
	Kind BlockKind
	// Line is where it starts, and Last where an order or note ends. Text is as it was written, without its options.
	Line, Last int
	Text       string
	// Level is a heading's, from 1 to 6.
	Level int
	// Written are the options in force that stand in parentheses. Options adds a schedule in plain words.
	// Blocks share them, so they must not be changed.
	Written, Options *when.Options
	// Timed is set if the block gives a schedule itself, rather than inheriting one.
	Timed bool
	// Fixed marks a note that must stay one: as an order it would run without the agent, chat or watch that it names.
	Fixed bool
	// Loose numbers the lines that Markdown joins to an item, though they are not indented.
	Loose []int
}

// Problem is something in the file that could not be used.
type Problem struct {
	// Line counts from 1.
	Line int
	// Text names the cause and the fix.
	Text string
}

// Batch is the orders that have the same options, and so run together.
type Batch struct {
	// Key depends only on what the options mean, so it outlasts any rewording. Without options it is "default".
	Key string
	when.Options
	Orders []Order
}

// Order is one list item, with its nested lines and without its options.
type Order struct {
	Text string
	// Heading is the nearest heading above the order, without its options.
	Heading string
	Line    int
}

// Digest stands for a text in the store, so its form cannot change without a migration.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

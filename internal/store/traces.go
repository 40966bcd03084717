package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// LatestRoots returns the runs that began a tree, newest first.
func (r *Reader) LatestRoots(limit int) ([]Run, error) {
	return all[Run](r, selectRuns+`NOT INDEXED WHERE parent = '' ORDER BY seq DESC LIMIT ?`, limit)
}

// LatestInChat returns a chat's runs, newest first.
func (r *Reader) LatestInChat(in chat.Address, limit int) ([]Run, error) {
	return all[Run](r, selectRuns+`WHERE address = ? ORDER BY seq DESC LIMIT ?`, in, limit)
}

// TreeHead returns the first runs of Tree.
func (r *Reader) TreeHead(root string, limit int) ([]Run, error) {
	return all[Run](r, selectRuns+`WHERE seq IN (SELECT seq FROM runs WHERE root = ? ORDER BY seq LIMIT ?)
		ORDER BY seq`, root, limit)
}

// TreeSums adds up the runs of a tree.
type TreeSums struct {
	Runs, Open, Running, Waiting, Failed, Stopped int
	// FailedCalls counts the calls of tools that failed or were refused.
	FailedCalls int
	LastEnded   time.Time
	Usage       llm.Usage
	Cost        float64
}

func (s *TreeSums) fields() []any {
	return []any{&s.Runs, &s.Open, &s.Running, &s.Waiting, &s.Failed, &s.Stopped, &s.FailedCalls, &s.LastEnded,
		&s.Usage.Input, &s.Usage.CacheRead, &s.Usage.CacheWrite, &s.Usage.Output, &s.Cost}
}

// Outcome is the status of a whole tree. It is done only if every run and every call is.
func (s *TreeSums) Outcome() Status {
	switch {
	case s.Waiting > 0:
		return Waiting
	case s.Running > 0:
		return Running
	case s.Open > 0:
		return Queued
	case s.Failed > 0:
		return Failed
	case s.Stopped > 0:
		return Stopped
	case s.FailedCalls > 0:
		return Failed
	}
	return Done
}

// HeldCall is the key of a result's details that is set if its change went to an owner for approval.
const HeldCall = "held"

// The conditions for a run and a step that have failed. The second begins with that of the index failed_steps.
const (
	failedRun  = `(status = 'failed' OR cause = 'command')`
	failedStep = `instr(message, '"is_error":true') AND message ->> 'is_error'
		AND details ->> '$.tool.` + HeldCall + `' IS NULL`
)

// FailedInTree returns the first runs of a tree to have failed, background commands among them.
func (r *Reader) FailedInTree(root string, limit int) ([]Run, error) {
	return all[Run](r, selectRuns+`WHERE root = ? AND `+failedRun+` ORDER BY ended, seq DESC LIMIT ?`, root, limit)
}

// FailedCall is a call of a tool that failed or was refused.
type FailedCall struct {
	Tool, Result string
	// IsCommand is set if the result is a command's output.
	IsCommand bool
}

func (c *FailedCall) fields() []any { return []any{&c.Tool, &c.Result, &c.IsCommand} }

// FirstFailedCall returns the first in a tree, or a zero one.
func (r *Reader) FirstFailedCall(root string) (FailedCall, error) {
	return oneOrZero[FailedCall](r, `SELECT coalesce((SELECT call.value ->> 'name'
			FROM steps AS reply, json_each(reply.message, '$.calls') AS call
			WHERE reply.run = result.run AND reply.id < result.id AND call.value ->> 'id' = result.message ->> 'call_id'
			ORDER BY reply.id DESC LIMIT 1), ''),
		coalesce(message ->> 'text', ''), details ->> '$.tool.exit_code' IS NOT NULL
		FROM steps AS result WHERE id = (SELECT min(id) FROM steps INDEXED BY failed_steps
			WHERE run IN (SELECT id FROM runs WHERE root = ?) AND `+failedStep+`)`, root)
}

const selectSums = `SELECT count(*), sum(ended = 0), sum(status = 'running'), sum(status = 'waiting'),
	sum(` + failedRun + `), sum(status = 'stopped'),
	sum((SELECT count(*) FROM steps INDEXED BY failed_steps WHERE run = runs.id AND ` + failedStep + `)), max(ended),
	sum(input), sum(cache_read), sum(cache_write), sum(output), sum(cost) FROM runs `

// TreeSums adds up a root and its descendants.
func (r *Reader) TreeSums(root string) (TreeSums, error) {
	return one[TreeSums](r, selectSums+`WHERE root = ? GROUP BY root`, root)
}

// BranchSums adds up any run and its descendants.
func (r *Reader) BranchSums(run Run) (TreeSums, error) {
	return one[TreeSums](r, `WITH RECURSIVE tree AS MATERIALIZED (SELECT id, parent FROM runs WHERE root = ?),
		branch (id) AS (SELECT ? UNION ALL SELECT tree.id FROM tree JOIN branch ON tree.parent = branch.id) `+
		selectSums+`WHERE id IN branch GROUP BY root`, run.Root, run.ID)
}

// Outline is a Step without images, reasoning and its children's events, and with only the start of its text.
// Outside a chat, Details.Said of an input is the request in its brief.
type Outline struct {
	At      time.Time
	Message llm.Message
	Details StepDetails
	// CommandEnd is the end of the text, if that is a failed command's output.
	CommandEnd string
}

func (o *Outline) fields() []any {
	return []any{&o.At, asJSON{&o.Message}, asJSON{&o.Details}, &o.Message.Text, &o.Details.Said, &o.CommandEnd}
}

// Outlines returns a run's first steps, with up to so many characters of each text.
func (r *Reader) Outlines(run string, limit, characters int) ([]Outline, error) {
	return all[Outline](r, `SELECT at, json_remove(message, '$.text', '$.images', '$.reasoning', '$.opaque', '$.brief'),
		json_remove(details, '$.tool.subagent_events'), coalesce(substr(message ->> 'text', 1, ?3), ''),
		substr(coalesce(said, message ->> '$.brief.request', ''), 1, ?3),
		iif(details ->> '$.tool.exit_code' IS NOT NULL AND message ->> 'is_error',
			coalesce(substr(message ->> 'text', -?3), ''), '')
		FROM steps WHERE run = ?1 ORDER BY id LIMIT ?2`, run, limit, characters)
}

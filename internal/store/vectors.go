package store

import (
	"errors"
	"math"
)

const vectorsPerRead = 256

// Vectors holds the embeddings of a step or of a line of notes. Key is the step's id or the line's hash.
type Vectors struct {
	Key  int64
	Data []byte
}

func (v *Vectors) fields() []any { return []any{&v.Key, &v.Data} }

// VectorModel names what made the stored vectors, or is empty.
func (r *Reader) VectorModel() (string, error) { return vectorModel.Get(r) }

// UseVectorModel removes all vectors unless that model made them.
func (tx *Tx) UseVectorModel(model string) error {
	if old, err := tx.VectorModel(); err != nil || old == model {
		return err
	}
	return errors.Join(
		tx.exec(`DELETE FROM said_vectors`),
		tx.exec(`DELETE FROM line_vectors`),
		vectorModel.Set(tx, model),
	)
}

// WithoutVectors returns steps that have no vectors yet: new ones first, and then the history from its end backwards.
// Their vectors have to be added in that order, so that the steps with vectors are always one unbroken stretch.
func (r *Reader) WithoutVectors(limit int) ([]Utterance, error) {
	newer, err := all[Utterance](r, selectUtterances+`WHERE id IN (
		SELECT rowid FROM said WHERE rowid > coalesce((SELECT max(step) FROM said_vectors), ?1) ORDER BY rowid LIMIT ?2)
		ORDER BY id`, int64(math.MaxInt64), limit)
	if err != nil || len(newer) > 0 {
		return newer, err
	}
	return all[Utterance](r, selectUtterances+`WHERE id IN (
		SELECT rowid FROM said WHERE rowid < coalesce((SELECT min(step) FROM said_vectors), ?1)
		ORDER BY rowid DESC LIMIT ?2) ORDER BY id DESC`, int64(math.MaxInt64), limit)
}

// AddStepVectors stores the embeddings of a step, unless that has been removed meanwhile.
func (tx *Tx) AddStepVectors(v Vectors) error {
	return tx.exec(`INSERT OR REPLACE INTO said_vectors SELECT id, chat, ? FROM steps WHERE id = ?`, v.Data, v.Key)
}

// StepVectors returns what AddStepVectors was given, or nil.
func (r *Reader) StepVectors(id int64) ([]byte, error) {
	return oneOrZero[[]byte](r, `SELECT vectors FROM said_vectors WHERE step = ?`, id)
}

// AddLineVectors stores the embeddings of a line of notes.
func (tx *Tx) AddLineVectors(v Vectors) error {
	return tx.exec(`INSERT OR REPLACE INTO line_vectors VALUES (?, ?)`, v.Key, v.Data)
}

// LinesWithVectors returns the hashes that AddLineVectors was given.
func (r *Reader) LinesWithVectors() ([]int64, error) {
	return all[int64](r, `SELECT hash FROM line_vectors`)
}

// RemoveLineVectors forgets the embeddings of lines that no note holds any more.
func (tx *Tx) RemoveLineVectors(hashes []int64) error {
	return tx.exec(`DELETE FROM line_vectors WHERE hash IN (SELECT value FROM json_each(?))`, asJSON{hashes})
}

// EachLineVectors visits the vectors of all lines.
func (r *Reader) EachLineVectors(visit func(Vectors)) error {
	return eachVectors(math.MaxInt64, math.MaxInt, visit, func(upTo int64) ([]Vectors, error) {
		return all[Vectors](r, `SELECT hash, vectors FROM line_vectors WHERE hash <= ? ORDER BY hash DESC LIMIT ?`,
			upTo, vectorsPerRead)
	})
}

// EachVectors visits the vectors of the latest steps, about limit of them.
func (p Past) EachVectors(limit int, visit func(Vectors)) error {
	others := func(v Vectors) {
		if !p.isOwn(v.Key) {
			visit(v)
		}
	}
	return eachVectors(p.last, limit, others, func(upTo int64) ([]Vectors, error) {
		return all[Vectors](p.db, `SELECT step, vectors FROM said_vectors
			WHERE step BETWEEN ?1 AND ?2
			AND (chat IN (SELECT value FROM json_each(?3)) OR `+searchedAs+` IN (SELECT value FROM json_each(?3)))
			ORDER BY step DESC LIMIT ?4`, p.first, upTo, asJSON{p.chats}, vectorsPerRead)
	})
}

// eachVectors reads a page at a time, so that a long history is never in memory at once.
func eachVectors(upTo int64, limit int, visit func(Vectors), read func(upTo int64) ([]Vectors, error)) error {
	for ; limit > 0; limit -= vectorsPerRead {
		page, err := read(upTo)
		for _, v := range page {
			visit(v)
			upTo = v.Key - 1
		}
		if err != nil || len(page) < vectorsPerRead {
			return err
		}
	}
	return nil
}

package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// ErrNotFound is returned by a query for one row that finds none.
var ErrNotFound = errors.New("not found")

// Reader runs queries, on a Store or within a Tx.
type Reader struct {
	store *Store
	conn  interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	statements sync.Map
}

// prepare compiles a query once. SQLite compiles it again at each use if a parameter is its LIMIT, or is
// compared with a column that a partial index tests. Frequent queries prevent that with a unary plus.
func (r *Reader) prepare(query string) (*sql.Stmt, error) {
	// SQLite may have rolled back already, so a further statement would commit by itself.
	if r.store.alive.Err() != nil {
		return nil, context.Cause(r.store.alive)
	}
	if known, ok := r.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := r.conn.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, r.store.checked(err)
	}
	known, raced := r.statements.LoadOrStore(query, statement)
	if raced {
		statement.Close()
	}
	return known.(*sql.Stmt), nil
}

func (r *Reader) closeStatements() {
	for _, statement := range r.statements.Range {
		statement.(*sql.Stmt).Close()
	}
}

// row is a struct that lists pointers to its fields, in the order of a query's columns.
type row interface{ fields() []any }

// all returns a query's rows. T is a row, or the type of a single column.
func all[T any](r *Reader, query string, args ...any) (found []T, _ error) {
	err := r.scan(query, args, func() any {
		found = append(found, *new(T))
		return &found[len(found)-1]
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// scan reads each row of a query into what next points to.
func (r *Reader) scan(query string, args []any, next func() any) error {
	statement, err := r.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(columns(args)...)
	if err != nil {
		return r.store.checked(err)
	}
	defer rows.Close()
	for rows.Next() {
		targets := []any{next()}
		if row, ok := targets[0].(row); ok {
			targets = row.fields()
		}
		if err := rows.Scan(columns(targets)...); err != nil {
			return err
		}
	}
	return r.store.checked(rows.Err())
}

// one returns a query's first row, or ErrNotFound.
func one[T any](r *Reader, query string, args ...any) (value T, err error) {
	found, err := all[T](r, query, args...)
	if err != nil {
		return value, err
	}
	if len(found) == 0 {
		return value, ErrNotFound
	}
	return found[0], nil
}

// oneOrZero is one, with the zero value for a missing row.
func oneOrZero[T any](r *Reader, query string, args ...any) (T, error) {
	value, err := one[T](r, query, args...)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return value, err
}

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.changed(query, args...)
	return err
}

// changed runs a statement and reports whether it touched a row.
func (tx *Tx) changed(query string, args ...any) (bool, error) {
	if tx.Reader == tx.store.Reader {
		return false, errors.New("internal error: a change was made outside a write")
	}
	statement, err := tx.prepare(query)
	if err != nil {
		return false, err
	}
	result, err := statement.Exec(columns(args)...)
	if err != nil {
		return false, tx.store.checked(err)
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// columns gives times and addresses their stored form, as arguments and as scan targets.
func columns(values []any) []any {
	for i, value := range values {
		switch v := value.(type) {
		case time.Time:
			values[i] = int64(0)
			if !v.IsZero() {
				values[i] = v.UnixMilli()
			}
		case *time.Time:
			values[i] = (*millis)(v)
		case chat.Address:
			values[i] = v.String()
		case *chat.Address:
			values[i] = (*address)(v)
		}
	}
	return values
}

type millis time.Time

func (m *millis) Scan(stored any) error {
	if n, _ := stored.(int64); n != 0 {
		*m = millis(time.UnixMilli(n))
	}
	return nil
}

type address chat.Address

func (a *address) Scan(stored any) error {
	text, _ := stored.(string)
	return (*chat.Address)(a).UnmarshalText([]byte(text))
}

// optionalAddress is an address whose zero value is stored as the empty string.
type optionalAddress chat.Address

func (a optionalAddress) Value() (driver.Value, error) {
	if a == (optionalAddress{}) {
		return "", nil
	}
	return chat.Address(a).String(), nil
}

func (a *optionalAddress) Scan(stored any) error {
	if stored == "" {
		return nil
	}
	return (*address)(a).Scan(stored)
}

// asJSON stores a value, or scans into a pointer, as JSON text.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	data, err := json.Marshal(j.value)
	return string(data), err
}

func (j asJSON) Scan(stored any) error {
	text, _ := stored.(string)
	return json.Unmarshal([]byte(text), j.value)
}

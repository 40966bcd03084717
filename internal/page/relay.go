package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/vigil/vigil/internal/api/control"
)

// maxBody is above the largest file that the page edits, and below what the control socket takes.
const maxBody = 1 << 20

// Command runs a command as the owner.
type Command func(ctx context.Context, name, args string) (control.Response, error)

// arguments makes a command's arguments from a request.
type arguments func(*http.Request) (string, error)

// words joins its parts with spaces. A part in braces stands for the route's wildcard of that name.
func words(parts ...string) arguments {
	return func(r *http.Request) (string, error) {
		filled := make([]string, len(parts))
		for i, part := range parts {
			if name, ok := strings.CutPrefix(part, "{"); ok {
				part = r.PathValue(strings.TrimSuffix(name, "}"))
			}
			filled[i] = part
		}
		return strings.Join(filled, " "), nil
	}
}

// query hands over the URL's query, still encoded.
func query(r *http.Request) (string, error) { return r.URL.RawQuery, nil }

// body hands over the request's JSON.
func body(r *http.Request) (string, error) {
	text, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxBody:
		return "", fmt.Errorf("that is more than %d KiB; shorten it", maxBody>>10)
	case !json.Valid(text):
		return "", errors.New("the request's body must be JSON")
	}
	return string(text), nil
}

// relay turns requests into commands.
type relay struct {
	command Command
	// turn keeps open pages to one command at a time, so that they cannot crowd out the daemon's own writes.
	turn chan struct{}
}

func newRelay(command Command) relay { return relay{command: command, turn: make(chan struct{}, 1)} }

// data answers with a command's data.
func (a relay) data(name string, args arguments) http.HandlerFunc {
	return a.handler(name, args, func(answer control.Response) ([]byte, error) { return answer.Data, nil })
}

// answer answers with what a command says and its data, as {"text": …, "data": …}.
func (a relay) answer(name string, args arguments) http.HandlerFunc {
	return a.handler(name, args, func(answer control.Response) ([]byte, error) { return json.Marshal(answer) })
}

func (a relay) handler(name string, args arguments, encode func(control.Response) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text, err := args(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		var data []byte
		answer, err := a.run(r.Context(), name, text)
		if err == nil {
			data, err = encode(answer)
		}
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		case len(data) == 0:
			w.WriteHeader(http.StatusNoContent)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(data)
		}
	}
}

func (a relay) run(ctx context.Context, name, args string) (control.Response, error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
		return a.command(ctx, name, args)
	case <-ctx.Done():
		return control.Response{}, context.Cause(ctx)
	}
}

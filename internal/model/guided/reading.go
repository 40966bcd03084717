package guided

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// maxAtOnce is the most files or mails that one step reads. The receipt counts the rest as undone.
	maxAtOnce = 20
	// maxPages is the most times that a turn reads on.
	maxPages = 12
	// noteLength bounds the note on one piece of a result.
	noteLength = 400
)

func newCall(a action, args json.RawMessage) llm.Call {
	return llm.Call{ID: rand.Text()[:9], Name: a.tool.Name, Args: args}
}

// readAll returns the calls of a step that reads things which are known already: the files and folders that the
// request names, or entries of a listing. They are made together, and cost at most one question.
func (s *step) readAll(ctx context.Context, a action) (calls []llm.Call, known bool, err error) {
	if a.effect() != llm.Reads || len(a.forms[0].Fields) != 1 {
		return nil, false, nil
	}
	field := a.forms[0].Fields[0]
	var values []string
	switch {
	case field.File && s.Doing.File != "":
		values = []string{s.Doing.File}
	case field.File && len(s.named)+len(s.folders) > 0:
		values = slices.Concat(s.named, s.filesUnder(s.folders))
	case field.File:
		values, err = s.pick(ctx, a, s.filesUnder(s.listedFolders()))
	case field.Listed != "":
		values, err = s.pick(ctx, a, s.listed(field.Listed))
	}
	if err != nil || len(values) == 0 {
		return nil, false, err
	}
	for i, value := range values {
		args := map[string]string{field.Name: value}
		maps.Copy(args, a.forms[0].Fixed)
		if call := newCall(a, encode(args)); !s.repeats(call) && !slices.Contains(values[:i], value) {
			calls = append(calls, call)
		}
	}
	if len(calls) > maxAtOnce {
		s.Undone = append(s.Undone, job{Action: a.name, File: fmt.Sprint("×", len(calls)-maxAtOnce)})
		calls = calls[:maxAtOnce]
	}
	// With nothing new to read here, a result may still name another file.
	return calls, len(calls) > 0 || !field.File, nil
}

// listed returns what a pattern's group matches in this turn's results.
func (s *step) listed(pattern string) (values []string) {
	entry := regexp.MustCompile(pattern)
	for _, r := range s.succeeded() {
		for _, match := range entry.FindAllStringSubmatch(r.result.Text, -1) {
			if !slices.Contains(values, match[1]) {
				values = append(values, match[1])
			}
		}
	}
	return values
}

// pick asks which entries of a listing the request needs.
func (s *step) pick(ctx context.Context, a action, entries []string) ([]string, error) {
	if len(entries) < 2 {
		return entries, nil
	}
	const all = "all"
	question := "For " + a.name + `, which of those listed does the request need? Give {"which": ["all"] or [...]}`
	schema := object(property{"which", listOf(oneOf(append([]string{all}, entries...)), maxAtOnce)})
	written, err := s.ask(ctx, question, schema, nil)
	if err != nil {
		return nil, err
	}
	var given struct{ Which []string }
	if json.Unmarshal([]byte(written), &given) != nil || slices.Contains(given.Which, all) {
		return entries, nil
	}
	return given.Which, nil
}

// next returns the arguments that read on from a result, or nil if it was whole.
func (r record) next() json.RawMessage {
	if len(r.forms) == 0 || r.forms[0].ReadOn.Name == "" || r.result.IsError {
		return nil
	}
	on := r.forms[0].ReadOn
	matches := regexp.MustCompile(on.Listed).FindAllStringSubmatch(r.result.Text, -1)
	var args map[string]any
	if len(matches) == 0 || json.Unmarshal(r.call.Args, &args) != nil {
		return nil
	}
	position, err := strconv.Atoi(matches[len(matches)-1][1])
	if err != nil {
		return nil
	}
	args[on.Name] = position
	return encode(args)
}

// unfinished returns the reads that stopped before the end, and were not taken further.
func (s *step) unfinished() []record {
	return slices.DeleteFunc(slices.Clone(s.done), func(r record) bool {
		next := r.next()
		_, args := recognise(s.actions, llm.Call{Name: r.call.Name, Args: next})
		isNext := func(later record) bool { return later.name == r.name && later.args == args }
		return next == nil || slices.ContainsFunc(s.done, isNext)
	})
}

// readOn returns the call for the next page of what was read in part. Later steps and silence need all of it.
// If only an answer is left to give, the model says whether it has enough.
func (s *step) readOn(ctx context.Context) ([]llm.Call, error) {
	unfinished, pages := s.unfinished(), 0
	for _, r := range s.done {
		if r.next() != nil {
			pages++
		}
	}
	if len(unfinished) == 0 || pages > maxPages || len(s.Undone) > 0 || s.steered {
		return nil, nil
	}
	if len(s.Todo) == 0 && s.Silence == "" {
		const question = `You have read only a part. Does the request need the rest? Give {"answer": "yes" or "no"}`
		if answer, err := s.askOneOf(ctx, question, "yes", "no"); err != nil || answer != "yes" {
			return nil, err
		}
	}
	s.Doing = job{Action: unfinished[0].name, Retry: true}
	return []llm.Call{newCall(unfinished[0].action, unfinished[0].next())}, nil
}

// takeNotes has the model go through each result that no longer fits the window, in pieces that do.
// Its notes then stand in for the result, so that a later read does not erase an earlier one.
func (s *step) takeNotes(ctx context.Context) error {
	for _, r := range s.done {
		if _, noted := s.Notes[r.call.ID]; noted || !r.cut || r.result.IsError || s.Window == 0 {
			continue
		}
		var notes []string
		for rest := r.result.Text; rest != ""; {
			piece := clip.Head(rest, max(s.Window, noteLength)) // No token is shorter than a byte, and few are one.
			if end := strings.LastIndexByte(piece, '\n'); end > 0 && len(piece) < len(rest) {
				piece = piece[:end+1]
			}
			rest = rest[len(piece):]
			note, err := s.noteOn(ctx, r, piece)
			if err != nil {
				return err
			}
			notes = append(notes, note)
		}
		if s.Notes == nil {
			s.Notes = map[string]string{}
		}
		s.Notes[r.call.ID] = strings.Join(notes, "\n")
	}
	return nil
}

func (s *step) noteOn(ctx context.Context, r record, piece string) (string, error) {
	if len(piece) <= noteLength {
		return piece, nil
	}
	r.result.Text = piece
	text := "Request: " + clip.Short(s.request, s.Window/4) + "\n\n" + r.String() + "\n\n" +
		`Copy from this result the facts that the request needs. Give {"reply": ...}`
	written, err := s.send(ctx, []llm.Message{{Role: llm.User, Text: text}},
		object(property{"reply", shortText(noteLength)}), nil)
	note, ok := replyIn(written)
	if err == nil && !ok {
		err = s.unguided(written)
	}
	return note, err
}

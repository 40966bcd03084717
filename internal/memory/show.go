package memory

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	excerptBytes = 500
	sourcesBytes = 700
	// maxMisfits is how many messages may fail to fit before the result counts as full.
	maxMisfits = 5
)

// show formats the best of what was found within room bytes. Outside content is a stub, unless the run is exposed
// already, so that a search does not expose it by chance.
// Notes have a third of the room, and whatever the messages leave.
func show(run *run.Handle, q *query, lines []line, m *messages, room int) (string, error) {
	var notes []string
	addNotes := func(leaving int) {
		for _, l := range lines[len(notes):] {
			text := fmt.Sprintf("%s:%d: %s\n", l.path, l.number, q.excerpt(l.text, 0))
			folds := hides(run) && run.Files.Marked(l.path)
			if folds {
				text = noteStub(l)
			}
			if len(text) > room-leaving {
				break
			}
			if !folds {
				run.Files.Show(l.path)
			}
			notes = append(notes, text)
			room = room - len(text)
		}
	}
	addNotes(room * 2 / 3)
	said, err := showMessages(run, q, m, room)
	if err != nil {
		return "", err
	}
	room -= len(said)
	addNotes(0)
	return strings.TrimSpace(strings.Join(notes, "") + said), nil
}

// shown is a message in a result. Its heading appears only if the message before it does not.
type shown struct {
	id            int64
	heading, text string
}

func showMessages(run *run.Handle, q *query, m *messages, room int) (text string, _ error) {
	previous := m.previous()
	var chosen []shown
	misfits := 0
	for _, id := range m.ranked {
		u, err := run.DB.Utterance(id)
		if errors.Is(err, store.ErrNotFound) { // It has just been pruned.
			continue
		}
		if err != nil {
			return "", err
		}
		// Outside content that is a mere neighbour of a match is not worth its stub, or the run's exposure.
		if u.Details.Exposure != "" && !m.matched[id] && run.ExposedBy() == "" {
			continue
		}
		from, err := q.closestPassage(run.DB, u)
		if err != nil {
			return "", err
		}
		excerpt := q.excerpt(u.Said(), from)
		if u.Details.Exposure != "" && hides(run) {
			excerpt, u.Details = messageStub(u), store.StepDetails{}
		}
		with := append(chosen, describe(run, u, excerpt))
		if longer := joinMessages(with, previous); len(longer) <= room {
			chosen, text = with, longer
			run.Expose(u.Details.Exposure)
			continue
		}
		misfits++
		if misfits == maxMisfits {
			break
		}
	}
	return text, nil
}

func describe(run *run.Handle, u store.Utterance, excerpt string) shown {
	s := shown{id: u.ID, heading: u.At.In(run.Setup.Config.Location()).Format("\n2006-01-02 15:04")}
	if u.Chat.Channel != run.Address.Channel {
		s.heading += " in " + u.Chat.Channel
	}
	// Text that a tool call delivered counts as the assistant's.
	speaker := llm.Assistant
	if u.Message.Role == llm.User {
		speaker = llm.User
	}
	s.text = fmt.Sprintf("%s: %s\n", speaker, excerpt)
	if u.Details.Sources != "" {
		sources := strings.ReplaceAll(u.Details.Sources, "\n", " | ")
		s.text += "(its sources: " + clip.Short(sources, sourcesBytes) + ")\n"
	}
	return s
}

// joinMessages puts messages that follow each other under one heading. The stretch with the best message comes first.
func joinMessages(ranked []shown, previous map[int64]int64) string {
	byID, next := map[int64]shown{}, map[int64]int64{}
	for _, s := range ranked {
		byID[s.id], next[previous[s.id]] = s, s.id
	}
	left := func(id int64) bool { return byID[id].id != 0 }
	var text strings.Builder
	for _, s := range ranked {
		id := s.id
		if !left(id) {
			continue
		}
		for left(previous[id]) && next[previous[id]] == id {
			id = previous[id]
		}
		text.WriteString(byID[id].heading + "\n")
		for ; left(id); id = next[id] {
			text.WriteString(byID[id].text)
			delete(byID, id)
		}
	}
	return text.String()
}

// excerpt returns the part of a long text around the stem that it has least often, which tells the most.
// If it has none, the part starts at from.
func (q *query) excerpt(text string, from int) string {
	if len(text) <= excerptBytes {
		return clip.Line(text, excerptBytes)
	}
	first, counts := make([]int, len(q.stems)), make([]int, len(q.stems))
	for at, i := range q.matches(text) {
		counts[i]++
		if counts[i] == 1 {
			first[i] = at
		}
	}
	present := slices.DeleteFunc(slices.Clone(counts), func(count int) bool { return count == 0 })
	if len(present) > 0 {
		from = first[slices.Index(counts, slices.Min(present))] - excerptBytes/3
	}
	var cut string
	if from = min(from, len(text)-excerptBytes); from > 0 {
		cut, text = "…", clip.Tail(text, len(text)-from)
	}
	return cut + clip.Line(text, excerptBytes)
}

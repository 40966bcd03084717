package mail

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tools"
	"github.com/vigil/vigil/pkg/agent"
)

const maxMessageBytes = 10 << 20

var errGone = errors.New("that message is no longer there; search for it again")

func (r *Reader) read(ctx context.Context, id string, offset int) (agent.Result, error) {
	var number int
	var validity uint32
	var uid imap.UID
	if _, err := fmt.Sscanf(id, "%d.%d.%d", &number, &validity, &uid); err != nil || number < 1 || number > len(r.accounts) || uid == 0 {
		return agent.Result{}, fmt.Errorf("%q is not a message's id; take one from new or search", clip.Line(id, 40))
	}
	var text string
	err := r.accounts[number-1].visit(ctx, func(s *session) (err error) {
		if s.validity != validity {
			return errGone
		}
		text, err = s.message(uid)
		return err
	})
	if err != nil {
		return agent.Result{}, err
	}
	if offset >= len(text) {
		return agent.Result{}, fmt.Errorf("the message ends at offset %d", len(text))
	}
	rest := clip.Tail(text, len(text)-offset)
	page := clip.Head(rest, tools.MaxOutput-100)
	if left := len(rest) - len(page); left > 0 {
		page += fmt.Sprintf("\n[%d more bytes; repeat with offset %d.]", left, len(text)-left)
	}
	return agent.Text(page), nil
}

func (s *session) message(uid imap.UID) (string, error) {
	found, err := s.fetch([]imap.UID{uid}, &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: maxMessageBytes}})
	m, exists := found[uid]
	switch {
	case err != nil:
		return "", err
	case !exists:
		return "", errGone
	case m.refusal != nil:
		return "", fmt.Errorf("the server cannot hand that message over; open it in a mail program: %w", m.refusal)
	}
	return m.render(), nil
}

func (f fetched) render() string {
	var parts outline
	parts.add(f.part, 0)
	var out strings.Builder
	for _, field := range [][2]string{
		{"From", f.people("From", 300)}, {"To", f.people("To", 1000)}, {"Cc", f.people("Cc", 1000)},
		{"Date", formatTime(f.sent(), f.arrived)}, {"Subject", line(f.subject(), 1000)},
		{"Attachments", line(strings.Join(parts.attachments, ", "), 2000)},
	} {
		if field[1] != "" {
			out.WriteString(field[0] + ": " + field[1] + "\n")
		}
	}
	if f.size >= maxMessageBytes || parts.parts > maxParts {
		fmt.Fprintf(&out, "[Only the first %d MiB or %d parts were read, so more may be attached.]\n", maxMessageBytes>>20, maxParts)
	}
	for _, p := range parts.texts {
		out.WriteString("\n" + p.text() + "\n")
	}
	return strings.TrimSpace(out.String())
}

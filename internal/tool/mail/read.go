package mail

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/text/charset"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxMessageBytes = 10 << 20
	// onlyTheStart ends the note on a message that passes a limit.
	onlyTheStart = "parts were read, so more may be attached.]\n"
)

var (
	errGone       = errors.New("that message is no longer there; search for it again")
	folderEscapes = strings.NewReplacer("%", "%25", "/", "%2F", " ", "%20", "|", "%7C", "\n", "%0A")
	idForm        = lazy.Regexp(`^(?:id )?(\d+)\.(\d+)\.(\d+)(?::([^/]+))?(?:/(\d+))?$`)
)

// A messageID names a message for as long as it stays in its folder, and perhaps one of its attachments.
// It is written account.validity.uid, then :folder unless that is the account's own, then /attachment.
type messageID struct {
	account    account
	validity   uint32
	uid        imap.UID
	attachment int // From 1.
}

func (c *Client) parseID(text string) (messageID, error) {
	var n [4]uint64
	var folder string
	if match := idForm().FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		for i, digits := range []string{match[1], match[2], match[3], match[5]} {
			// A number that is too large becomes the maximum, which matches no message.
			n[i], _ = strconv.ParseUint(digits, 10, 32)
		}
		folder, _ = url.PathUnescape(match[4])
		if folder == "" {
			folder = match[4]
		}
	}
	if n[0] < 1 || n[0] > uint64(len(c.accounts)) || n[2] == 0 {
		return messageID{}, fmt.Errorf("%q is not a message's id; take one from new or search", clip.Line(text, 40))
	}
	a := c.accounts[n[0]-1].in(folder)
	if a.confined() && a.elsewhere != "" {
		return messageID{}, a.errConfined()
	}
	return messageID{a, uint32(n[1]), imap.UID(n[2]), int(min(n[3], maxParts))}, nil
}

// String is the id of the message as a whole.
func (id messageID) String() string {
	text := fmt.Sprintf("%d.%d.%d", id.account.number, id.validity, id.uid)
	if id.account.elsewhere != "" {
		text += ":" + folderEscapes.Replace(id.account.elsewhere)
	}
	return text
}

// load fetches a section of the message.
func (id messageID) load(ctx context.Context, section imap.FetchItemBodySection) (m fetched, err error) {
	section.Peek = true
	err = id.account.visit(ctx, func(s *session) error {
		if s.validity != id.validity {
			return errGone
		}
		found, err := s.fetch([]imap.UID{id.uid}, &section)
		var exists bool
		switch m, exists = found[id.uid]; {
		case err != nil:
			return err
		case !exists:
			return errGone
		case m.refusal != nil:
			return fmt.Errorf("the server cannot hand that message over; open it in a mail program: %w", m.refusal)
		}
		return nil
	})
	return m, err
}

func (id messageID) text(ctx context.Context, encoding string) (string, error) {
	if id.attachment > 0 {
		file, err := id.loadAttachment(ctx)
		if err != nil {
			return "", err
		}
		file.encoding = encoding
		return file.readable(ctx, id.account.zone)
	}
	m, err := id.load(ctx, imap.FetchItemBodySection{Partial: &imap.SectionPartial{Size: maxMessageBytes}})
	m.encoding = encoding
	return m.render(id.String(), id.account.zone), err
}

func (c *Client) read(ctx context.Context, args arguments) (agent.Result, error) {
	id, err := c.parseID(args.ID)
	if err != nil {
		return agent.Result{}, err
	}
	text, err := id.text(ctx, args.Encoding)
	if err != nil {
		return agent.Result{}, err
	}
	if args.Offset >= len(text) {
		return agent.Result{}, fmt.Errorf("the message ends at offset %d", len(text))
	}
	rest := clip.Tail(text, len(text)-args.Offset)
	const size = tool.MaxOutput - 100
	page := clip.Head(rest, size)
	if left := len(rest) - len(page); left > 0 {
		page += fmt.Sprintf("\n[%d more bytes; repeat with offset %d.]", left, len(text)-left)
	}
	partial := len(rest) > size || strings.Contains(text, onlyTheStart) || document.HasGaps(text)
	return agent.Result{Text: page, Partial: partial}, nil
}

// render returns the message as text. If id is not empty, each attachment is listed with an id of its own.
func (f fetched) render(id string, zone *time.Location) string {
	var parts outline
	parts.add(f.part, 0)
	var attached []string
	for i, file := range parts.attachments {
		entry := fmt.Sprintf("%s (%s)", file.name, file.kind)
		if id != "" {
			entry += fmt.Sprintf(" id %s/%d", id, i+1)
		}
		attached = append(attached, entry)
	}
	var out strings.Builder
	for _, field := range [][2]string{
		{"From", f.people("From", 300)},
		{"Reply-To", f.people("Reply-To", 300)},
		{"To", f.people("To", 1000)},
		{"Cc", f.people("Cc", 1000)},
		{"Date", formatTime(zone, f.sent(), f.arrived)},
		{"Subject", line(f.subject(), 1000)},
		{"Attachments", line(strings.Join(attached, ", "), 6000)},
	} {
		if field[1] != "" {
			out.WriteString(field[0] + ": " + field[1] + "\n")
		}
	}
	if strings.Contains(out.String(), "\ufffd") {
		out.WriteString("[\ufffd stands for bytes that are not valid in a header's encoding; " +
			charset.Advice + ".]\n")
	}
	if id != "" && attached != nil {
		out.WriteString("[To read an attachment, give its id.]\n")
	}
	if f.size >= maxMessageBytes || parts.parts > maxParts {
		fmt.Fprintf(&out, "[Only the first %d MiB or %d "+onlyTheStart,
			maxMessageBytes>>20, maxParts)
	}
	for _, p := range parts.texts {
		out.WriteString("\n" + p.String() + "\n")
	}
	return strings.TrimSpace(out.String())
}

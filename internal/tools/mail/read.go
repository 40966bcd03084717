package mail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-message"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tools"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxPartBytes = 1 << 20
	maxTextParts = 8
)

var errGone = errors.New("that message is no longer there; search for it again")

func (r *Reader) read(ctx context.Context, id string, offset int) (agent.Result, error) {
	var number int
	var validity uint32
	var uid imap.UID
	if _, err := fmt.Sscanf(id, "%d.%d.%d", &number, &validity, &uid); err != nil || number < 1 || number > len(r.accounts) || uid == 0 {
		return agent.Result{}, fmt.Errorf("%q is not a message's id; take one from new or search", clip.Line(id, 40))
	}
	var text string
	err := r.accounts[number-1].visit(ctx, func(s session) (err error) {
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

// message downloads only the parts that it shows, however large the attachments are.
func (s session) message(uid imap.UID) (string, error) {
	m, err := s.fetch(uid, imap.FetchOptions{Envelope: true, InternalDate: true, BodyStructure: &imap.FetchItemBodyStructure{Extended: true}})
	if err != nil {
		return "", err
	}
	if m.Envelope == nil || m.BodyStructure == nil {
		return "", errGone
	}
	var parts outline
	parts.add(m.BodyStructure, nil)
	var out strings.Builder
	for _, field := range [][2]string{
		{"From", people(m.Envelope.From, 300)}, {"To", people(m.Envelope.To, 1000)}, {"Cc", people(m.Envelope.Cc, 1000)},
		{"Date", cmp.Or(m.Envelope.Date, m.InternalDate).Format(timeLayout)}, {"Subject", line(m.Envelope.Subject, 1000)},
		{"Attachments", line(strings.Join(parts.attachments, ", "), 2000)},
	} {
		if field[1] != "" {
			out.WriteString(field[0] + ": " + field[1] + "\n")
		}
	}
	for _, p := range parts.texts {
		section := &imap.FetchItemBodySection{Part: p.path, Peek: true, Partial: &imap.SectionPartial{Size: maxPartBytes}}
		body, err := s.fetch(uid, imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{section}})
		if err != nil {
			return "", err
		}
		out.WriteString("\n" + p.decode(body.FindBodySection(section)) + "\n")
	}
	return strings.TrimSpace(out.String()), nil
}

func (s session) fetch(uid imap.UID, options imap.FetchOptions) (*imapclient.FetchMessageBuffer, error) {
	options.UID = true
	messages, err := s.Fetch(imap.UIDSetNum(uid), &options).Collect()
	if err != nil {
		return nil, fmt.Errorf("fetch: %w", err)
	}
	if len(messages) == 0 {
		return nil, errGone
	}
	return messages[0], nil
}

// An outline sorts a message's parts into those to show and those to name.
type outline struct {
	texts       []part
	attachments []string
}

type part struct {
	*imap.BodyStructureSinglePart
	path []int
}

func (o *outline) add(structure imap.BodyStructure, path []int) {
	switch node := structure.(type) {
	case *imap.BodyStructureMultiPart:
		var best []part
		for i, child := range node.Children {
			before := len(o.texts)
			o.add(child, append(slices.Clone(path), i+1))
			if found := o.texts[before:]; strings.EqualFold(node.Subtype, "alternative") && len(found) > 0 {
				// The first form is the plainest, but one of a line or so only points to the next.
				if best == nil || best[0].Size < 100 && found[0].Size > 1000 || best[0].Size <= 4 {
					best = slices.Clone(found)
				}
				o.texts = o.texts[:before]
			}
		}
		o.texts = append(o.texts, best...)
	case *imap.BodyStructureSinglePart:
		if path == nil {
			path = []int{1}
		}
		kind, disposition := node.MediaType(), node.Disposition()
		attached := disposition != nil && strings.EqualFold(disposition.Value, "attachment")
		if (kind == "text/plain" || kind == "text/html") && !attached && len(o.texts) < maxTextParts {
			o.texts = append(o.texts, part{node, path})
		} else {
			o.attachments = append(o.attachments, fmt.Sprintf("%s (%s)", cmp.Or(filename(node), "unnamed"), kind))
		}
	}
}

// filename also reads the encoded form of RFC 2231, which servers pass on as it is.
func filename(node *imap.BodyStructureSinglePart) string {
	if node.MessageRFC822 != nil && node.MessageRFC822.Envelope != nil && node.Filename() == "" {
		return node.MessageRFC822.Envelope.Subject
	}
	if d := node.Disposition(); d != nil && d.Params["filename*"] != "" {
		_, params, _ := mime.ParseMediaType("attachment; filename*=" + d.Params["filename*"])
		return cmp.Or(params["filename"], node.Filename())
	}
	return node.Filename()
}

func (p part) decode(raw []byte) string {
	var header message.Header
	header.SetContentType(p.MediaType(), map[string]string{"charset": cmp.Or(p.Params["charset"], "utf-8")})
	header.Set("Content-Transfer-Encoding", p.Encoding)
	entity, undecoded := message.New(header, bytes.NewReader(raw)) // The entity is readable even with an error.
	body, err := io.ReadAll(entity.Body)
	text := strings.ReplaceAll(strings.ToValidUTF8(string(body), "\uFFFD"), "\r\n", "\n")
	if p.MediaType() == "text/html" {
		var unconverted error
		text, unconverted = markdown(text)
		err = cmp.Or(err, unconverted)
	}
	text = strings.TrimSpace(text)
	if p.Size > maxPartBytes {
		text += fmt.Sprintf("\n[Only the first %d MiB of this part was read.]", maxPartBytes>>20)
	} else if err = cmp.Or(undecoded, err); err != nil {
		text += "\n[This part could not be fully decoded: " + line(err.Error(), 100) + "]"
	}
	return text
}

func markdown(html string) (string, error) {
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()))
	c.Register.TagType("img", converter.TagTypeRemove, converter.PriorityStandard)
	for _, cell := range []string{"td", "th"} { // Mail is laid out in tables, whose cells would run together.
		c.Register.TagType(cell, converter.TagTypeBlock, converter.PriorityStandard)
	}
	return c.ConvertString(html)
}

package mail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/pkg/agent"
)

// An attachment is a part that is named rather than shown.
type attachment struct {
	part
	name, kind string
}

func (id messageID) loadAttachment(ctx context.Context) (attachment, error) {
	id.account = id.account.forTransfer()
	m, err := id.load(ctx, imap.FetchItemBodySection{Partial: &imap.SectionPartial{Size: maxTransferBytes}})
	if err != nil {
		return attachment{}, err
	}
	var parts outline
	parts.add(m.part, 0)
	switch n := len(parts.attachments); {
	case m.size >= maxTransferBytes && id.attachment >= n: // The last one is cut short.
		return attachment{}, fmt.Errorf("the message is larger than %d MiB; open it in a mail program",
			maxTransferBytes>>20)
	case id.attachment > n:
		return attachment{}, fmt.Errorf("that message has %d attachments; read it to see their ids", n)
	}
	return parts.attachments[id.attachment-1], nil
}

// data is the file as it was before it was attached.
func (a attachment) data() ([]byte, error) {
	data, err := a.content()
	if err != nil {
		return nil, fmt.Errorf("%s is damaged; ask the sender for it again: %s", a.name, line(err.Error(), 100))
	}
	return data, nil
}

// readable returns the attachment as text. It goes by the content and not the declared type, since senders often call
// any file application/octet-stream.
func (a attachment) readable(ctx context.Context, zone *time.Location) (string, error) {
	data, err := a.data()
	switch {
	case err != nil:
		return "", err
	case len(bytes.TrimSpace(data)) == 0:
		return a.name + " is empty.", nil
	case document.Is(data):
		text, err := document.Text(ctx, data)
		if err != nil {
			return "", fmt.Errorf("%s: %w", a.name, err)
		}
		return cmp.Or(text, a.name+" has no text."), nil
	case a.kind == "message/rfc822":
		inner := parsePart(data)
		inner.encoding = a.encoding
		return fetched{part: inner}.render("", zone), nil
	case strings.HasPrefix(a.kind, "text/") || strings.HasPrefix(http.DetectContentType(data), "text/"):
		read := a.passage()
		return strings.TrimSpace(read.notes + "\n" + read.text), nil // On the first page, however many follow.
	}
	return "", fmt.Errorf("%s (%s, %d bytes) is not text; mail_save puts it in the workspace",
		a.name, a.kind, len(data))
}

type saveArgs struct {
	ID   string `json:"id" jsonschema:"the attachment's, as mail read shows it"`
	Path string `json:"path" jsonschema:"the new file"`
}

func (c *Client) saveTool(files *sandbox.Files) agent.Tool {
	const description = "Save an email's attachment as a file."
	tool := agent.NewTool("mail_save", description, func(ctx context.Context, args saveArgs) (agent.Result, error) {
		id, err := c.parseID(args.ID)
		if err != nil {
			return agent.Result{}, err
		}
		if id.attachment == 0 {
			return agent.Result{}, fmt.Errorf("that is a message's id; an attachment's is like %s/1", id)
		}
		file, err := id.loadAttachment(ctx)
		if err != nil {
			return agent.Result{}, err
		}
		data, err := file.data()
		if err != nil {
			return agent.Result{}, err
		}
		switch old, err := files.ReadFile(args.Path, int64(len(data))); {
		case errors.Is(err, fs.ErrNotExist):
			if err := files.WriteFile(args.Path, data); err != nil {
				return agent.Result{}, err
			}
		case errors.Is(err, fs.ErrPermission):
			return agent.Result{}, err
		case err != nil || !bytes.Equal(old, data):
			return agent.Result{}, fmt.Errorf("%s exists already; give the path of a new file", args.Path)
		}
		text := fmt.Sprintf("Saved %s (%s, %d bytes) as %s.", file.name, file.kind, len(data), args.Path)
		return agent.Text(text), nil
	})
	tool.Traits = agent.TraitsFrom(func(args saveArgs) agent.Traits {
		return agent.Traits{Writes: true, Path: args.Path, Outside: true}
	})
	return tool
}

package webchat

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	pageLength  = 50
	quoteLength = 160
)

// pictures are the types that a page shows. SVG is not among them, since it can hold scripts.
var pictures = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// Message is a message as a page draws it.
type Message struct {
	ID int64 `json:"id"`
	// Key is the one that the page gave a message of the owner's.
	Key     string        `json:"key,omitempty"`
	At      time.Time     `json:"at,omitzero"`
	ByOwner bool          `json:"by_owner,omitempty"`
	Run     string        `json:"run,omitempty"`
	Body    []markup.Node `json:"body,omitempty"`
	ReplyTo int64         `json:"reply_to,omitempty"`
	// Quote is the beginning of the message that this one replies to.
	Quote   string        `json:"quote,omitempty"`
	Files   []File        `json:"files,omitempty"`
	Buttons []chat.Button `json:"buttons,omitempty"`
	Outcome string        `json:"outcome,omitempty"`
}

// File is a message's file, which files/ID serves while it is kept.
type File struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	Kept    bool   `json:"kept"`
	Picture bool   `json:"picture,omitempty"`
}

// Page is a stretch of the history, oldest first.
type Page struct {
	Messages []Message `json:"messages"`
	// Earlier says that there are messages before these.
	Earlier bool `json:"earlier,omitempty"`
}

// Update brings a page up to date.
type Update struct {
	// Page holds the messages that are new or changed. With Reset it holds the latest, in place of all that
	// the page has.
	Page
	Reset bool `json:"reset,omitempty"`
	// Revision goes with the request for the next update.
	Revision int64    `json:"revision"`
	Preview  *Message `json:"preview,omitempty"`
	Typing   bool     `json:"typing,omitempty"`
}

// update returns what has changed since a revision.
func (c *Channel) update(revision int64) (u Update, err error) {
	now := c.now() // Before the store is read, so that a preview never goes before its answer has come.
	u.Typing = time.Now().Before(now.typingUntil)
	if now.preview.Piece != "" {
		u.Preview = &Message{Run: now.preview.Run, Body: markup.Tree(now.preview.Piece), Buttons: now.preview.Buttons}
	}
	if u.Revision, err = c.Store.WebRevision(); err != nil {
		return u, err
	}
	changed, err := c.Store.WebMessagesSince(revision, pageLength+1)
	if err != nil {
		return u, err
	}
	u.Reset = revision == 0 || revision > u.Revision || len(changed) > pageLength
	if u.Reset {
		u.Page, err = c.pageBefore(math.MaxInt64)
	} else {
		u.Messages, err = c.present(changed)
	}
	return u, err
}

func (c *Channel) pageBefore(id int64) (p Page, err error) {
	stored, err := c.Store.WebMessagesBefore(id, pageLength+1)
	if err != nil {
		return p, err
	}
	p.Earlier = len(stored) > pageLength
	if p.Earlier {
		stored = stored[1:]
	}
	p.Messages, err = c.present(stored)
	return p, err
}

func (c *Channel) present(stored []store.WebMessage) ([]Message, error) {
	messages := []Message{}
	for _, s := range stored {
		quoted, quoteErr := c.Store.WebMessage(s.ReplyTo)
		files, err := c.Store.WebFilesOf(s.ID)
		if err := errors.Join(quoteErr, err); err != nil {
			return nil, err
		}
		m := Message{ID: s.ID, At: s.At, ByOwner: s.ByOwner, Run: s.Run, Buttons: s.Buttons, Outcome: s.Outcome,
			ReplyTo: quoted.ID, Quote: clip.Line(plainText(quoted), quoteLength)}
		if s.ByOwner {
			m.Key = s.Key
		}
		if s.ByOwner && s.Text != "" {
			m.Body = []markup.Node{{Tag: "p", Children: []markup.Node{{Text: s.Text}}}}
		} else if s.Text != "" {
			m.Body = markup.Tree(s.Text)
		}
		for _, f := range files {
			m.Files = append(m.Files, File{
				ID:      f.ID,
				Name:    f.Name,
				Size:    f.Size,
				Kept:    f.Kept,
				Picture: slices.Contains(pictures, f.MIME),
			})
		}
		messages = append(messages, m)
	}
	return messages, nil
}

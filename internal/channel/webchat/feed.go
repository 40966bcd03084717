package webchat

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	pageLength  = 50
	quoteLength = 160
)

// Message is a message as a page draws it.
type Message struct {
	ID int64 `json:"id"`
	// Key is the one that the page gave a message of the owner's.
	Key     string    `json:"key,omitempty"`
	At      time.Time `json:"at,omitzero"`
	ByOwner bool      `json:"by_owner,omitempty"`
	Run     string    `json:"run,omitempty"`
	// Label is that of the job whose report it is.
	Label   string        `json:"label,omitempty"`
	Body    []markup.Node `json:"body,omitempty"`
	ReplyTo int64         `json:"reply_to,omitempty"`
	// Quote is the beginning of the message that this one replies to.
	Quote   string        `json:"quote,omitempty"`
	Files   []File        `json:"files,omitempty"`
	Buttons []chat.Button `json:"buttons,omitempty"`
	Outcome string        `json:"outcome,omitempty"`
	// Request takes the place of Body and Buttons, which are worded for chats that can only show text.
	Request *Request `json:"request,omitempty"`
}

// Request is what a message asks. While it is open, the page takes its answers from the operation "needs".
type Request struct {
	store.WebRequest
	Question bool `json:"question,omitempty"`
}

// Job is work that goes on in the background.
type Job struct {
	ID     string       `json:"id"`
	Label  string       `json:"label"`
	Status store.Status `json:"status"`
}

// File is a message's file, which files/ID serves while it is kept.
type File struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	Kept    bool   `json:"kept"`
	Picture bool   `json:"picture,omitempty"`
	Sound   bool   `json:"sound,omitempty"`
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
	Jobs     []Job    `json:"jobs,omitempty"`
	// Read is the id of the latest message that a page has shown.
	Read int64 `json:"read"`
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
	if u.Jobs, err = c.jobs(); err != nil {
		return u, err
	}
	if u.Read, err = store.LastReadWebMessage.Get(c.Store.Reader); err != nil {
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

func (c *Channel) jobs() (jobs []Job, _ error) {
	open, err := c.Store.OpenRuns()
	for _, r := range open {
		if run.PropsOf(r.Kind).IsJob() {
			jobs = append(jobs, c.presentJob(r))
		}
	}
	return jobs, err
}

func (c *Channel) presentJob(r store.Run) Job {
	label := c.Secrets.Mask(r.Label)
	if !run.PropsOf(r.Kind).Process { // A command is no Markdown.
		label = markup.Phrase(label)
	}
	return Job{ID: r.ID, Label: label, Status: r.Status}
}

func (c *Channel) pageBefore(id int64) (Page, error) {
	stored, err := c.Store.WebMessagesBefore(id, pageLength+1)
	if err != nil {
		return Page{}, err
	}
	return c.lastPage(stored)
}

// lastPage presents as many of the latest of some messages as a page holds.
func (c *Channel) lastPage(stored []store.WebMessage) (Page, error) {
	earlier := max(0, len(stored)-pageLength)
	messages, err := c.present(stored[earlier:])
	return Page{Messages: messages, Earlier: earlier > 0}, err
}

func (c *Channel) present(stored []store.WebMessage) ([]Message, error) {
	messages := []Message{}
	for _, s := range stored {
		quote, quoteErr := c.quoteOf(s.ReplyTo)
		asked, requestErr := c.Store.WebRequestOf(s.ID)
		files, err := c.Store.WebFilesOf(s.ID)
		if err := errors.Join(quoteErr, requestErr, err); err != nil {
			return nil, err
		}
		m := Message{ID: s.ID, At: s.At, ByOwner: s.ByOwner, Run: s.Run, Label: s.Label, Buttons: s.Buttons,
			Outcome: s.Outcome, ReplyTo: s.ReplyTo, Quote: clip.Line(quote, quoteLength)}
		if s.ByOwner {
			m.Key = s.Key
		}
		switch {
		case asked.ID != "":
			m.Request = presentRequest(asked)
			m.Buttons = nil
		case s.Text == "":
		case s.ByOwner:
			m.Body = []markup.Node{{Tag: "p", Children: []markup.Node{{Text: s.Text}}}}
		default:
			m.Body = markup.Tree(s.Text)
		}
		for _, f := range files {
			m.Files = append(m.Files, File{
				ID:      f.ID,
				Name:    f.Name,
				Size:    f.Size,
				Kept:    f.Kept,
				Picture: slices.Contains(pictures, f.MIME),
				Sound:   soundType(f.Name) != "",
			})
		}
		messages = append(messages, m)
	}
	return messages, nil
}

// quoteOf returns the words that the page shows for a message, or "" if it is gone.
func (c *Channel) quoteOf(id int64) (string, error) {
	quoted, err := c.Store.WebMessage(id)
	if err != nil || quoted.ID == 0 {
		return "", err
	}
	asked, err := c.Store.WebRequestOf(id)
	if asked.ID == "" {
		return plainText(quoted), err
	}
	request := presentRequest(asked)
	if request.Question {
		return markup.Plain(request.Subject), err
	}
	return cmp.Or(request.Subject, request.Title), err
}

// presentRequest spells out what cannot be seen in a subject, as it was when the request was open.
func presentRequest(asked store.WebRequest) *Request {
	question := asked.Kind == run.QuestionKind
	if !question {
		asked.Subject = markup.VisibleLines(asked.Subject)
	}
	return &Request{WebRequest: asked, Question: question}
}

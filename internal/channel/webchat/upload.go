package webchat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/vigil/vigil/internal/channel/attachments"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/store"
)

const (
	maxFiles = 10
	// maxUpload is for the files of one message together.
	maxUpload = 50 << 20
	// maxForm leaves room for the text and the form's own lines.
	maxForm = maxUpload + 1<<20
	// maxField is more than the longest text takes in a form.
	maxField = 4 * inbox.MaxText
)

var errTooMuch = fmt.Errorf("a message takes %d files of %d MiB together; send them in several",
	maxFiles, maxUpload>>20)

// upload is what the owner sends: a form with a key, a text, reply_to and files.
type upload struct {
	message store.WebMessage
	files   arrivals
}

// withdrawnPrefix marks the keys of messages that were taken back, among those that the store has seen.
const withdrawnPrefix = "web-withdrawn:"

// post answers once the message is on disk. A page that has had no answer sends the same key again.
func (c *Channel) post(w http.ResponseWriter, r *http.Request) (any, error) {
	u := upload{files: arrivals{channel: c}}
	defer u.files.cleanUp()
	if err := u.readForm(w, r); err != nil {
		return nil, err
	}
	u.message.Text = c.Secrets.Mask(u.message.Text)
	defer c.posted.Fire()
	return nil, c.Store.Write(func(tx *store.Tx) error {
		if _, err := tx.SeenRun(withdrawnPrefix + u.message.Key); !errors.Is(err, store.ErrNotFound) {
			return cmp.Or(err, errors.New("the message was taken back"))
		}
		return u.files.join(tx, u.message)
	})
}

// Withdrawal takes back a message that a page has tried to send.
type Withdrawal struct {
	Key string `json:"key"`
}

// Withdrawn is the answer to a Withdrawal. Unless it is TooLate, no message with that key will be taken.
type Withdrawn struct {
	TooLate bool `json:"too_late"`
}

func (c *Channel) withdraw(w http.ResponseWriter, r *http.Request) (any, error) {
	withdrawal, err := decode[Withdrawal](w, r)
	if err != nil {
		return nil, err
	}
	var answer Withdrawn
	err = c.Store.Write(func(tx *store.Tx) (err error) {
		answer.TooLate, err = tx.HasWebMessage(withdrawal.Key)
		if err == nil && !answer.TooLate {
			_, err = tx.MarkSeen(withdrawnPrefix + withdrawal.Key)
		}
		return err
	})
	return answer, err
}

func (u *upload) readForm(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength > maxForm {
		return errTooMuch
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	form, err := r.MultipartReader()
	for err == nil {
		var part *multipart.Part
		if part, err = form.NextPart(); err == nil {
			err = u.read(part)
		}
	}
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong:
		return errTooMuch
	case err != io.EOF: //nolint:errorlint // A wrapped EOF is a form that was cut off.
		return err
		// Only the keys of Vigil's own messages have a colon.
	case len(u.message.Key) < 8 || len(u.message.Key) > 64 || strings.Contains(u.message.Key, ":"):
		return errors.New("the message needs a key of 8 to 64 characters, with no colon")
	case u.message.Text == "" && len(u.files.ids) == 0:
		return errors.New("the message is empty")
	}
	u.message.ByOwner = true
	return nil
}

func (u *upload) read(part *multipart.Part) error {
	if part.FormName() == "file" {
		return u.readFile(part)
	}
	data, err := io.ReadAll(io.LimitReader(part, maxField))
	if err != nil {
		return err
	}
	switch part.FormName() {
	case "key":
		u.message.Key = string(data)
	case "reply_to":
		u.message.ReplyTo = number(string(data))
	case "text":
		// A browser sends a form's line ends as CRLF.
		text := strings.ToValidUTF8(string(data), "\uFFFD")
		u.message.Text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
		if len(u.message.Text) > inbox.MaxText || len(data) == maxField {
			return fmt.Errorf("a message may have %d KiB; attach a longer text as a file", inbox.MaxText>>10)
		}
	}
	return nil
}

func (u *upload) readFile(part *multipart.Part) error {
	if len(u.files.ids) == maxFiles {
		return errTooMuch
	}
	name := cmp.Or(part.FileName(), "file")
	size, err := u.files.add(name, part.Header.Get("Content-Type"), io.LimitReader(part, attachments.MaxFile+1))
	if size > attachments.MaxFile {
		return fmt.Errorf("%s is larger than %d MiB; put it in the workspace and name it",
			name, attachments.MaxFile>>20)
	}
	return err
}

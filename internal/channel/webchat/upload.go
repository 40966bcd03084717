package webchat

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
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
)

var errTooMuch = fmt.Errorf("a message takes %d files of %d MiB together; send them in several",
	maxFiles, maxUpload>>20)

// upload is what the owner sends: a form with a key, a text, reply_to and files.
type upload struct {
	message store.WebMessage
	files   []store.WebFile
}

// readUpload keeps the form in memory, so that no file of the owner's is left in a temporary folder.
func readUpload(w http.ResponseWriter, r *http.Request) (u upload, err error) {
	if r.ContentLength > maxForm {
		return u, errTooMuch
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
		return u, errTooMuch
	case err != io.EOF: //nolint:errorlint // A wrapped EOF is a form that was cut off.
		return u, err
		// Only the keys of Vigil's own messages have a colon.
	case len(u.message.Key) < 8 || len(u.message.Key) > 64 || strings.Contains(u.message.Key, ":"):
		return u, errors.New("the message needs a key of 8 to 64 characters, with no colon")
	case u.message.Text == "" && len(u.files) == 0:
		return u, errors.New("the message is empty")
	}
	u.message.ByOwner = true
	return u, nil
}

func (u *upload) read(part *multipart.Part) error {
	data, err := io.ReadAll(io.LimitReader(part, attachments.MaxFile+1))
	if err != nil {
		return err
	}
	switch part.FormName() {
	case "key":
		u.message.Key = string(data)
	case "reply_to":
		u.message.ReplyTo, _ = strconv.ParseInt(string(data), 10, 64)
	case "text":
		// A browser sends a form's line ends as CRLF.
		text := strings.ToValidUTF8(string(data), "\uFFFD")
		u.message.Text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
		if len(u.message.Text) > inbox.MaxText {
			return fmt.Errorf("a message may have %d KiB; attach a longer text as a file", inbox.MaxText>>10)
		}
	case "file":
		file := store.WebFile{Name: cmp.Or(part.FileName(), "file"), MIME: part.Header.Get("Content-Type"), Data: data}
		if len(data) > attachments.MaxFile {
			return fmt.Errorf("%s is larger than %d MiB; put it in the workspace and name it",
				file.Name, attachments.MaxFile>>20)
		}
		if found := http.DetectContentType(data); slices.Contains(pictures, found) {
			file.MIME = found
		}
		u.files = append(u.files, file)
		if len(u.files) > maxFiles {
			return errTooMuch
		}
	}
	return nil
}

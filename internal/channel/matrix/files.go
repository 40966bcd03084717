package matrix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/pkg/chat"
)

// transfers returns a client with time enough for a file.
func (d *device) transfers() *mautrix.Client {
	api := d.client(session{Token: d.api.AccessToken})
	api.Client = &http.Client{Timeout: transferTimeout}
	return api
}

// upload stores a file on the homeserver, and returns the message that shows it.
// For an encrypted room the homeserver learns neither its content, nor its name or type.
func (d *device) upload(ctx context.Context, in *room, file chat.File) (*message, error) {
	if in.encryption != nil && !canEncrypt {
		return nil, d.refuseEncrypted(ctx, in)
	}
	limit := int64(maxFileBytes)
	// A homeserver hangs up on a file that is too large, which would look like a failure that may pass.
	if media, err := d.api.GetMediaConfig(ctx); err == nil && media.UploadSize > 0 {
		limit = min(limit, media.UploadSize)
	}
	if int64(len(file.Data)) > limit {
		return nil, &chat.RefusedError{Reason: fmt.Sprintf("a file may have %.1f MiB", float64(limit)/(1<<20))}
	}
	m := fileMessage(file)
	request := mautrix.ReqUploadMedia{ContentBytes: file.Data, ContentType: m.Info.MimeType}
	if in.encryption != nil {
		m.File = &event.EncryptedFileInfo{EncryptedFile: *attachment.NewEncryptedFile()}
		request = mautrix.ReqUploadMedia{ContentBytes: slices.Clone(file.Data), ContentType: "application/octet-stream"}
		m.File.EncryptInPlace(request.ContentBytes)
	}
	if request.ContentBytes == nil { // The library would send JSON in place of no bytes.
		request.ContentBytes = []byte{}
	}
	stored, err := d.transfers().UploadMedia(ctx, request)
	if statusOf(err) == http.StatusForbidden { // The chat itself still takes messages.
		return nil, &chat.RefusedError{Reason: d.explain(err, d.api.AccessToken).Error()}
	}
	if err != nil {
		return nil, err
	}
	if m.File != nil {
		m.File.URL = stored.ContentURI.CUString()
	} else {
		m.URL = stored.ContentURI.CUString()
	}
	return m, nil
}

func fileMessage(file chat.File) *message {
	mime, _, _ := strings.Cut(http.DetectContentType(file.Data), ";")
	m := &message{MessageEventContent: event.MessageEventContent{
		MsgType: event.MsgFile, Body: file.Name, FileName: file.Name, Mentions: &event.Mentions{},
		Info: &event.FileInfo{MimeType: mime, Size: len(file.Data)},
	}}
	switch {
	case file.Voice != nil:
		m.MsgType = event.MsgAudio
		m.Info.MimeType = file.Voice.MIME
		m.Info.Duration = int(file.Voice.Duration.Milliseconds())
		m.MSC1767Audio = &event.MSC1767Audio{Duration: m.Info.Duration}
		m.MSC3245Voice = &event.MSC3245Voice{}
	case strings.HasPrefix(mime, "image/"):
		m.MsgType = event.MsgImage
	}
	return m
}

// attachments lists a message's file, if it has one. Its Ref names the event, since the file's key is a secret.
func (m *message) attachments(e *event.Event) []chat.Attachment {
	if !m.MsgType.IsMedia() {
		return nil
	}
	file := chat.Attachment{Kind: chat.Document, Ref: string(e.RoomID) + " " + string(e.ID), Name: m.GetFileName()}
	if m.Info != nil {
		file.MIME, file.Size = m.Info.MimeType, int64(m.Info.Size)
	}
	switch m.MsgType {
	case event.MsgImage:
		file.Kind = chat.Photo
	case event.MsgAudio:
		file.Kind = chat.Voice
		file.AudioFile = m.MSC3245Voice == nil
	}
	return []chat.Attachment{file}
}

// Download fetches a file through the homeserver. It holds all of it in memory, since an encrypted file
// cannot be trusted before its last byte has been checked.
func (c *Channel) Download(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	in, posted, ok := strings.Cut(file.Ref, " ")
	if !ok {
		return nil, &chat.RefusedError{Reason: "there is no such file"}
	}
	var data []byte
	err := c.withDevice(ctx, func(d *device) error {
		_, m, err := d.fetchMessage(ctx, id.RoomID(in), id.EventID(posted))
		if err != nil {
			return err
		}
		if m == nil {
			return &chat.RefusedError{Reason: "its message is gone"}
		}
		data, err = d.download(ctx, m)
		return err
	})
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func (d *device) download(ctx context.Context, m *message) ([]byte, error) {
	source := m.URL
	if m.File != nil {
		source = m.File.URL
	}
	uri, err := source.Parse()
	if err != nil || uri.IsEmpty() {
		return nil, &chat.RefusedError{Reason: "its message names no file on a homeserver"}
	}
	answer, err := d.transfers().Download(ctx, uri)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, answer.Body, maxFileBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &chat.RefusedError{Reason: fmt.Sprintf("it has more than %d MiB", maxFileBytes>>20)}
	}
	if err != nil || m.File == nil {
		return data, err
	}
	if data, err = m.File.DecryptInPlaceReturn(data); err != nil {
		return nil, &chat.RefusedError{Reason: "it cannot be decrypted: " + err.Error()}
	}
	return data, nil
}

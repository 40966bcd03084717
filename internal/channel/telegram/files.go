package telegram

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/vigil/vigil/pkg/chat"
)

// Telegram's limits on what a bot sends.
const (
	maxUploadBytes = 50_000_000
	maxPhotoBytes  = 10_000_000
)

// sendFile sends a picture as a photo and speech as a voice note if Telegram takes them so, and all else as
// a document. A user can forbid voice notes.
func (c *Channel) sendFile(ctx context.Context, to target, m chat.Outgoing) error {
	file, buttons, reply := m.File, keyboard(m.Buttons), replyTo(m)
	if len(file.Data) > maxUploadBytes {
		return &chat.RefusedError{
			Reason: fmt.Sprintf("the file is over the %d MB that a Telegram bot may send", maxUploadBytes/1_000_000),
		}
	}
	upload := func() models.InputFile {
		return &models.InputFileUpload{Filename: cmp.Or(file.Name, "file"), Data: bytes.NewReader(file.Data)}
	}
	if voice := file.Voice; voice != nil && (voice.MIME == chat.VoiceOgg || voice.MIME == "audio/mpeg") {
		_, err := c.api.SendVoice(ctx, &bot.SendVoiceParams{
			ChatID: to.chat, MessageThreadID: to.thread, Voice: upload(), ReplyMarkup: buttons,
			ReplyParameters: reply, Duration: int(math.Ceil(voice.Duration.Seconds())),
		})
		if !badRequest(err) {
			return err
		}
	}
	kind := http.DetectContentType(file.Data)
	if len(file.Data) <= maxPhotoBytes && (kind == "image/jpeg" || kind == "image/png") {
		_, err := c.api.SendPhoto(ctx, &bot.SendPhotoParams{
			ChatID: to.chat, MessageThreadID: to.thread, Photo: upload(), ReplyMarkup: buttons,
			ReplyParameters: reply,
		})
		if !badRequest(err) {
			return err
		}
	}
	_, err := c.api.SendDocument(ctx, &bot.SendDocumentParams{
		ChatID: to.chat, MessageThreadID: to.thread, Document: upload(), ReplyMarkup: buttons,
		ReplyParameters: reply,
	})
	return err
}

// Download opens a file that came with a message.
func (c *Channel) Download(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	lookUp, cancel := context.WithTimeout(ctx, c.timing.call)
	defer cancel()
	found, err := c.api.GetFile(lookUp, &bot.GetFileParams{FileID: file.Ref})
	if badRequest(err, "too big") {
		return nil, &chat.RefusedError{Reason: "the file is over the 20 MB that a Telegram bot may download"}
	}
	if err != nil {
		return nil, c.client.explain(err)
	}
	if filepath.IsAbs(found.FilePath) {
		return c.openLocal(found.FilePath)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.api.FileDownloadLink(found), nil)
	if err != nil {
		return nil, c.client.explain(err)
	}
	response, err := c.client.Do(request) //nolint:bodyclose // the caller closes it
	if err != nil {
		return nil, c.client.explain(err)
	}
	return response.Body, nil
}

// openLocal opens a file of a self-hosted Bot API server, which with --local gives a path on its disk and
// serves nothing. It keeps a bot's files in a folder named after the token, and a path elsewhere is refused.
func (c *Channel) openLocal(path string) (io.ReadCloser, error) {
	path = filepath.Clean(path)
	parent, name, inside := strings.Cut(path, c.client.secret+"/")
	if !inside {
		return nil, &chat.RefusedError{Reason: "the Bot API server names a file outside this bot's folder"}
	}
	file, err := os.OpenInRoot(parent+c.client.secret, name)
	if err != nil {
		return nil, &chat.RefusedError{
			Reason: fmt.Sprintf("the Bot API server keeps it on its own disk (%v); "+
				"make that folder readable to Vigil under the same path", c.client.explain(err)),
		}
	}
	return file, nil
}

package telegram

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/vigil/vigil/pkg/chat"
)

// Telegram's limits on what a bot sends.
const (
	maxUploadBytes = 50_000_000
	maxPhotoBytes  = 10_000_000
)

// sendFile sends a picture as a photo if Telegram takes it as one, and anything else as a document.
func (c *Channel) sendFile(ctx context.Context, to target, file *chat.File, buttons models.ReplyMarkup) error {
	if len(file.Data) > maxUploadBytes {
		return &chat.RefusedError{Reason: fmt.Sprintf("the file is over the %d MB that a Telegram bot may send", maxUploadBytes/1_000_000)}
	}
	upload := func() models.InputFile {
		return &models.InputFileUpload{Filename: cmp.Or(file.Name, "file"), Data: bytes.NewReader(file.Data)}
	}
	if kind := http.DetectContentType(file.Data); len(file.Data) <= maxPhotoBytes && (kind == "image/jpeg" || kind == "image/png") {
		_, err := c.api.SendPhoto(ctx, &bot.SendPhotoParams{ChatID: to.chat, MessageThreadID: to.thread, Photo: upload(), ReplyMarkup: buttons})
		if !badRequest(err) {
			return err
		}
	}
	_, err := c.api.SendDocument(ctx, &bot.SendDocumentParams{ChatID: to.chat, MessageThreadID: to.thread, Document: upload(), ReplyMarkup: buttons})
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

package slack

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	slackgo "github.com/slack-go/slack"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// sendFile uploads a file and shares it. Apps cannot make clips, so speech is an audio file, which Slack plays.
// A file's message takes no metadata, so its id is noted before it is shared, and a repeat looks for that.
func (c *Channel) sendFile(ctx context.Context, in place, key string, file chat.File, asker string) error {
	if len(file.Data) == 0 || len(file.Data) > maxFileBytes {
		const sizes = "%s has %d bytes, and a file for Slack may have from 1 byte to %d MiB"
		return &chat.RefusedError{Reason: fmt.Sprintf(sizes, file.Name, len(file.Data), maxFileBytes>>20)}
	}
	earlier, err := c.postedIn(ctx, in)
	if err != nil {
		return err
	}
	bot, err := c.self(ctx)
	if err != nil {
		return err
	}
	n := notesOf(c.memory, bot.UserID)
	var last upload
	if err := n.GetJSON(ctx, keyUpload+in.key(), &last); err != nil {
		return err
	}
	if last.Key == key && earlier[last.File] != "" {
		return nil
	}
	name := cmp.Or(strings.Join(strings.FieldsFunc(file.Name, unicode.IsControl), " "), "file")
	id, err := c.upload(ctx, name, file.Data)
	if err != nil {
		return err
	}
	if err := n.SetJSON(ctx, keyUpload+in.key(), upload{Key: key, File: id}); err != nil {
		return err
	}
	share := slackgo.CompleteUploadExternalParameters{
		Files: []slackgo.FileSummary{{ID: id, Title: name}}, Channel: in.channel, ThreadTimestamp: in.thread,
	}
	if asker != "" {
		share.InitialComment = "<@" + asker + ">"
	}
	_, err = c.api.CompleteUploadExternalContext(ctx, share)
	return c.settle(in, err)
}

// upload returns the id of a file that nobody can see yet.
func (c *Channel) upload(ctx context.Context, name string, data []byte) (id string, err error) {
	slot, err := c.api.GetUploadURLExternalContext(ctx,
		slackgo.GetUploadURLExternalParameters{FileName: name, FileSize: len(data)})
	if err != nil {
		return "", classify(err)
	}
	if !c.isSlack(slot.UploadURL) {
		return "", &chat.RefusedError{Reason: "the address for the upload is not Slack's"}
	}
	err = c.transfers.UploadToURL(ctx,
		slackgo.UploadToURLParameters{UploadURL: slot.UploadURL, Filename: name, Reader: bytes.NewReader(data)})
	return slot.FileID, classify(err)
}

// Download opens an attachment. A Ref is a file's id, and the address comes from Slack.
func (c *Channel) Download(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	if !fileID.MatchString(file.Ref) {
		return nil, &chat.RefusedError{Reason: "that is not a file from Slack"}
	}
	info, _, _, err := c.api.GetFileInfoContext(ctx, file.Ref, 1, 1)
	if err != nil {
		return nil, classify(err)
	}
	link := cmp.Or(info.URLPrivateDownload, info.URLPrivate)
	if info.IsExternal || !c.isSlack(link) { // Whoever adds an outside file chooses its address.
		return nil, &chat.RefusedError{Reason: "the file is kept outside Slack; upload it, or send its link"}
	}
	r, w := io.Pipe()
	go func() { w.CloseWithError(downloadError(c.transfers.GetFileContext(ctx, link, w))) }()
	content := bufio.NewReader(r)
	if _, err := content.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{content, r}, nil
}

func downloadError(err error) error {
	status, ok := errors.AsType[slackgo.StatusCodeError](err)
	if ok && platform.IsFinalStatus(status.Code) {
		return &chat.RefusedError{Reason: fmt.Sprintf("HTTP %d from Slack's file server", status.Code)}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok { // The address can hold a token of its own.
		return failed.Err
	}
	return classify(err)
}

// attachments describes a message's files. Some events give only a file's id, and the rest is then asked for.
func (c *Channel) attachments(ctx context.Context, files []slackgo.File) (all []chat.Attachment) {
	for _, file := range files {
		if file.Mimetype == "" {
			// If this fails, the download will, and that tells the sender why.
			if info, _, _, err := c.api.GetFileInfoContext(ctx, file.ID, 1, 1); err == nil {
				file = *info
			}
		}
		a := chat.Attachment{
			Kind: chat.Document, Ref: file.ID, Name: file.Name, MIME: file.Mimetype, Size: int64(file.Size),
		}
		switch file.Mimetype {
		case "image/jpeg", "image/png", "image/gif", "image/webp":
			a.Kind = chat.Photo
		}
		clip := len(file.AudioWaveSamples) > 0 || strings.HasPrefix(file.Name, "audio_message")
		if clip { // Slack calls some of them video.
			a.MIME = strings.Replace(a.MIME, "video/", "audio/", 1)
		}
		if strings.HasPrefix(a.MIME, "audio/") {
			a.Kind, a.AudioFile = chat.Voice, !clip
		}
		all = append(all, a)
	}
	return all
}

// quotedFiles describes the files of a message that the sender has replied to or shared.
func (c *Channel) quotedFiles(ctx context.Context, files []slackgo.File) []chat.Attachment {
	all := c.attachments(ctx, files)
	for i := range all {
		all[i].Quoted = true
	}
	return all
}

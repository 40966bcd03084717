package telegram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// content gives what a message says and holds. A service message, such as a join or a pin, has none.
func content(m *models.Message, partial bool) (in chat.Incoming, ok bool) {
	in = chat.Incoming{Text: textOf(m), Album: m.MediaGroupID, Attachments: attachments(m), Unsupported: unsupported(m)}
	if partial && m.Text == "" {
		in.Unsupported = "message of an unknown kind"
	}
	if m.ForwardOrigin != nil && (in.Text != "" || len(in.Attachments) > 0) {
		// These are somebody else's words, and never a command.
		heading, written := forwardedFrom(m.ForwardOrigin)
		in.Text, in.Forwarded, in.FirstWritten = strings.TrimSpace(heading+"\n"+in.Text), true, written
		for i := range in.Attachments {
			in.Attachments[i].Quoted = true
		}
	}
	in.Written = timeOf(m.Date)
	ok = in.Text != "" || in.Unsupported != "" || len(in.Attachments) > 0
	if replied := repliedTo(m); replied != nil {
		in.Quote = textOf(replied)
		// A reply to a picture or a file brings it along. An album does not, or each item would repeat it.
		if m.MediaGroupID == "" {
			for _, file := range attachments(replied) {
				file.Quoted = true
				in.Attachments = append(in.Attachments, file)
			}
		}
	}
	if m.Quote != nil {
		in.Quote = m.Quote.Text
	}
	return in, ok
}

func timeOf(date int) time.Time {
	if date == 0 {
		return time.Time{}
	}
	return time.Unix(int64(date), 0).UTC()
}

func forwardedFrom(origin *models.MessageOrigin) (heading string, written time.Time) {
	var author string
	var date int
	switch {
	case origin.MessageOriginUser != nil:
		author, date = user(&origin.MessageOriginUser.SenderUser).Name, origin.MessageOriginUser.Date
	case origin.MessageOriginHiddenUser != nil:
		author, date = origin.MessageOriginHiddenUser.SenderUserName, origin.MessageOriginHiddenUser.Date
	case origin.MessageOriginChat != nil:
		author, date = origin.MessageOriginChat.SenderChat.Title, origin.MessageOriginChat.Date
	case origin.MessageOriginChannel != nil:
		author, date = origin.MessageOriginChannel.Chat.Title, origin.MessageOriginChannel.Date
	}
	if author == "" {
		return "Forwarded message:", timeOf(date)
	}
	return "Forwarded message from " + clip.Line(author, 130) + ":", timeOf(date)
}

// repliedTo leaves out the message that opened a topic, which all others there seem to reply to.
// Of a message in another chat, Telegram gives only the files.
func repliedTo(m *models.Message) *models.Message {
	if other := m.ExternalReply; other != nil {
		return &models.Message{
			Photo: other.Photo, Document: other.Document, Animation: other.Animation, Audio: other.Audio,
			Voice: other.Voice,
		}
	}
	if m.ReplyToMessage == nil || m.ReplyToMessage.ForumTopicCreated != nil {
		return nil
	}
	return m.ReplyToMessage
}

func textOf(m *models.Message) string {
	switch {
	case m.RichMessage != nil && m.Text == "":
		return richText(m.RichMessage)
	case m.Venue != nil:
		return fmt.Sprintf("Location: %s, %s (%.6f, %.6f)", m.Venue.Title, m.Venue.Address, m.Venue.Location.Latitude,
			m.Venue.Location.Longitude)
	case m.Location != nil:
		return fmt.Sprintf("Location: %.6f, %.6f", m.Location.Latitude, m.Location.Longitude)
	case m.Contact != nil:
		return fmt.Sprintf("Contact: %s, %s", strings.TrimSpace(m.Contact.FirstName+" "+m.Contact.LastName),
			m.Contact.PhoneNumber)
	}
	return withLinks(cmp.Or(m.Text, m.Caption), slices.Concat(m.Entities, m.CaptionEntities))
}

// withLinks writes out the addresses that hide behind words. Entities count in UTF-16 units.
func withLinks(text string, entities []models.MessageEntity) string {
	var out strings.Builder
	units, done := utf16.Encode([]rune(text)), 0
	for _, entity := range entities {
		if end := entity.Offset + entity.Length; entity.URL != "" && end > done && end <= len(units) {
			out.WriteString(string(utf16.Decode(units[done:end])) + " (" + entity.URL + ")")
			done = end
		}
	}
	return out.String() + string(utf16.Decode(units[done:]))
}

// attachments takes names and types from the message, since getFile may lose them.
func attachments(m *models.Message) []chat.Attachment {
	var file chat.Attachment
	switch {
	case len(m.Photo) > 0:
		largest := slices.MaxFunc(m.Photo, func(a, b models.PhotoSize) int {
			return a.Width*a.Height - b.Width*b.Height
		})
		file = chat.Attachment{
			Kind: chat.Photo, Ref: largest.FileID, Name: "photo.jpg", MIME: "image/jpeg",
			Size: int64(largest.FileSize),
		}
	case m.Voice != nil:
		file = chat.Attachment{
			Kind: chat.Voice, Ref: m.Voice.FileID, Name: "voice.ogg", MIME: cmp.Or(m.Voice.MimeType, "audio/ogg"),
			Size: m.Voice.FileSize,
		}
	case m.Audio != nil:
		file = chat.Attachment{
			Kind: chat.Voice, Ref: m.Audio.FileID, Name: cmp.Or(m.Audio.FileName, "audio.mp3"),
			MIME: m.Audio.MimeType, Size: m.Audio.FileSize, AudioFile: true,
		}
	case m.Document != nil && m.Animation == nil: // an animation comes as a document too
		file = chat.Attachment{
			Kind: chat.Document, Ref: m.Document.FileID, Name: m.Document.FileName, MIME: m.Document.MimeType,
			Size: m.Document.FileSize,
		}
		if slices.Contains([]string{"image/jpeg", "image/png", "image/webp"}, file.MIME) {
			file.Kind = chat.Photo // sent without compression
		}
	default:
		return nil
	}
	return []chat.Attachment{file}
}

func unsupported(m *models.Message) string {
	for _, kind := range []struct {
		name    string
		present bool
	}{
		{"sticker", m.Sticker != nil},
		{"animation", m.Animation != nil},
		{"video", m.Video != nil},
		{"video message", m.VideoNote != nil},
		{"live photo", m.LivePhoto != nil && len(m.Photo) == 0},
		{"poll", m.Poll != nil},
		{"checklist", m.Checklist != nil},
		{"dice", m.Dice != nil},
		{"game", m.Game != nil},
		{"story", m.Story != nil},
		{"paid media", m.PaidMedia != nil},
		{"invoice", m.Invoice != nil},
		{"giveaway", m.Giveaway != nil},
		{"widget", m.Widget != nil},
		{"rich message", m.RichMessage != nil && textOf(m) == ""},
	} {
		if kind.present {
			return kind.name
		}
	}
	return ""
}

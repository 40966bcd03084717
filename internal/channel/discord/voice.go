package discord

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"github.com/vigil/vigil/pkg/chat"
)

// voiceAttachment is what Discord requires to be said of a voice message's file.
type voiceAttachment struct {
	ID       int     `json:"id"`
	Filename string  `json:"filename"`
	Seconds  float64 `json:"duration_secs"`
	// Waveform is the loudness that the player draws. Vigil does not decode the sound, so it is level.
	Waveform []byte `json:"waveform"`
}

// post creates a message. A voice note that cannot be a voice message, as where the bot lacks Send Voice Messages,
// goes as a file, which Discord also plays.
func (c *Channel) post(ctx context.Context, channel string, p payload, file *chat.File) error {
	if file != nil && file.Voice != nil && file.Voice.MIME == chat.VoiceOgg {
		voice := p
		voice.Flags = discordgo.MessageFlagsIsVoiceMessage
		voice.Attachments = []voiceAttachment{{
			Filename: file.Name, Seconds: file.Voice.Duration.Seconds(), Waveform: bytes.Repeat([]byte{64}, 64),
		}}
		_, err := c.create(ctx, channel, voice, file)
		no, refused := errors.AsType[*refusal](err)
		if !refused || no.status != http.StatusBadRequest && no.status != http.StatusForbidden {
			return err
		}
	}
	_, err := c.create(ctx, channel, p, file)
	return err
}

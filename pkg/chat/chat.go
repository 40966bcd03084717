// Package chat is the interface between Vigil and a chat platform.
// A Channel translates and nothing more: who is allowed, what is stored,
// and when to retry a send are decided outside it.
package chat

import (
	"context"
	"fmt"
	"io"
	"time"
)

// Channel is one platform's adapter. Its methods are safe for concurrent use,
// and all but Listen make a single attempt.
type Channel interface {
	// Listen feeds the host until ctx ends, reconnecting by itself, and returns once its goroutines have.
	// It returns early only with an error that the owner has to fix, whose text says how.
	Listen(ctx context.Context, host Host) error

	// Split renders Markdown as pieces in the platform's own markup, each of which fits one message.
	// The same text always gives the same pieces.
	Split(markdown string) []string

	// Send returns nil once the platform has accepted m. After a crash it may be called
	// again with the same m.Key. An error is worth a retry unless it is a *RefusedError.
	Send(ctx context.Context, m Outgoing) error

	// Preview shows a piece that is still being written, in place of the preview with the given id, if any.
	// It returns the id for the next Preview or for Outgoing.Replace, or "" if the preview fades by itself.
	// An empty piece removes the preview. A preview makes no sound. PreviewOptionsFrom(ctx) gives its buttons.
	Preview(ctx context.Context, to Address, id, piece string) (string, error)

	// Typing shows that an answer is on its way, for at least TypingLasts.
	Typing(ctx context.Context, to Address) error

	// Download opens a file that came with a message. A *RefusedError says why it cannot be had.
	Download(ctx context.Context, file Attachment) (io.ReadCloser, error)

	// Limits gives the platform's limits for a chat.
	Limits(to Address) Limits
}

// Linker is a Channel on which a link can open the bot's private chat and send it "/start code".
type Linker interface {
	// StartLink makes no request. It returns "" if the bot's name is not known yet.
	StartLink(ctx context.Context, code string) string
}

// TypingLasts is how often Typing has to be repeated.
const TypingLasts = 4 * time.Second

// Limits are a platform's rates and sizes. Zero means no limit.
type Limits struct {
	// ChatGap and ChannelGap are the average time between sends to one chat, and to all chats together.
	ChatGap, ChannelGap time.Duration
	// PerMinute is the most sends and edits that a chat takes in any minute, all its threads together.
	PerMinute int
	FileBytes int64
}

// Host is what a Channel listens for.
type Host interface {
	// Receive returns nil once the messages are on disk, and only then may they be acknowledged.
	// It ignores a message whose Key it has seen before.
	Receive(ctx context.Context, messages ...Incoming) error
	// Press handles a button, and returns a short text for whoever pressed it.
	// settled reports that the buttons have done their job and can be taken away.
	Press(ctx context.Context, press Press) (answer string, settled bool, err error)
	// Commands lists what belongs in the platform's menu.
	Commands() []Command
	// Health reports the state of the connection: nil when it works, or else what is wrong.
	Health(err error)
	// Overhears reports whether the host also wants what people write in a group without addressing Vigil.
	// Those messages are passed to Receive, marked as Overheard. It does not block.
	Overhears(group Address) bool
}

// Memory keeps a channel's own notes, such as cursors, across restarts.
type Memory interface {
	// Get returns "" for a key that is not set.
	Get(ctx context.Context, key string) (string, error)
	// Set returns once the value is on disk. An empty value removes the key.
	Set(ctx context.Context, key, value string) error
	// List returns every key with the prefix, and its value.
	List(ctx context.Context, prefix string) (map[string]string, error)
}

// User is a person on a platform.
type User struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// Incoming is a message that a person addressed to Vigil. Channels leave out the rest: other bots, and in
// groups whatever is not a mention, a reply to Vigil or a command for it, unless the host overhears that group.
// Its JSON form is stored, and so is stable.
type Incoming struct {
	// Key is unique to this message on its channel.
	Key string `json:"key"`
	// ID is the platform's id of the message, for Outgoing.ReplyTo. It is empty if nothing can reply to it.
	ID      string  `json:"id,omitempty"`
	Address Address `json:"address"`
	From    User    `json:"from"`
	Group   bool    `json:"group,omitempty"`
	// Text lacks the mention of Vigil. A command reads "/name arguments", however it was entered.
	Text string `json:"text,omitempty"`
	// Quote is the text that the message replies to.
	Quote string `json:"quote,omitempty"`
	// Offered is the Outgoing.Buttons of the message that this one replies to, and is what ties a reply to a request.
	// The host decides what the reply means, so a channel passes every reply on as it is. Set it only if Vigil's own
	// account sent that message, in this chat, and never from text. Data must be exact, and Label may be shortened.
	// A platform without buttons keeps them in a field of the message that people do not see.
	Offered []Button `json:"offered,omitempty"`
	// Added is what the sender's app put with the message, such as its own instructions. It is not the sender's word.
	Added string `json:"added,omitempty"`
	// Forwarded is set if Text and Attachments are somebody else's, which the sender has passed on.
	Forwarded bool `json:"forwarded,omitempty"`
	// Written is when the sender sent the message, and FirstWritten when its author did, if it is a forward.
	// Either is zero if the platform does not say.
	Written      time.Time `json:"written,omitzero"`
	FirstWritten time.Time `json:"first_written,omitzero"`
	// Edited marks the new text of a message that may have been passed on before. Key and Written are the original's.
	Edited bool `json:"edited,omitempty"`
	// Album is shared by messages that were sent as one: several pictures, or a long text that the app cut up.
	Album       string       `json:"album,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Unsupported names content that cannot be passed on, such as "sticker".
	Unsupported string `json:"unsupported,omitempty"`
	// Overheard marks a group's message that was not addressed to Vigil, and gets no answer.
	Overheard bool `json:"overheard,omitempty"`
	// Earlier is what was overheard in the chat before this message. The host fills it in.
	Earlier string `json:"earlier,omitempty"`
}

// AttachmentKind says how an attachment is put before the model.
type AttachmentKind string

// The kinds of attachment.
const (
	Photo    AttachmentKind = "photo"
	Voice    AttachmentKind = "voice"
	Document AttachmentKind = "document"
)

// Attachment is a file that came with a message. Name and MIME come from the sender, and are unchecked.
type Attachment struct {
	Kind AttachmentKind `json:"kind"`
	// Ref is what Download needs. It holds no secret.
	Ref  string `json:"ref"`
	Name string `json:"name,omitempty"`
	MIME string `json:"mime,omitempty"`
	Size int64  `json:"size,omitempty"`
	// AudioFile marks a Voice that is a file, such as an MP3, and so is of use without a transcript too.
	AudioFile bool `json:"audio_file,omitempty"`
	// Quoted marks a file of another message, which this one replies to or forwards.
	// A voice note is then not the sender's own words.
	Quoted bool `json:"quoted,omitempty"`
}

// Outgoing is one message on the platform: a piece from Split, or a file.
type Outgoing struct {
	// Key is unique to this message, and the same on every attempt.
	Key string
	// Run is the id of the run that sent it, if one did.
	Run     string
	To      Address
	Piece   string
	File    *File
	Buttons []Button
	// Replace is the id of a preview that this piece takes the place of. The piece is sent as
	// a new message, since an edit makes no notification, and the preview is then removed.
	Replace string
	// ReplyTo is the Incoming.ID of the message that this one answers. If that is gone, this one is still sent.
	ReplyTo string
	// Written is when Vigil wrote it, which may be long before it can be sent. It is zero if that is not known.
	Written time.Time
}

// File is an attachment to send.
type File struct {
	Name string
	Data []byte
	// Voice is set if Data is speech, to be shown as a voice note. A channel that has none sends a plain file.
	Voice *VoiceNote `json:",omitempty"`
}

// VoiceNote describes a File that is speech. The file's name has the extension that goes with MIME.
type VoiceNote struct {
	// MIME is VoiceOgg, unless the speech server could only give another audio type, such as "audio/mpeg".
	MIME string
	// Duration is how long it plays. It is known for VoiceOgg, and may be zero otherwise.
	Duration time.Duration
}

// VoiceOgg is the type of Opus in an Ogg container, which is what chat apps record and play as voice notes.
const VoiceOgg = "audio/ogg"

// Button is a choice under a message. Data has at most 64 bytes.
type Button struct {
	Label string `json:"label"`
	Data  string `json:"data"`
}

// Press is a person's choice of a Button.
type Press struct {
	Address Address
	From    User
	Data    string
	// Written is when the choice was made, on a platform that can deliver one late. Elsewhere it is zero.
	Written time.Time
}

// Command is an entry in a platform's menu.
type Command struct {
	Name        string
	Description string
	// Args describes the free text that may follow, or is empty.
	Args string
}

// RefusedError is a refusal that a retry alone will not change.
type RefusedError struct {
	Reason string
	// Unreachable says that the chat takes no message at all until a person acts, as when its user has
	// blocked the bot. The message is then kept. Otherwise the refusal is of this one message, and final.
	Unreachable bool
}

func (e *RefusedError) Error() string { return e.Reason }

// RateLimitError is a platform's request to wait.
type RateLimitError struct{ Wait time.Duration }

func (e *RateLimitError) Error() string { return fmt.Sprint("rate limited for ", e.Wait) }

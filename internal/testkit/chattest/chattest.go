// Package chattest is the contract that every chat.Channel has to meet, as tests.
// An adapter runs it with its real client library against a loopback fake of its platform.
package chattest

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/vigil/vigil/pkg/chat"
)

// Platform is a fake platform as its users meet it.
// One that has no tokens, no groups or no service that could fail leaves Token, Group or FailSend zero, and is
// spared their tests.
type Platform struct {
	// Token is the valid one, and WrongToken is well formed but unknown.
	Token, WrongToken string
	// TokenKey is the setting that holds it, if that is not "token".
	TokenKey string
	// TypesInWholeChat says that a thread has no sign of typing of its own.
	TypesInWholeChat bool
	// AlwaysSounds says that the platform has no silent messages.
	AlwaysSounds bool
	// FlatThreads says that a reply is a message in a thread, and so cannot single out another message there.
	FlatThreads bool
	// BotName is what Identify returns, and Mention how people address the bot in a group.
	BotName, Mention string
	// The user whose id is Private.Chat is in Group, which holds Thread.
	Private, Group, Thread chat.Address

	// Open makes an adapter for this platform, as a new process would.
	Open func(token string, memory chat.Memory) (chat.Channel, error)
	// Post is the user writing.
	Post func(Post)
	// Command is the user picking "/name arguments" from the menu.
	Command func(in chat.Address, text string)
	// Press is the user pressing a button.
	Press func(under Shown, data string)
	// Delete is the user deleting a message, if users can.
	Delete func(Shown)
	// Block is the user blocking the bot.
	Block func()
	// FailSend answers the next send with a status. A 429 asks for seven seconds.
	// A 502 is a proxy's page that shows the token.
	FailSend func(status int)

	// Shown lists the bot's messages, Typing where it typed, Menu its commands, and Answers what it said to presses.
	// Typing and Menu are nil if the platform has none.
	Shown         func() []Shown
	Typing        func() []chat.Address
	Menu, Answers func() []string
	// Wait returns once done does, and fails the test if that takes too long.
	Wait func(what string, done func() bool)
}

// identifier is a channel that has a token to check.
type identifier interface {
	Identify(ctx context.Context) (botName string, err error)
}

// Post is a message from the user.
type Post struct {
	In      chat.Address
	Text    string
	ReplyTo *Shown
	// ByBot makes another bot its author.
	ByBot bool
	// File is attached as the given Kind.
	File []byte
	Kind chat.AttachmentKind
}

// Shown is a message of the bot's as its reader sees it now.
type Shown struct {
	ID      string
	In      chat.Address
	Text    string
	Buttons []chat.Button
	File    *chat.File
	// Silent says that it made no sound, and ReplyTo is the id of the message that it is shown to answer.
	Silent  bool
	ReplyTo string
}

// bench is one test's platform, host and adapter.
type bench struct {
	*testing.T
	Platform
	host    *Host
	channel chat.Channel
	sends   int
}

// Run tests an adapter. start makes a fresh platform for each test.
func Run(t *testing.T, start func(*testing.T) Platform) {
	for name, test := range map[string]func(*bench){
		"the token is checked":              tokenIsChecked,
		"answers go where questions came":   answersGoBack,
		"groups need a mention or a reply":  groupsNeedAddressing,
		"a group can be overheard":          groupsCanBeOverheard,
		"downtime loses nothing":            downtimeLosesNothing,
		"a failed commit is tried again":    failedCommitIsRetried,
		"a failed commit outlives a crash":  failedCommitOutlivesCrash,
		"files come in":                     filesComeIn,
		"commands come from the menu":       commandsComeIn,
		"buttons stay until settled":        buttonsStayUntilSettled,
		"a reply names what was offered":    repliesNameButtons,
		"a reply can settle buttons":        repliesSettleButtons,
		"long text arrives whole":           longTextArrivesWhole,
		"files go out":                      filesGoOut,
		"voice notes go out":                voiceNotesGoOut,
		"a preview gives way":               previewGivesWay,
		"only the answer makes a sound":     onlyTheAnswerSounds,
		"an answer replies to its question": answerReplies,
		"errors say whether to retry":       errorsSupportDecisions,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := &bench{T: t, Platform: start(t), host: NewHost(t)}
			b.restart(b.Token)
			test(b)
		})
	}
}

func (b *bench) restart(token string) {
	b.Helper()
	var err error
	b.channel, err = b.Open(token, b.host)
	b.check(err)
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// needs skips a test of what the platform lacks.
func (b *bench) needs(what string, has bool) {
	if !has {
		b.Skip("the platform has no ", what)
	}
}

// chats lists the kinds of chat that the platform has, from the private one to the thread.
func (b *bench) chats() []chat.Address {
	if b.Group == (chat.Address{}) {
		return []chat.Address{b.Private}
	}
	return []chat.Address{b.Private, b.Group, b.Thread}
}

// innermost is the thread, or the private chat of a platform that has no other.
func (b *bench) innermost() chat.Address { return cmp.Or(b.Thread, b.Private) }

// openThread makes the thread known, as a platform does once somebody has written there.
func (b *bench) openThread() {
	if b.Thread != (chat.Address{}) {
		b.Post(Post{In: b.Thread, Text: "small talk"})
	}
}

func (b *bench) identify(ctx context.Context) (string, error) {
	return b.channel.(identifier).Identify(ctx)
}

func (b *bench) say(text string) { b.Post(Post{In: b.Private, Text: text}) }

// send delivers m under a key of its own, and returns the bot's last message.
func (b *bench) send(m chat.Outgoing) Shown {
	b.Helper()
	b.sends++
	m.Key = fmt.Sprint("a key that is longer than any platform's own, number ", b.sends)
	b.check(b.channel.Send(b.Context(), m))
	shown := b.Shown()
	return shown[len(shown)-1]
}

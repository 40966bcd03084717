package slack

import (
	"cmp"
	"context"
	"errors"
	"strings"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// receipt answers a slash command. Only its sender sees it.
type receipt struct {
	Text string `json:"text"`
}

// onCommand turns "/vigil name arguments" into "/name arguments". Slack's client sends no message that starts with
// a slash, and keeps names such as /status and /help for itself. The answer is an ordinary message.
func (l *listener) onCommand(ctx context.Context, e envelope) error {
	command := decode[slackgo.SlashCommand](l.log, e.Payload)
	in := place{channel: command.ChannelID}
	// The command works in any chat, also in one between two other people.
	info, err := l.api.GetConversationInfoContext(ctx, &slackgo.GetConversationInfoInput{ChannelID: in.channel})
	err = classify(err)
	if refused(err) || err == nil && !info.IsMember && !info.IsMpIM && info.User != command.UserID {
		e.ack(receipt{"I am not in this chat. Invite me, or send the command in your chat with me."})
		return nil
	}
	text := "/" + cmp.Or(strings.TrimPrefix(strings.TrimSpace(unescape(command.Text)), "/"), "help")
	if err == nil {
		err = l.host.Receive(ctx, chat.Incoming{
			Key: "command/" + cmp.Or(command.TriggerID, e.EnvelopeID), Address: in.address(command.UserID),
			From: l.person(ctx, command.UserID), Group: !in.private(), Text: text,
		})
	}
	if err != nil {
		e.ack(receipt{"That command could not be saved. Please send it again."})
		return err
	}
	e.ack(receipt{slackutilsx.EscapeMessage(clip.Line(text, 200))})
	return nil
}

// press is the part of a block_actions payload that Vigil reads.
type press struct {
	User    struct{ ID, Name string }
	Channel struct{ ID string }
	Message slackgo.Msg
	Actions []struct{ Value string }
}

// onPress answers in a message that only whoever pressed sees, and takes away buttons that have done their job.
func (l *listener) onPress(ctx context.Context, e envelope) error {
	p := decode[press](l.log, e.Payload)
	if len(p.Actions) == 0 || p.Message.User != l.notes.bot {
		e.ack(nil)
		return nil
	}
	in := placeOf(p.Channel.ID, &p.Message)
	answer, settled, err := l.host.Press(ctx, chat.Press{
		Address: in.address(p.User.ID), From: chat.User(p.User), Data: p.Actions[0].Value,
	})
	e.ack(nil)
	if err != nil {
		answer, settled = "That did not work. Please press it again.", false
	}
	if settled {
		err = l.takeButtonsAway(ctx, in.channel, &p.Message)
	}
	if answer == "" {
		return classify(err)
	}
	options := []slackgo.MsgOption{body{text: plainBlock(clip.Short(answer, 3000))}.asEdit()}
	if in.thread != "" {
		options = append(options, slackgo.MsgOptionTS(in.thread))
	}
	_, failed := l.api.PostEphemeralContext(ctx, in.channel, p.User.ID, options...)
	return errors.Join(classify(err), classify(failed))
}

func (l *listener) takeButtonsAway(ctx context.Context, channel string, m *slackgo.Msg) error {
	bare := body{text: bodyOf(m).text}
	if bare.text == nil {
		return nil
	}
	_, _, _, err := l.api.UpdateMessageContext(ctx, channel, m.Timestamp, bare.asEdit())
	if codeOf(err) == "message_not_found" { // Stop removes the preview that it stands under.
		return nil
	}
	return err
}

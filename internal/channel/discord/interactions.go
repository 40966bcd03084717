package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// commitWait is how long the host may take before the response is deferred. Discord allows three seconds.
const commitWait = time.Second

// privateChannelContext is the context of an interaction in a group DM, or in a DM between two people.
const privateChannelContext = 2

// interaction is a slash command or a press of a button.
type interaction struct {
	ID            string                    `json:"id"`
	ApplicationID string                    `json:"application_id"`
	Token         string                    `json:"token"`
	Type          discordgo.InteractionType `json:"type"`
	GuildID       string                    `json:"guild_id"`
	ChannelID     string                    `json:"channel_id"`
	Context       int                       `json:"context"`
	Channel       place                     `json:"channel"`
	User          user                      `json:"user"` // in a direct message
	Member        struct {
		User user `json:"user"`
	} `json:"member"` // in a server
	Data struct {
		Name     string `json:"name"`
		CustomID string `json:"custom_id"`
		Options  []struct {
			Value any `json:"value"`
		} `json:"options"`
	} `json:"data"`
}

func (i *interaction) from() chat.User { return cmp.Or(i.Member.User, i.User).person() }

func (i *interaction) address() chat.Address {
	in := i.Channel
	in.ID = i.ChannelID
	if i.GuildID == "" {
		in.Type = discordgo.ChannelTypeDM
	}
	return in.address(i.from().ID)
}

// inOthersChat reports whether the interaction began in a private chat that the bot is not in. A user who has
// installed the app on their own account can use its commands anywhere.
func (i *interaction) inOthersChat() bool {
	return i.GuildID == "" && (i.Context == privateChannelContext || i.Channel.Type == discordgo.ChannelTypeGroupDM)
}

// registerCommands replaces the bot's menu. Repeating that is free of Discord's daily limit on new commands.
func (l *listener) registerCommands(ctx context.Context, applicationID string) {
	menu := []discordgo.ApplicationCommand{}
	for _, command := range l.host.Commands() {
		entry := discordgo.ApplicationCommand{
			Type: discordgo.ChatApplicationCommand, Name: command.Name,
			Description: clip.Line(cmp.Or(command.Description, command.Name), 99),
		}
		if command.Args != "" {
			entry.Options = append(entry.Options, &discordgo.ApplicationCommandOption{
				Type: discordgo.ApplicationCommandOptionString, Name: "text", Description: clip.Line(command.Args, 99),
			})
		}
		menu = append(menu, entry)
	}
	l.persist(ctx, "register the slash commands", func() error {
		err := l.call(ctx, request{
			method: http.MethodPut, url: discordgo.EndpointApplicationGlobalCommands(applicationID), body: menu,
		}, nil)
		if refused(err) {
			l.log.Warn("the slash commands were refused; typed ones still work", zap.Error(err))
			return nil
		}
		return err
	})
}

func (l *listener) interact(ctx context.Context, data []byte) {
	var err error
	switch i := decode[interaction](l.log, event{"INTERACTION_CREATE", data}); i.Type {
	case discordgo.InteractionApplicationCommand:
		err = l.onCommand(ctx, i)
	case discordgo.InteractionMessageComponent:
		err = l.onPress(ctx, i)
	}
	if err != nil && ctx.Err() == nil {
		l.log.Warn("cannot finish a command or a press", zap.Error(err))
	}
}

// onCommand closes the interaction with a receipt that only its sender sees. The answer is an ordinary message.
func (l *listener) onCommand(ctx context.Context, i *interaction) error {
	if i.inOthersChat() {
		refusal := private("I cannot answer in this chat. Send me the command in a direct message.")
		return l.respond(ctx, i, discordgo.InteractionResponseChannelMessageWithSource, &refusal)
	}
	in := chat.Incoming{
		Key: i.ID, Address: i.address(), From: i.from(), Group: i.GuildID != "", Text: "/" + i.Data.Name,
	}
	for _, option := range i.Data.Options {
		in.Text = strings.TrimSpace(fmt.Sprint(in.Text, " ", option.Value))
	}
	receipt := make(chan payload, 1)
	go func() {
		if err := l.host.Receive(ctx, in); err != nil {
			l.log.Warn("cannot store a command", zap.Error(err))
			receipt <- private("That command could not be saved. Please send it again.")
			return
		}
		receipt <- private(clip.Line(in.Text, 200))
	}()
	var err error
	select {
	case p := <-receipt:
		err = l.respond(ctx, i, discordgo.InteractionResponseChannelMessageWithSource, new(p))
	case <-time.After(commitWait):
		err = l.respond(ctx, i, discordgo.InteractionResponseDeferredChannelMessageWithSource, new(private("")))
		err = errors.Join(err, l.editOriginal(ctx, i, <-receipt))
	}
	if !in.Group {
		err = errors.Join(err, l.noteDM(ctx, in.From.ID, i.ChannelID))
	}
	return err
}

// onPress first acknowledges the press. That shows nothing in the chat, so a failure later leaves no spinner.
func (l *listener) onPress(ctx context.Context, i *interaction) error {
	late := l.respond(ctx, i, discordgo.InteractionResponseDeferredMessageUpdate, nil)
	answer, settled, err := l.host.Press(ctx, chat.Press{Address: i.address(), From: i.from(), Data: i.Data.CustomID})
	if err != nil {
		answer, settled = "That did not work. Please press it again.", false
	}
	if late != nil { // the press has counted, but its token is void
		return errors.Join(err, late)
	}
	if settled {
		bare := newPayload("")
		bare.Components = []discordgo.ActionsRow{}
		err = l.editOriginal(ctx, i, bare)
		if notFound(err) { // Stop removes the preview that it stands under.
			err = nil
		}
	}
	if answer != "" {
		url := discordgo.EndpointFollowupMessage(i.ApplicationID, i.Token)
		err = errors.Join(err, l.call(ctx, request{
			method: http.MethodPost, url: url, body: private(clip.Short(answer, 1999)), interaction: true,
		}, nil))
	}
	return err
}

// private is a message for the eyes of whoever began an interaction.
func private(content string) payload {
	p := newPayload(content)
	p.Flags = discordgo.MessageFlagsEphemeral
	return p
}

func (l *listener) respond(
	ctx context.Context, i *interaction, kind discordgo.InteractionResponseType, p *payload,
) error {
	body := struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data *payload                          `json:"data,omitempty"`
	}{kind, p}
	return l.call(ctx, request{
		method: http.MethodPost, url: discordgo.EndpointInteractionResponse(i.ID, i.Token), body: body,
		interaction: true,
	}, nil)
}

// editOriginal changes a command's response, or the message whose button was pressed.
func (l *listener) editOriginal(ctx context.Context, i *interaction, p payload) error {
	p.Flags = discordgo.MessageFlagsSuppressEmbeds // an edit cannot change who sees it
	return l.call(ctx, request{
		method: http.MethodPatch, url: discordgo.EndpointInteractionResponseActions(i.ApplicationID, i.Token),
		body: p, interaction: true,
	}, nil)
}

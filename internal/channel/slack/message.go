package slack

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"
	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/pkg/chat"
)

// fromPerson is false for bots, Slack itself, edits, and notices such as "joined the channel".
func fromPerson(m *slackgo.Msg, bot string) bool {
	written := slices.Contains([]string{
		"", slackgo.MsgSubTypeFileShare, slackgo.MsgSubTypeThreadBroadcast, slackgo.MsgSubTypeMeMessage,
	}, m.SubType)
	return written && m.BotID == "" && !slices.Contains([]string{"", bot, "USLACKBOT", "USLACK"}, m.User)
}

// take gives a message to the host if that wants it and lacks it, and notes so in the chat's cursor.
// The caller holds l.taking.
func (l *listener) take(ctx context.Context, channel string, read *cursor, m *slackgo.Msg) (taken bool, err error) {
	if !fromPerson(m, l.notes.bot) || slices.Contains(read.Taken, m.Timestamp) {
		return false, nil
	}
	if taken, err := l.pass(ctx, channel, m, false); !taken {
		return false, err
	}
	read.take(m.Timestamp)
	return true, l.notes.SetJSON(ctx, keyCursor+channel, read)
}

// onEdit ignores the changes that Slack makes by itself, such as a link's preview.
// A message that the host lacks is taken as it reads now.
func (l *listener) onEdit(ctx context.Context, change slackgo.Message) error {
	m, before := change.SubMessage, change.PreviousMessage
	if m == nil || before == nil || m.Edited == nil || m.Text == before.Text || !fromPerson(m, l.notes.bot) {
		return nil
	}
	l.taking.Lock()
	defer l.taking.Unlock()
	read, err := l.cursorOf(ctx, change.Channel)
	if err != nil {
		return err
	}
	if m.Timestamp > read.UpTo && !slices.Contains(read.Taken, m.Timestamp) {
		_, err = l.take(ctx, change.Channel, &read, m)
	} else {
		_, err = l.pass(ctx, change.Channel, m, true)
	}
	return err
}

// pass gives a message to the host, and reports whether that wanted it.
func (l *listener) pass(ctx context.Context, channel string, m *slackgo.Msg, edited bool) (bool, error) {
	in := placeOf(channel, m)
	addressed, err := l.isAddressed(ctx, in, m)
	if err != nil || !addressed && !l.host.Overhears(in.address(m.User)) {
		return false, err
	}
	out := chat.Incoming{
		// An answer is tied to a message by a mention of its author. See Send.
		Key: channel + "/" + m.Timestamp, ID: m.User,
		Address: in.address(m.User), From: l.person(ctx, m.User), Group: !in.private(), Overheard: !addressed,
		Text: l.plain(ctx, m.Text), Attachments: l.attachments(ctx, m.Files), Written: timeOf(m.Timestamp),
		Edited: edited,
	}
	var repliedTo *slackgo.Msg
	if addressed && in.thread != "" {
		if repliedTo, err = l.addThread(ctx, &out, in, m.Timestamp); err != nil {
			return false, err
		}
		if err := l.takePart(ctx, l.notes, in, m.Timestamp); err != nil {
			return false, err
		}
	}
	for _, card := range m.Attachments {
		if card.IsShare || card.IsMsgUnfurl { // A quote, so that somebody else's words are never a command.
			out.Quote, out.FirstWritten = l.plain(ctx, cmp.Or(card.Text, card.Fallback)), timeOf(card.Ts.String())
			out.Attachments = append(out.Attachments, l.quotedFiles(ctx, card.Files)...)
		}
	}
	if err := l.deliver(ctx, out); err != nil {
		return false, err
	}
	if platform.Settled(l.host, out) {
		if err := l.takeButtonsAway(ctx, channel, repliedTo); err != nil {
			l.log.Debug("cannot take the buttons away", zap.Error(classify(err)))
		}
	}
	return true, nil
}

// deliver tries until the host has the message, or ctx ends.
func (l *listener) deliver(ctx context.Context, m chat.Incoming) error {
	pause := platform.NewPauses(platform.FirstPause, platform.LongestPause)
	for {
		err := l.host.Receive(ctx, m)
		if err == nil {
			return nil
		}
		l.log.Warn("cannot store a message; trying again", zap.Error(err))
		if !pause.After(ctx, err) {
			return err
		}
	}
}

// isAddressed reports whether a message is for Vigil. In a thread that Vigil has begun or takes part in, every message
// is that mentions nobody else. @channel and user groups address nobody.
func (l *listener) isAddressed(ctx context.Context, in place, m *slackgo.Msg) (bool, error) {
	switch {
	case in.private(), strings.Contains(m.Text, "<@"+l.notes.bot+">"), strings.Contains(m.Text, "<@"+l.notes.bot+"|"):
		return true, nil
	case in.thread == "", strings.Contains(m.Text, "<@"):
		return false, nil
	case m.ParentUserId == l.notes.bot:
		return true, nil
	}
	var thread followed
	err := l.notes.GetJSON(ctx, keyThread+in.key(), &thread)
	return thread.Since != "" && thread.Since < m.Timestamp, err
}

// addThread adds and returns what a message in a thread replies to. Until Vigil has written there, that is the
// thread's first message. From then on it is the message before it, which the conversation's history has already.
func (l *listener) addThread(ctx context.Context, out *chat.Incoming, in place, ts string) (*slackgo.Msg, error) {
	thread, err := l.readThread(ctx, in, "", atOnce)
	if err != nil || len(thread) == 0 {
		return nil, err
	}
	isOwn := func(m slackgo.Message) bool { return m.User == l.notes.bot }
	first := thread[0]
	before := slices.DeleteFunc(thread[1:], func(m slackgo.Message) bool {
		return m.Timestamp >= ts || !isOwn(m) && !fromPerson(&m.Msg, l.notes.bot)
	})
	if slices.ContainsFunc(before, isOwn) {
		last := before[len(before)-1]
		if isOwn(last) {
			out.Offered = bodyOf(&last.Msg).buttons
		}
		return &last.Msg, nil
	}
	out.Quote = l.quoted(ctx, &first.Msg)
	out.Attachments = append(out.Attachments, l.quotedFiles(ctx, first.Files)...)
	if isOwn(first) {
		out.Offered = bodyOf(&first.Msg).buttons
	}
	if len(out.Offered) > 0 { // A reply to a request belongs to the conversation that asked.
		out.Address.Thread = ""
	}
	return &first.Msg, nil
}

// quoted is the text that a reader of m sees. Other apps write most of theirs in blocks and cards.
func (l *listener) quoted(ctx context.Context, m *slackgo.Msg) string {
	if b := bodyOf(m); m.User == l.notes.bot && b.text != nil {
		return b.plain()
	}
	if m.SubType == slackgo.MsgSubTypeChannelJoin || m.SubType == "tombstone" {
		return ""
	}
	lines := append([]string{m.Text}, blockLines(m.Blocks)...)
	for _, card := range m.Attachments {
		lines = append(lines, card.Pretext, card.Title, card.Text)
		for _, field := range card.Fields {
			lines = append(lines, field.Title+": "+field.Value)
		}
		lines = append(lines, blockLines(card.Blocks)...)
	}
	lines = slices.Compact(slices.DeleteFunc(lines, func(line string) bool { return line == "" }))
	return l.plain(ctx, strings.Join(lines, "\n"))
}

func blockLines(blocks slackgo.Blocks) (lines []string) {
	for _, block := range blocks.BlockSet {
		var texts []*slackgo.TextBlockObject
		switch block := block.(type) {
		case *slackgo.HeaderBlock:
			texts = append(texts, block.Text)
		case *slackgo.SectionBlock:
			texts = append(append(texts, block.Text), block.Fields...)
		}
		for _, text := range texts {
			if text != nil {
				lines = append(lines, text.Text)
			}
		}
	}
	return lines
}

var (
	// control matches a mention or a link, with a space that follows it. A typed "<" arrives as "&lt;".
	control  = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>( ?)`)
	unescape = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace
)

// plain gives a message's text as it was typed, with names for ids, and without mentions of the bot.
func (l *listener) plain(ctx context.Context, text string) string {
	text = control.ReplaceAllStringFunc(text, func(match string) string {
		parts := control.FindStringSubmatch(match)
		target, label, space := parts[1], parts[2], parts[3]
		kind, id := target[0], target[1:]
		switch {
		case target == "@"+l.notes.bot:
			return ""
		case kind == '@':
			return "@" + cmp.Or(l.person(ctx, id).Name, id) + space
		case kind == '#':
			return "#" + cmp.Or(label, id) + space
		case kind == '!':
			return cmp.Or(label, "@"+id) + space
		case label == "":
			return target + space
		case slices.Contains([]string{label, "http://" + label, "mailto:" + label, "tel:" + label}, target):
			return label + space // Slack has made a link of what was typed.
		}
		return label + " (" + target + ")" + space
	})
	return strings.TrimSpace(unescape(text))
}

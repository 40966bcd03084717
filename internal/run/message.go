package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/prose"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	maxFilesPerMessage = 10
	// maxFileBytes is for all of a message's files together. A platform may allow less for each.
	maxFileBytes = 50 << 20
	// A recurring run is shown reportLength bytes of each earlier report, and wholeReport of the last.
	reportLength, wholeReport = 800, 32 << 10
)

type messageArgs struct {
	Content string   `json:"content"`
	Files   []string `json:"files,omitempty" jsonschema:"paths to attach"`
	To      string   `json:"to,omitempty" jsonschema:"another person's name"`
}

// spokenMessageArgs are the arguments while speech is set up, so that nobody else's requests grow.
type spokenMessageArgs struct {
	messageArgs
	Aloud bool `json:"aloud,omitempty" jsonschema:"also as a voice note, if asked for aloud"`
}

// messageTool sends to the run's own address. The only others that it can name are the private chats of
// people who are let in.
func (a *active) messageTool() agent.Tool {
	const description = "Send the user a message now."
	tool := agent.NewTool("message", description, func(ctx context.Context, args messageArgs) (agent.Result, error) {
		return a.message(ctx, spokenMessageArgs{messageArgs: args})
	})
	tool.Traits = agent.TraitsFrom(a.messageTraits)
	if a.Setup.Config.Speech.On() {
		tool = agent.NewTool("message", description, a.message)
		tool.Traits = agent.TraitsFrom(func(args spokenMessageArgs) agent.Traits {
			return a.messageTraits(args.messageArgs)
		})
	}
	tool.Repeatable = true
	tool.Forms = messageForms
	return tool
}

func (a *active) messageTraits(args messageArgs) agent.Traits {
	if to, err := a.As.Recipient(a.Setup.Config, a.DB, args.To); err == nil && to.User != a.Address {
		return agent.Traits{Outward: true, Destination: to.User.String()}
	}
	return agent.Traits{Delivers: true, Says: prose.StripSilence(args.Content)}
}

func (a *active) message(ctx context.Context, args spokenMessageArgs) (agent.Result, error) {
	to, err := a.As.Recipient(a.Setup.Config, a.DB, args.To)
	if err != nil {
		return agent.Result{}, fmt.Errorf("nothing was sent: %w", err)
	}
	text := prose.StripSilence(args.Content)
	files, err := a.attachments(args.Files, to.User)
	if err != nil {
		return agent.Result{}, err
	}
	if text == "" && len(files) == 0 {
		return agent.Result{}, errors.New("nothing was sent, as there was no text; to stay silent, give the " +
			"token as your final answer")
	}
	if to.User != a.Address {
		if args.Aloud {
			return agent.Result{}, errors.New("nothing was sent, as a voice note can only go to this chat")
		}
		return a.relay(ctx, to, text, files)
	}
	var spoken string
	if args.Aloud {
		spoken = text
	}
	if prose.Unsaid(text, a.sentTexts()...) == "" {
		text = ""
		if len(files) == 0 && !args.Aloud {
			return agent.Text("The user has that already, so it was not sent again."), nil
		}
	}
	send := func(tx *store.Tx, _ *agent.Result) error {
		return errors.Join(a.send(tx, text, files), a.speak(tx, spoken))
	}
	return agent.Result{Text: "Sent.", Effect: Effect(send)}, nil
}

// attachments reads the files now, under the run's grant, so that what is sent later is what was allowed.
func (a *active) attachments(paths []string, to chat.Address) ([]chat.File, error) {
	if len(paths) > maxFilesPerMessage {
		return nil, fmt.Errorf("a message takes at most %d files; send several", maxFilesPerMessage)
	}
	each, left := int64(maxFileBytes), int64(maxFileBytes)
	if channel, err := a.engine.Outbox.Channel(to.Channel); err == nil && channel.Limits(to).FileBytes > 0 {
		each = channel.Limits(to).FileBytes
	}
	var files []chat.File
	for _, path := range paths {
		if path == "" {
			continue
		}
		data, err := a.Files.ReadFile(path, min(each, left))
		if err != nil {
			return nil, err
		}
		if len(data) == 0 {
			return nil, fmt.Errorf("%s is empty, and chats take no empty files", path)
		}
		left -= int64(len(data))
		files = append(files, chat.File{Name: filepath.Base(path), Data: []byte(a.engine.Secrets.Mask(string(data)))})
	}
	return files, nil
}

func (a *active) send(tx *store.Tx, text string, files []chat.File) error {
	if text != "" {
		if err := a.say(tx, text); err != nil {
			return err
		}
	}
	for _, file := range files {
		m := a.outgoing("(Sent the file " + file.Name + ")")
		m.File = file
		post := a.engine.Outbox.SendAndRecord
		if a.Props.Attended {
			post = a.engine.Outbox.Send
		}
		if err := post(tx, m); err != nil {
			return err
		}
	}
	return nil
}

// Report is say for a tool.
func (a *active) Report(tx *store.Tx, text string) error { return a.say(tx, text) }

// say delivers the model's words. A turn's are in the chat's history already.
func (a *active) say(tx *store.Tx, text string) error {
	if a.Props.Attended {
		return errors.Join(a.engine.Outbox.Send(tx, a.outgoing(text)), a.speakIfSpokenTo(tx, text))
	}
	if a.Origin != "" {
		if err := tx.AddReport(a.Origin, clip.Short(text, wholeReport), a.ExposedBy()); err != nil {
			return err
		}
	}
	// Only the chat's model sees the id, with which it can follow the report up.
	note := fmt.Sprintf("\n\n[From run %s]", a.ID)
	if a.Props.Continuable {
		note = fmt.Sprintf("\n\n[From run %s, which goes on from here if you steer it with runs]", a.ID)
	}
	sources, err := a.sources(tx)
	order, orderErr := a.orderOf(tx.Reader)
	details := store.StepDetails{Order: order, Sources: sources, Exposure: a.ExposedBy()}
	historyErr := tx.AddReportToHistory(a.Address, a.engine.Secrets.Mask(text), note, details)
	return errors.Join(err, orderErr, historyErr, a.engine.Outbox.Send(tx, a.outgoing(text)))
}

func (a *active) outgoing(text string) store.Outgoing {
	return store.Outgoing{To: a.Address, Run: a.ID, Text: text, Exposure: a.ExposedBy()}
}

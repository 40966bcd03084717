package run

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// maxVoiceNotes of one text last about a quarter of an hour. What is left is only written.
	maxVoiceNotes = 3
	// SpeechFault is the origin of the fault that says that speech is failing.
	SpeechFault = "speech"
)

// IsSpeech reports whether a run reads a text aloud, and so may outlast its tree.
func IsSpeech(run store.Run) bool { return PropsOf(run.Kind).Answer == ToVoice }

// hasVoiceNote reports whether the sender spoke in a message.
func hasVoiceNote(m chat.Incoming) bool {
	return !m.Forwarded && slices.ContainsFunc(m.Attachments, isOwnVoiceNote)
}

func isOwnVoiceNote(file chat.Attachment) bool {
	return file.Kind == chat.Voice && !file.AudioFile && !file.Quoted
}

// speakIfSpokenTo is speak for a turn, if one of its messages was a voice note.
func (a *active) speakIfSpokenTo(tx *store.Tx, text string) error {
	if !a.Setup.Config.Speech.On() {
		return nil
	}
	steps, err := tx.Steps(a.ID)
	if err != nil || !slices.ContainsFunc(steps, func(step store.Step) bool { return step.Details.Spoken }) {
		return err
	}
	return a.speak(tx, text)
}

// speak has a text follow as a voice note, unless the run has spoken it already. That is the work of a child run,
// so the text does not wait for it, and it is resumed, stopped, paid for and traced as any run is.
func (a *active) speak(tx *store.Tx, text string) error {
	if len(markup.Spoken(text, model.MaxSpeechInput)) == 0 {
		return nil
	}
	key := fmt.Sprintf("speech:%d:%.8x", a.ContinuedAfter, sha256.Sum256([]byte(text)))
	if _, err := tx.Child(a.Run, key); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	_, err := a.engine.Start(tx, Spec{
		Kind: store.Speech, As: a.As, Label: "Voice note", Input: chat.Incoming{Text: text}, Exposure: a.ExposedBy(),
		parent: a.Run, call: key,
	})
	return err
}

// readAloud is the Work of a speech run. Each voice note is queued in one commit with its step,
// so a run that is resumed goes on with the next.
func readAloud(ctx context.Context, run *Conversation) (string, error) {
	a := run.active
	inputs, err := a.DB.Inputs(a.ID)
	if err != nil || len(inputs) == 0 {
		return "", err
	}
	// One text at a time, since a local server would only share its processor among them.
	select {
	case a.engine.speaking <- struct{}{}:
		defer func() { <-a.engine.speaking }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if !a.Background { // Only now, so that the voice notes which went before are counted.
		if err := a.takeUpLimits(); err != nil {
			return "", err
		}
	}
	pieces := markup.Spoken(inputs[0].Message.Text, model.MaxSpeechInput)
	for i := len(a.loop.Transcript); i < min(len(pieces), maxVoiceNotes); i++ {
		if err := a.sendVoiceNote(ctx, pieces[i]); err != nil {
			return "", err
		}
	}
	return "", nil
}

func (a *active) sendVoiceNote(ctx context.Context, words string) error {
	e := a.engine
	cfg := e.Setup().Config.Speech
	if !cfg.On() { // It was turned off meanwhile.
		return nil
	}
	note, usage, err := model.Speak(ctx, cfg, words)
	if err != nil {
		return err
	}
	said := llm.Message{Role: llm.Assistant, Text: words}
	reply := llm.Reply{Message: said, Model: model.SpeechName(cfg), Usage: usage}
	return a.Write(func(tx *store.Tx) error {
		return errors.Join(
			a.addReply(tx, reply),
			e.Outbox.Send(tx, store.Outgoing{To: a.Address, Run: a.Parent, File: note}),
			e.Outbox.Recovered(tx, outbox.ToOwner, SpeechFault, "speech"),
		)
	})
}

// reportSpeechFailure tells the owner, once until speech works again. The chat has had the text.
func (e *Engine) reportSpeechFailure(tx *store.Tx, run store.Run, reason string) error {
	notice := fmt.Sprintf("⚠️ I cannot speak, so I answer in text only (run %s): %s", run.ID, reason)
	return e.Outbox.Fault(tx, outbox.ToOwner, SpeechFault, SpeechFault, notice)
}

// forgetSpeechFault ends the fault of speech that has been turned off, and so would never work again.
func (e *Engine) forgetSpeechFault(cfg *config.Config) error {
	causes, err := e.Store.FaultCauses(SpeechFault)
	if err != nil || len(causes) == 0 || cfg.Speech.On() {
		return err
	}
	return e.Store.Write(func(tx *store.Tx) error {
		_, err := tx.ClearFaults(SpeechFault)
		return err
	})
}

// OnSpeechEnd sets what is called once the end of a speech run is stored, since no TreeHook hears of that.
// It must be called before the Engine is used.
func (e *Engine) OnSpeechEnd(ended func(run string)) { e.speechEnded = ended }

package model

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// MaxSpeechInput is the most characters that /audio/speech takes in one request.
const MaxSpeechInput = 4096

// speechTimeout lets a slow processor make the longest recording, which lasts about five minutes.
const speechTimeout = 5 * time.Minute

type speechRequest struct {
	Model  string `json:"model"`
	Voice  string `json:"voice"`
	Input  string `json:"input"`
	Format string `json:"response_format"`
}

// The names of the models that speak and transcribe begin with their sections of the config.
const (
	speechPrefix        = "speech:"
	transcriptionPrefix = "transcription:"
)

// SpeechName is the name under which speech is priced and listed in usage.
func SpeechName(cfg config.Speech) string { return speechPrefix + cfg.Model }

// IsAudio reports whether a name in usage is that of a model which speaks or transcribes.
func IsAudio(name string) bool {
	return strings.HasPrefix(name, speechPrefix) || strings.HasPrefix(name, transcriptionPrefix)
}

// Speak returns text as a voice note. It makes one attempt, for which the context's Payer pays.
// Servers report no usage and charge by the character, so each character counts as a token.
func Speak(ctx context.Context, cfg config.Speech, text string) (chat.File, llm.Usage, error) {
	client := wire.Client{Endpoint: llm.Endpoint{
		Name: SpeechName(cfg), Model: cfg.Model, BaseURL: cfg.BaseURL, APIKey: strings.TrimSpace(cfg.APIKey),
	}}
	call := meter.Call{Model: SpeechName(cfg), Input: int64(utf8.RuneCountInString(text)), MaxOutput: 1}
	attempt, err := meter.Begin(ctx, call)
	if err != nil {
		return chat.File{}, llm.Usage{}, err
	}
	defer attempt.Broke(llm.Usage{})
	tooSlow := client.Fail(llm.Unavailable, "it took more than "+speechTimeout.String())
	ctx, cancel := context.WithTimeoutCause(ctx, speechTimeout, tooSlow)
	defer cancel()
	resp, err := client.PostJSON(ctx, "audio/speech", speechRequest{cfg.Model, cfg.Voice, text, "opus"})
	if wire.Unserved(err) {
		attempt.Refused()
	}
	if err != nil {
		return chat.File{}, llm.Usage{}, cmp.Or(context.Cause(ctx), err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxAudioBytes+1))
	if err != nil {
		return chat.File{}, llm.Usage{}, cmp.Or(context.Cause(ctx), err)
	}
	note, ok := voiceNote(data)
	if !ok || len(data) > maxAudioBytes {
		const reason = "its reply is not Ogg Opus, MP3 or WAV of at most 25 MiB"
		return chat.File{}, llm.Usage{}, client.Fail(llm.Unavailable, reason)
	}
	return note, attempt.Done(llm.Usage{Input: call.Input}), nil
}

// PriceSpeech makes Cost know the speech model.
func (s *Set) PriceSpeech(cfg config.Speech) {
	s.prices[SpeechName(cfg)] = &config.Price{Input: cfg.Price}
}

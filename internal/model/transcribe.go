package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

const maxAudioBytes = 25 << 20

// Transcribe returns the words in a recording, whose name gives its format. It makes one attempt, for which
// the context's Payer pays. As with speech, each character counts as a token.
func Transcribe(ctx context.Context, cfg config.Transcription, name string, audio io.Reader) (string, error) {
	if cfg.BaseURL == "" && cfg.APIKey == "" {
		return "", errors.New("voice notes need transcription.api_key or transcription.base_url in config.json")
	}
	openAI, _ := config.PresetOf("openai")
	// Self-hosted servers answer to this model name.
	base, model := cmp.Or(cfg.BaseURL, openAI.BaseURL), "whisper-1"
	if strings.HasPrefix(base, openAI.BaseURL) {
		model = "gpt-transcribe"
	}
	model = cmp.Or(cfg.Model, model)
	client := wire.Client{Endpoint: llm.Endpoint{
		Name: transcriptionPrefix + model, Model: model, BaseURL: base, APIKey: strings.TrimSpace(cfg.APIKey),
	}}
	contentType, form, err := audioForm(client.Model, name, audio)
	if err != nil {
		return "", err
	}
	attempt, err := meter.Begin(ctx, meter.Call{Model: client.Name, Input: 1, MaxOutput: 1})
	if err != nil {
		return "", err
	}
	defer attempt.Broke(llm.Usage{})
	resp, err := client.Post(ctx, "audio/transcriptions", contentType, form)
	if wire.Unserved(err) {
		attempt.Refused()
	}
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	defer resp.Body.Close()
	var answer struct{ Text *string }
	if json.NewDecoder(resp.Body).Decode(&answer) != nil || answer.Text == nil {
		return "", cmp.Or[error](context.Cause(ctx), client.Fail(llm.Unavailable, "its reply holds no text"))
	}
	text := strings.TrimSpace(*answer.Text)
	attempt.Done(llm.Usage{Input: 1, Output: int64(utf8.RuneCountInString(text))})
	return text, nil
}

// audioForm sends nothing of the file's name but its extension. Its writes are to memory, and cannot fail.
func audioForm(model, name string, audio io.Reader) (contentType string, data []byte, err error) {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if extension == "oga" || extension == "opus" || !wire.IsPlain(extension) {
		extension = "ogg" // Voice notes are Ogg files, and the services accept them under no other extension.
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("model", model)
	file, _ := form.CreateFormFile("file", "audio."+extension)
	size, err := io.Copy(file, io.LimitReader(audio, maxAudioBytes+1))
	if err != nil {
		return "", nil, fmt.Errorf("read the recording: %w", err)
	}
	if size > maxAudioBytes {
		return "", nil, fmt.Errorf("the recording is over %d MB; send it in shorter parts", maxAudioBytes>>20)
	}
	_ = form.Close()
	return form.FormDataContentType(), body.Bytes(), nil
}

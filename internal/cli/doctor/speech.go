package doctor

import (
	"context"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/pkg/chat"
)

func speech(ctx context.Context, cfg *config.Config) []Finding {
	var note chat.File
	err := connect.Within(ctx, connect.ModelPatience, func(ctx context.Context) (err error) {
		note, _, err = model.Speak(ctx, cfg.Speech, "Hello.")
		return err
	})
	findings := []Finding{verdict("speech", err, cfg.Speech.Model+" speaks")}
	if err == nil && note.Voice.MIME != chat.VoiceOgg {
		const format = "the server gives %s in place of Opus, which a chat may show as a file and not as a voice note"
		findings = append(findings, Note.of("speech", format, note.Voice.MIME))
	}
	return findings
}

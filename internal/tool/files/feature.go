package files

import (
	"context"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/secret"
)

// Feature offers read_file, write_file, edit_file, list_dir and grep.
// secrets are those that the model is shown masked.
func Feature(secrets *secret.Masker) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		seen := &conversation{run: run.Handle}
		run.OnSend(seen.watch)
		run.Offer(fileTools{run.Files, secrets, seen.views, seen.glimpsed, run.Model.Vision}.tools()...)
		return nil
	}
}

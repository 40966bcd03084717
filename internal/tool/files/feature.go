package files

import (
	"context"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/secret"
)

// Feature offers read_file, write_file, edit_file, list_dir and grep.
// secrets are those that the model is shown masked.
//
// It belongs after the Feature that shortens requests, since it has to know what the model really sees.
func Feature(secrets *secret.Masker) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		seen := &conversation{run: run.Handle}
		run.Fit(seen.watch)
		run.Offer(fileTools{run.Files, secrets, seen.views, seen.glimpsed, run.Model.Vision}.tools()...)
		return nil
	}
}

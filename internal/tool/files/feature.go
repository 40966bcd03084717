package files

import (
	"context"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/secret"
)

// Feature offers the file tools.
func Feature(secrets *secret.Masker) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		run.Offer(Tools(run.Files, secrets)...)
		return nil
	}
}

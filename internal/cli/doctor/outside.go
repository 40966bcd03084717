package doctor

import (
	"context"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
)

func outsideContent(_ context.Context, cfg *config.Config) []Finding {
	const subject = "outside content"
	switch {
	case cfg.Tools.OutsideContent == config.OutsideAllow:
		return []Finding{Note.of(subject,
			`tools.outside_content is "allow", `+
				`so a hostile page or mail can talk a model into sending your data anywhere`)}
	case !sandbox.New().HoldsToProxy():
		return []Finding{Note.of(subject,
			"this system cannot limit where a command connects, so each command after outside content asks")}
	}
	return []Finding{OK.of(subject, "a run that has read any asks before it reaches a new destination")}
}

package browser

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/secret"
)

// Feature offers the browser, if there is one, to all but visitors. keys returns the keys that a grant may use.
func (p *Pool) Feature(keys func(sandbox.Grant) proxy.Keys, secrets *secret.Masker) run.Feature {
	return func(_ context.Context, run *run.Builder) error {
		if run.As.Visitor() || !p.Available() {
			return nil
		}
		user := User{Profile: run.As.Agent.ID, Tab: run.ID, Keys: keys(run.As.Grant)}
		// A login is worth as much as its key, so a run that lacks some of its agent's keys has other cookies.
		if len(user.Keys) != len(keys(run.Setup.Config.Grant(run.As.Agent))) {
			user.Profile += "." + digestOfNames(user.Keys)
		}
		if run.Props.InChat() { // The page is still there when the user has answered.
			user.Tab = run.Address.String()
		}
		if run.As.Grant.Tools.Has("write_file") {
			user.Files = run.Files
			user.BeforeSave = func(path string) error { return run.MarkFile(path, "a file from the browser") }
		}
		if run.As.Grant.Tools.Has("read_file") {
			user.Uploads, user.Secrets = run.Files, secrets
		}
		run.OfferOnDemand("browser", p.Tool(user))
		return nil
	}
}

func digestOfNames(keys proxy.Keys) string {
	sum := sha256.New()
	for _, key := range keys {
		fmt.Fprintln(sum, key.Name)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

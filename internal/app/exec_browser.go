package app

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/tool/browser"
	"github.com/vigil/vigil/internal/tool/shell"
	"github.com/vigil/vigil/pkg/agent"
)

func (p *parts) execTool(run *run.Active) agent.Tool {
	grant := run.As.Grant
	return shell.Host{
		Cache: shell.CacheFor(filepath.Join(p.cfg.Home.State(), "cache"), grant, run.Sandbox != run.Setup.Sandbox),
		Start: run.StartProcess, BackgroundTimeout: p.cfg.Tools.Background.Timeout,
	}.Tool(run.Sandbox, grant, run.Approve, p.outside.Supervise(run, p.keys.Network(grant)))
}

func (p *parts) offerBrowser(run *run.Active) {
	if !p.browsers.Available() {
		return
	}
	user := browser.User{Profile: run.As.Agent.ID, Tab: run.ID, Keys: p.keys.Keys(run.As.Grant)}
	// A login is worth as much as its key, so a run that lacks some of its agent's keys has other cookies.
	if len(user.Keys) != len(p.keys.Keys(p.cfg.Grant(run.As.Agent))) {
		user.Profile += "." + digestOfNames(user.Keys)
	}
	if run.Kind.InChat() { // The page is still there when the user has answered.
		user.Tab = run.Address.String()
	}
	if run.As.Grant.Tools.Has("write_file") {
		user.Files = run.Files
		user.BeforeSave = func(path string) error { return run.MarkFile(path, "a file from the browser") }
	}
	run.OfferOnDemand("browser", p.browsers.Tool(user))
}

func digestOfNames(keys proxy.Keys) string {
	sum := sha256.New()
	for _, key := range keys {
		fmt.Fprintln(sum, key.Name)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/policy/credentials"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/internal/text/secret"
)

// keys checks the settings of each key. It sends no request, since it cannot know which would be harmless.
func keys(_ context.Context, cfg *config.Config) (findings []Finding) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Credentials)) {
		key, subject := cfg.Credentials[name], "key "+name
		if _, err := credentials.Roots(key); err != nil {
			findings = append(findings, Problem.of(subject, "ca_file: %v", err))
		} else if key.Plain {
			findings = append(findings, Note.of(subject, "is plain: commands hold its real value, "+
				"so a model that is misled can read it or send it to any host; "+
				"give it few rights at its service, and list it only for the agents that need it"))
		} else {
			findings = append(findings, OK.of(subject, "sent only to %s", strings.Join(key.Hosts, ", ")))
		}
		if secret.Forms(key.Value) == nil {
			findings = append(findings, Note.of(subject,
				"is too short or too common to mask, so an answer that repeats it shows it"))
		}
		hosts, ports := key.Endpoints()
		for i, host := range hosts {
			if ports[i] == "" && address.IsLoopback(host) {
				findings = append(findings, Note.of(subject,
					"goes to every port of %s, where a command can listen too; write %[1]s:PORT", host))
			}
		}
	}
	for _, agent := range cfg.Agents.Entries {
		for _, name := range agent.Credentials {
			if _, exists := cfg.Credentials[name]; !exists && !strings.Contains(name, "*") {
				findings = append(findings, Note.of("key "+name,
					"agent %s lists it, but there is none; add it with `vigil key add %s --host HOST`", agent.ID, name))
			}
		}
	}
	return findings
}

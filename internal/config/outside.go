package config

import "github.com/vigil/vigil/internal/text/lazy"

// OutsideContent says what a run may do unasked once it has read text that a stranger could have written.
type OutsideContent string

// The choices. A config that makes none has OutsideAsk.
const (
	OutsideAsk   OutsideContent = "ask"
	OutsideAllow OutsideContent = "allow"
)

var trustedHost = lazy.Regexp(`^(\[[0-9a-fA-F:.]+\]|(\*\.)?[\pL0-9_][\pL0-9_.-]*)(:\d{1,5})?$`)

func checkTrustedHosts(p *problems, hosts []string) {
	for i, host := range hosts {
		if !trustedHost().MatchString(host) {
			p.add(item("tools.trusted_hosts", i),
				`must be a host with no scheme or path, like "example.com", "*.example.com" or "nas.local:8123"`)
		}
	}
}

package sandbox

// ReadOnly returns a copy of s whose commands can write only to their own temporary folder and cache.
func (s *Sandbox) ReadOnly() *Sandbox {
	restricted := *s
	restricted.readOnly = true
	return &restricted
}

// CommandsWrite is false only if the kernel keeps this sandbox's commands from writing.
func (s *Sandbox) CommandsWrite() bool { return !s.readOnly || !s.Confines() }

func (p *plan) forbidWriting() {
	for i, r := range p.Rules {
		if r.Access == writing {
			p.Rules[i].Access = reading
		}
	}
}

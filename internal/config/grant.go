package config

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/sandbox"
)

// Grant returns the rights of an entry, or of an Agent made from Agents.Defaults under an id of its own.
func (c *Config) Grant(a Agent) sandbox.Grant {
	if g, known := c.grants[a.ID]; known {
		return g
	}
	return c.grant(a)
}

func (c *Config) grant(a Agent) sandbox.Grant {
	sub := a.Subagents
	tools := namesOrAll(a.Tools).Without(a.ExcludedTools...)
	handedDown := sandbox.NamesOf(slices.Concat(sub.DelegableTools, sub.SharedTools)...)
	g := sandbox.Grant{
		Tools:        tools,
		ChildTools:   tools.Union(handedDown).Without(sub.ExcludedTools...),
		SharedTools:  sandbox.NamesOf(sub.SharedTools...),
		Agents:       namesOrAll(sub.Allowlist),
		Credentials:  namesOrAll(a.Credentials),
		Workspace:    a.Workspace,
		Unrestricted: !*a.RestrictToWorkspace,
		MaxDepth:     *sub.MaxDepth,
		MaxPerTree:   *sub.MaxPerTree,
		ChildTimeout: sub.Timeout,
	}
	return sandbox.Narrow(c.Tools.appliedTo(g), a.Sandbox.appliedTo(g))
}

func namesOrAll(patterns []string) sandbox.Names {
	if patterns == nil {
		return sandbox.NamesOf("*")
	}
	return sandbox.NamesOf(patterns...)
}

func (s Sandbox) appliedTo(g sandbox.Grant) sandbox.Grant {
	g.ReadPaths, g.WritePaths = s.AllowReadPaths, s.AllowWritePaths
	for _, pattern := range s.DenyPaths {
		if strings.HasPrefix(pattern, "**") { // at any depth, so anywhere
			pattern = "/" + pattern
		}
		g.DenyPaths = append(g.DenyPaths, pattern)
	}
	g.Network, g.Approval = *s.Exec.Network, s.Exec.Approval
	g.ExecTimeout, g.DenyPatterns = s.Exec.Timeout, s.Exec.DenyPatterns
	g.Limits = sandbox.Limits{MemoryMiB: s.Exec.MemoryMiB, Processes: s.Exec.Processes, DiskMiB: s.Exec.DiskMiB}
	return g
}

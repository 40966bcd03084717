package sandbox

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/disk"
)

// Narrow returns the rights that both grants give. The result has a's workspace, and b's workspace grants nothing.
// Except in Limits, a limit of zero is the tightest limit; it does not mean unlimited.
func Narrow(a, b Grant) Grant {
	g := Grant{
		Tools:        a.Tools.Intersect(b.Tools),
		ChildTools:   a.ChildTools.Intersect(b.ChildTools),
		SharedTools:  a.SharedTools.Intersect(b.SharedTools),
		Agents:       a.Agents.Intersect(b.Agents),
		Credentials:  a.Credentials.Intersect(b.Credentials),
		Workspace:    a.Workspace,
		Unrestricted: a.Unrestricted && b.Unrestricted,
		DenyPaths:    merged(a.DenyPaths, b.DenyPaths),
		Bounds:       merged(a.Bounds, b.Bounds),
		Network:      a.Network && b.Network,
		Approval:     a.Approval,
		ExecTimeout:  min(a.ExecTimeout, b.ExecTimeout),
		DenyPatterns: merged(a.DenyPatterns, b.DenyPatterns),
		Limits:       a.Limits.narrow(b.Limits),
		MaxDepth:     min(a.MaxDepth, b.MaxDepth),
		MaxPerTree:   min(a.MaxPerTree, b.MaxPerTree),
		ChildTimeout: min(a.ChildTimeout, b.ChildTimeout),
	}
	if b.Approval.strictness() > a.Approval.strictness() {
		g.Approval = b.Approval
	}
	if g.Unrestricted {
		return g
	}
	g.WritePaths = commonPaths(a.writable(), b.writable())
	for _, path := range commonPaths(a.readable(), b.readable()) {
		if !insideAny(path, g.WritePaths) {
			g.ReadPaths = append(g.ReadPaths, path)
		}
	}
	for _, outer := range slices.Concat(a.readable(), b.readable()) {
		withinOuter := func(path string) bool { return path != outer && disk.Inside(path, outer) }
		if outer != "/" && slices.ContainsFunc(g.readable(), withinOuter) {
			g.Bounds = merged(g.Bounds, []string{outer})
		}
	}
	return g
}

// Child returns the grant of a child that a run with g starts as the agent whose own grant is target.
func (g Grant) Child(target Grant) Grant {
	g.Tools = g.ChildTools
	target.Tools = target.Tools.Union(g.SharedTools)
	return Narrow(g, target)
}

// Without returns g without the tools that fit the patterns, for the run and for all its descendants.
func (g Grant) Without(tools ...string) Grant {
	g.Tools = g.Tools.Without(tools...)
	g.ChildTools = g.ChildTools.Without(tools...)
	g.SharedTools = g.SharedTools.Without(tools...)
	return g
}

// Covers is true only if g has, or may pass on to a child, every right in other.
// A grant covers itself, whatever it is narrowed to, and its children.
func (g Grant) Covers(other Grant) bool {
	writable := func(path string) bool { return disk.Inside(path, g.Workspace) || insideAny(path, g.writable()) }
	readable := func(path string) bool { return writable(path) || insideAny(path, g.ReadPaths) }
	return g.Tools.Union(g.ChildTools).covers(other.Tools) &&
		g.ChildTools.covers(other.ChildTools) &&
		g.SharedTools.covers(other.SharedTools) &&
		g.Agents.covers(other.Agents) &&
		g.Credentials.covers(other.Credentials) &&
		(g.Unrestricted || !other.Unrestricted) &&
		(other.Workspace == "" || writable(other.Workspace)) &&
		all(other.WritePaths, writable) &&
		all(other.ReadPaths, readable) &&
		subset(g.DenyPaths, other.DenyPaths) &&
		(g.Network || !other.Network) &&
		g.Approval.strictness() <= other.Approval.strictness() &&
		g.ExecTimeout >= other.ExecTimeout &&
		subset(g.DenyPatterns, other.DenyPatterns) &&
		g.Limits.covers(other.Limits) &&
		g.MaxDepth >= other.MaxDepth &&
		g.MaxPerTree >= other.MaxPerTree &&
		g.ChildTimeout >= other.ChildTimeout
}

// strictness orders the modes. Unset is auto, and anything unknown asks always.
func (a Approval) strictness() int {
	switch a {
	case ApproveNever:
		return 0
	case ApproveAuto, "":
		return 1
	}
	return 2
}

// writable and readable list what is allowed besides the workspace.
func (g Grant) writable() []string {
	if g.Unrestricted {
		return []string{"/"}
	}
	return g.WritePaths
}

func (g Grant) readable() []string { return slices.Concat(g.writable(), g.ReadPaths) }

func commonPaths(a, b []string) []string {
	return widest(slices.DeleteFunc(slices.Concat(a, b), func(path string) bool {
		return !insideAny(path, a) || !insideAny(path, b)
	}), strings.Compare, disk.Inside)
}

func merged(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func subset(some, of []string) bool {
	return all(some, func(s string) bool { return slices.Contains(of, s) })
}

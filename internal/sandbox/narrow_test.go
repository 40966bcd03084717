package sandbox

import (
	"encoding/json"
	"path"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var (
	somePatterns = rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab*")), 1, 4, -1), 0, 4)
	places       = []string{"/a", "/a/b", "/a/b/c", "/ab", "/b", "/b/a", "/w1", "/w1/a", "/w2"}
	somePaths    = rapid.SliceOfN(rapid.SampledFrom(places), 0, 3)
	// everyName is all the names of up to four letters. The alphabet has one letter that is in no pattern.
	everyName = func() []string {
		names := []string{""}
		for i := 0; len(names[i]) < 4; i++ {
			names = append(names, names[i]+"a", names[i]+"b", names[i]+"c")
		}
		return names
	}()
)

func drawNames(t *rapid.T) Names {
	names := NamesOf(somePatterns.Draw(t, "patterns")...)
	if rapid.Bool().Draw(t, "excepting") {
		return names.Without(somePatterns.Draw(t, "except")...)
	}
	return names
}

func drawGrant(t *rapid.T) Grant {
	limit := func() int { return rapid.IntRange(0, 3).Draw(t, "limit") }
	return Grant{
		Tools: drawNames(t), ChildTools: drawNames(t), SharedTools: drawNames(t), Agents: drawNames(t),
		Credentials: drawNames(t),
		Workspace:   rapid.SampledFrom([]string{"/w1", "/w2"}).Draw(t, "workspace"), Unrestricted: limit() == 3,
		ReadPaths: somePaths.Draw(t, "read"), WritePaths: somePaths.Draw(t, "write"),
		DenyPaths:    somePaths.Draw(t, "deny"),
		Network:      limit() > 0,
		Approval:     []Approval{ApproveNever, ApproveAuto, "", ApproveAlways}[limit()],
		DenyPatterns: somePatterns.Draw(t, "deny patterns"),
		ExecTimeout:  time.Duration(limit()), MaxDepth: limit(), MaxPerTree: limit(),
		ChildTimeout: time.Duration(limit()),
	}
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func TestNamesAreSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, patterns := drawNames(t), drawNames(t), somePatterns.Draw(t, "without")
		before := asJSON(a)
		union, both, without, covers := a.Union(b), a.Intersect(b), a.Without(patterns...), a.covers(b)
		for _, name := range everyName {
			listed := slices.ContainsFunc(patterns, func(p string) bool { ok, _ := path.Match(p, name); return ok })
			inA, inB := a.Has(name), b.Has(name)
			if NamesOf(patterns...).Has(name) != listed || union.Has(name) != (inA || inB) ||
				both.Has(name) != (inA && inB) ||
				without.Has(name) != (inA && !listed) || covers && inB && !inA {
				t.Fatalf("wrong for %q with %s and %s", name, asJSON(a), asJSON(b))
			}
		}
		var read Names
		err := json.Unmarshal([]byte(asJSON(both)), &read)
		if err != nil || asJSON(read) != asJSON(both) || asJSON(a) != before {
			t.Fatalf("%s came back as %s: %v", asJSON(both), asJSON(read), err)
		}
		if again := both.Intersect(a).Intersect(b).Union(both); len(again.terms) > len(both.terms) {
			t.Fatalf("%s grew to %s", asJSON(both), asJSON(again))
		}
	})
}

func TestNamesJSON(t *testing.T) {
	got := asJSON([]Names{{}, NamesOf("mcp_*", "exec", "mcp_git_log").Without("mcp_*_delete", "web_*")})
	if want := `[[],[{"match":["exec"]},{"match":["mcp_*"],"except":["mcp_*_delete"]}]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// may says what a grant allows, without the code under test.
func may(g Grant, file string, write bool) bool {
	in := func(dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(d string) bool {
			return len(file) >= len(d) && (file + "/")[:len(d)+1] == d+"/"
		})
	}
	return !in(g.DenyPaths...) &&
		(g.Unrestricted || in(g.Workspace) || in(g.WritePaths...) || !write && in(g.ReadPaths...))
}

func TestRightsOnlyNarrowDownAChain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chain := []Grant{drawGrant(t)}
		for range rapid.IntRange(1, 5).Draw(t, "depth") {
			parent, target := chain[len(chain)-1], drawGrant(t)
			var child Grant // As it would come back from the store.
			if err := json.Unmarshal([]byte(asJSON(parent.Child(target))), &child); err != nil {
				t.Fatal(err)
			}
			for _, name := range everyName {
				if child.Tools.Has(name) != (parent.ChildTools.Has(name) &&
					(target.Tools.Has(name) || parent.SharedTools.Has(name))) ||
					child.ChildTools.Has(name) != (parent.ChildTools.Has(name) && target.ChildTools.Has(name)) ||
					child.Credentials.Has(name) != (parent.Credentials.Has(name) && target.Credentials.Has(name)) ||
					child.Agents.Has(name) != (parent.Agents.Has(name) && target.Agents.Has(name)) {
					t.Fatalf("wrong for the name %q", name)
				}
			}
			target.Workspace = parent.Workspace
			for _, file := range places {
				for _, write := range []bool{false, true} {
					if may(child, file, write) != (may(parent, file, write) && may(target, file, write)) {
						t.Fatalf("wrong for %s, write %v: %s", file, write, asJSON(child))
					}
				}
			}
			chain = append(chain, child)
			for _, ancestor := range chain {
				if !ancestor.Covers(child) || !ancestor.Covers(Narrow(ancestor, target)) {
					t.Fatalf("%s does not cover what came of it", asJSON(ancestor))
				}
			}
			if both := Narrow(parent, target); !target.Covers(both) {
				t.Fatalf("%s is wider than the target", asJSON(both))
			}
		}
	})
}

func TestCoversSeesEveryWidening(t *testing.T) {
	base := Grant{Workspace: "/w", ReadPaths: []string{"/r"}, DenyPaths: []string{"/r/x"}, DenyPatterns: []string{"x"},
		Approval: ApproveAuto}
	for name, widen := range map[string]func(*Grant){
		"tools":         func(g *Grant) { g.Tools = NamesOf("exec") },
		"child tools":   func(g *Grant) { g.ChildTools = NamesOf("exec") },
		"shared tools":  func(g *Grant) { g.SharedTools = NamesOf("exec") },
		"agents":        func(g *Grant) { g.Agents = NamesOf("*") },
		"credentials":   func(g *Grant) { g.Credentials = NamesOf("KEY") },
		"workspace":     func(g *Grant) { g.Workspace = "/w2" },
		"unrestricted":  func(g *Grant) { g.Unrestricted = true },
		"read":          func(g *Grant) { g.ReadPaths = []string{"/r/../etc"} },
		"write":         func(g *Grant) { g.WritePaths = []string{"/r"} },
		"deny":          func(g *Grant) { g.DenyPaths = nil },
		"network":       func(g *Grant) { g.Network = true },
		"approval":      func(g *Grant) { g.Approval = ApproveNever },
		"exec timeout":  func(g *Grant) { g.ExecTimeout++ },
		"patterns":      func(g *Grant) { g.DenyPatterns = nil },
		"depth":         func(g *Grant) { g.MaxDepth++ },
		"tree":          func(g *Grant) { g.MaxPerTree++ },
		"child timeout": func(g *Grant) { g.ChildTimeout++ },
	} {
		wider := base
		widen(&wider)
		if base.Covers(wider) || !base.Covers(Narrow(base, wider)) {
			t.Errorf("wider %s went unnoticed", name)
		}
	}
}

func TestWithoutHoldsForDescendants(t *testing.T) {
	full := Grant{Tools: NamesOf("*"), ChildTools: NamesOf("*"), SharedTools: NamesOf("exec")}
	g := full.Without("exec", "mcp_*")
	for _, g := range []Grant{g, g.Child(full), g.Child(full).Child(full)} {
		if g.Tools.Has("exec") || g.Tools.Has("mcp_late_tool") || g.SharedTools.Has("exec") || !g.Tools.Has("grep") {
			t.Errorf("got %s", asJSON(g))
		}
	}
}

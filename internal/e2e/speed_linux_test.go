package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var speedSizes = flag.String("sizes", "1,100", "the sizes of BenchmarkSpeed's inputs, where 10 is a usual one")

// A case is repeated until it has taken enough time, or has run often enough. A slow one is not repeated.
const (
	slowCPU    = 2 * time.Second
	enoughTime = 400 * time.Millisecond
	enoughRuns = 20
)

// cost is the mean of some runs.
type cost struct {
	cpu, wall time.Duration
	// peakKiB is the most memory that the processes held together, in the first run.
	peakKiB int
}

// speedRow is one case at one size.
type speedRow struct {
	index, size   int
	own, baseline cost
}

// BenchmarkSpeed prints a table of what each tool and command costs. Run it with -benchtime 1x, and choose cases
// with -bench Speed/SIZE/NAME. Some baselines need w3m, or Python's openpyxl, python-docx and icalendar.
func BenchmarkSpeed(b *testing.B) {
	var rows []speedRow
	for i, text := range strings.Split(*speedSizes, ",") {
		size, err := strconv.Atoi(text)
		must(b, err)
		b.Run(text, func(b *testing.B) {
			r := newRig(b, size)
			for index, c := range speedCases {
				if c.count == 0 && i > 0 && !c.fixed {
					continue
				}
				b.Run(c.name, func(b *testing.B) {
					own, baseline := r.measure(b, c)
					rows = append(rows, speedRow{index, size, own, baseline})
					b.ReportMetric(float64(own.wall), "ns/op")
				})
			}
		})
	}
	slices.SortStableFunc(rows, func(a, b speedRow) int { return a.index - b.index })
	fmt.Print(speedTable(rows))
}

// speedTable leaves the fixed cost of a turn or of the program's start out of a ratio, but not out of a time.
func speedTable(rows []speedRow) string {
	var table strings.Builder
	table.WriteString("\n| What | Input | CPU ms | Wall ms | Peak MiB | Baseline | CPU ms | Wall ms | Ratio |\n")
	table.WriteString("|---|---|--:|--:|--:|---|--:|--:|--:|\n")
	for _, row := range rows {
		c := speedCases[row.index]
		cells := []string{c.title(), c.inputAt(row.size), millis(row.own.cpu), millis(row.own.wall),
			strconv.Itoa(row.own.peakKiB >> 10), c.baseline.name, "", "", ""}
		switch {
		case row.baseline.cpu > 0:
			net := row.own.cpu - fixedCost(rows, row)
			cells[6], cells[7] = millis(row.baseline.cpu), millis(row.baseline.wall)
			cells[8] = fmt.Sprintf("%.1f", float64(max(net, 0))/float64(row.baseline.cpu))
		case c.baseline.name != "":
			cells[5] += ", not installed"
		}
		table.WriteString("| " + strings.Join(cells, " | ") + " |\n")
	}
	return table.String()
}

// fixedCost is the CPU time of the trivial case that comes by the same interface as a row's.
func fixedCost(rows []speedRow, of speedRow) time.Duration {
	own := speedCases[of.index]
	for _, row := range rows {
		c := speedCases[row.index]
		if c.fixed && !own.fixed && row.size == of.size && c.via == own.via {
			return row.own.cpu
		}
	}
	return 0
}

func millis(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1f", d.Seconds()*1000)
	}
	return strconv.FormatInt(d.Milliseconds(), 10)
}

// repeat returns the cost of do, which reports the CPU time of any process that it waits for. servers are the
// processes whose time and memory count too. The first run warms up and is watched for memory; if it is slow or
// cannot be repeated, it is the only one.
func repeat(once bool, servers []int, prepare func(), do func(started func(pid int)) time.Duration) cost {
	timed := func(started func(int)) cost {
		cpu, began := treeCPU(servers), time.Now()
		own := do(started)
		return cost{wall: time.Since(began), cpu: own + treeCPU(servers) - cpu}
	}
	prepare()
	memory := watchMemory(servers)
	first := timed(memory.add)
	first.peakKiB = memory.stop()
	if once || first.cpu > slowCPU {
		return first
	}
	var sum cost
	var runs time.Duration
	for began := time.Now(); runs < enoughRuns && (runs == 0 || time.Since(began) < enoughTime); runs++ {
		prepare()
		next := timed(func(int) {})
		sum.cpu += next.cpu
		sum.wall += next.wall
	}
	return cost{sum.cpu / runs, sum.wall / runs, first.peakKiB}
}

func TestEachToolAndCommandIsTimedOrHasAReason(t *testing.T) {
	t.Parallel()
	names := slices.Concat(builtInTools(t), subcommands(t, "vigil"))
	timed := map[string]bool{}
	for _, c := range speedCases {
		timed[c.name] = c.via != viaPage
	}
	for _, name := range names {
		if timed[name] == (untimed[name] != "") {
			t.Errorf("%q needs either a line in speedCases or one in untimed", name)
		}
	}
	for name := range untimed {
		if !slices.Contains(names, name) {
			t.Errorf("%q is in untimed, but there is no such tool or command", name)
		}
	}
}

// builtInTools reads the source, since no one run is offered every tool.
func builtInTools(t *testing.T) (names []string) {
	declared := regexp.MustCompile(`(?:agent\.NewTool|toolWithResult)\((?:"(\w+)"|(\w+Name)),`)
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.Contains(path, "test") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declared.FindAllStringSubmatch(string(source), -1) {
			names = append(names, cmp.Or(match[1], constant(t, path, match[2])))
		}
		return err
	}
	must(t, cmp.Or(filepath.WalkDir("../../internal", visit), filepath.WalkDir("../../pkg", visit)))
	return names
}

// constant returns the string that a file declares under a name, or else the name.
func constant(t *testing.T, path, name string) string {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	must(t, err)
	for node := range ast.Preorder(file) {
		spec, _ := node.(*ast.ValueSpec)
		for i := 0; spec != nil && i < len(spec.Values); i++ {
			if value, ok := spec.Values[i].(*ast.BasicLit); ok && spec.Names[i].Name == name {
				return strings.Trim(value.Value, `"`)
			}
		}
	}
	return name
}

// subcommands lists all that lie beneath a command, as a shell would complete them.
func subcommands(t *testing.T, command string) (names []string) {
	path, err := program()
	must(t, err)
	words := slices.Concat([]string{"__complete"}, strings.Fields(command)[1:], []string{""})
	output, err := exec.Command(path, words...).Output()
	must(t, err)
	for line := range strings.Lines(string(output)) {
		if word, _, described := strings.Cut(line, "\t"); described && word != "help" && word != "completion" {
			names = append(append(names, command+" "+word), subcommands(t, command+" "+word)...)
		}
	}
	return names
}

package file

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/yuin/goldmark/ast"

	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/text/clip"
)

// Parse reads HEARTBEAT.md. Whatever it cannot use is among the Problems, and the rest still runs.
// A file over 256 KiB, or nested over 32 deep, has no orders. Past 500 orders or 500 problems, the rest is not read.
// Callers share the result, so they must not change it.
func Parse(data []byte) File {
	if len(data) == 0 { // Most workspaces have no such file, and must not displace the one that has.
		return parse(data)
	}
	sum := sha256.Sum256(data)
	if last := lastParsed.Load(); last != nil && last.sum == sum {
		return last.file
	}
	f := parse(data)
	lastParsed.Store(&parsed{sum, f})
	return f
}

// lastParsed spares reading the same text again: each command and each listing asks for it, some several times.
var lastParsed atomic.Pointer[parsed]

type parsed struct {
	sum  [sha256.Size]byte
	file File
}

func parse(data []byte) File {
	top := section{scope: scope{written: &when.Options{}, options: &when.Options{}}}
	p := reader{batches: map[string]int{}, sections: []section{top}}
	if p.load(data) {
		p.read()
	}
	slices.SortStableFunc(p.Problems, func(a, b Problem) int { return a.Line - b.Line })
	slices.SortStableFunc(p.Blocks, func(a, b Block) int { return a.Line - b.Line })
	return p.File
}

type reader struct {
	File
	lines    []string
	batches  map[string]int // By key, the place in Batches.
	orders   int
	full     bool
	sections []section // The headings in force, outermost first.
}

// A scope is the options in force, as in a Block.
type scope struct {
	written, options *when.Options
	// fault is UnclearBlock or BrokenBlock if they, or those that they inherit, have a problem.
	fault BlockKind
}

// A section is what stands under one heading.
type section struct {
	level, line int
	title       string
	scope
	// hasOptions is about the heading itself. hasProse and hasItems include the headings below it.
	hasOptions, hasProse, hasItems bool
}

func (p *reader) read() {
	var entries []entry
	for _, b := range splitBlocks(p.lines) {
		for i := 0; i < len(b.lines) && b.node.Kind() == ast.KindParagraph; i++ {
			entries = append(entries, cutEntries(p.lines, b.line-1+i)...)
		}
	}
	for _, e := range entries {
		p.addEntry(e)
	}
	blocks := splitBlocks(p.lines)
	isItem := func(b block) bool { return b.node.Kind() == ast.KindListItem }
	proseOnly := entries == nil && !slices.ContainsFunc(blocks, isItem)
	for _, b := range blocks {
		switch kind := b.node.Kind(); {
		case kind == ast.KindThematicBreak, p.full:
		case kind == ast.KindHeading:
			p.enter(b)
		case kind == ast.KindListItem:
			for i := range p.sections {
				p.sections[i].hasItems = true
			}
			// OpenClaw's other bullets are notes, unless they are given options.
			if text := b.itemText(); text != "" && !p.addOrder(b, text, entries != nil) {
				p.addContext(b)
			}
		case proseOnly && (kind == ast.KindParagraph || kind == ast.KindBlockquote):
			p.addOrder(b, b.source(), false)
		default:
			for i := range p.sections {
				p.sections[i].hasProse = !proseOnly
			}
			p.addContext(b)
		}
	}
	p.leave(1)
	for i := 0; proseOnly && i < len(p.Batches); i++ {
		p.Batches[i].Orders = []Order{joinProse(p.Batches[i].Orders)}
	}
}

func (p *reader) section() *section { return &p.sections[len(p.sections)-1] }

func (p *reader) enter(b block) {
	level := b.node.(*ast.Heading).Level
	p.leave(level)
	title, written, err := when.CutOptions(b.title)
	inner, timed, err := p.narrow(b.title, title, written, err, ast.KindHeading)
	shown := title
	if err != nil {
		p.report(b.line, err.Error())
		shown = b.title
	}
	entered := section{level: level, line: b.line, title: title, scope: inner, hasOptions: written != nil}
	p.sections = append(p.sections, entered)
	text := strings.Repeat("#", level) + " " + shown
	p.addBlock(Block{Kind: HeadingBlock, Line: b.line, Level: level, Text: text, Timed: timed}, inner)
}

// narrow works out the scope of a heading or order. Its source was cut into text and the given options,
// or cutErr says why it could not be. timed reports whether it states a schedule itself.
func (p *reader) narrow(
	source, text string, given []when.Option, cutErr error, kind ast.NodeKind,
) (inner scope, timed bool, err error) {
	inner = p.section().scope
	err = cutErr
	if err == nil && given != nil {
		var written, options when.Options
		if written, err = inner.written.With(given); err == nil {
			options, _ = inner.options.With(given)
			inner.written, inner.options = &written, &options
		}
	}
	if err != nil {
		inner.fault = max(inner.fault, UnclearBlock)
	}
	if inner.fault != 0 && namesRights().MatchString(source) {
		inner.fault = BrokenBlock
	}
	hasTrigger := !inner.written.Schedule.IsZero() || inner.written.On != ""
	if hasTrigger || err != nil || kind != ast.KindHeading && kind != ast.KindListItem {
		return inner, err == nil && hasOption(given, "schedule"), err
	}
	var above []string
	for _, s := range p.sections {
		above = append(above, clip.Line(s.title, when.MaxPlainLine))
	}
	options := *inner.options
	options.Schedule = when.PlainSchedule(text, strings.Join(above, "\n"), kind == ast.KindHeading)
	if options.Schedule.IsZero() {
		return inner, false, nil
	}
	inner.options = &options
	return inner, true, nil
}

// namesRights finds the options that say who runs an order, where its report goes and what holds it back.
// An order that names one must not run on a guess at its meaning.
var namesRights = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[(,;]\s*` +
		`(?:(?:agent|model|to|watch|select|on)\s*:|(?:remind|paused)\b|once\s*[,;)]|until\s+\d{4}-)`)
})

func (p *reader) addBlock(b Block, in scope) {
	b.Written, b.Options = in.written, in.options
	if !p.full {
		p.Blocks = append(p.Blocks, b)
	}
}

// leave ends the sections of this level and deeper.
func (p *reader) leave(level int) {
	for s := p.section(); s.level >= level; s = p.section() {
		if s.hasOptions && s.hasProse && !s.hasItems && s.fault == 0 {
			p.report(s.line, `this heading has options but no list under it; start each task with "- "`)
		}
		p.sections = p.sections[:len(p.sections)-1]
	}
}

// addOrder records an order, or the problem that keeps it from running. If needsOptions is set and the text has
// no options, it records nothing and returns false, so that the caller can keep the text as a note.
func (p *reader) addOrder(b block, source string, needsOptions bool) bool {
	nested := nestedOptions(source)
	text, written, err := cutOrderOptions(source)
	in, timed, err := p.narrow(source, text, written, err, b.node.Kind())
	shown := Block{Kind: BrokenBlock, Line: b.line, Last: b.last(), Text: b.source(), Timed: timed, Loose: b.loose()}
	switch {
	case err != nil:
		shown.Kind = in.fault
		p.report(b.line, err.Error())
	case nested > 0:
		if !namesRights().MatchString(source) && in.fault != BrokenBlock {
			shown.Kind = UnclearBlock
		}
		const problem = "a nested item cannot have options; " +
			"make it a task of its own, or move them to the item above it"
		p.report(b.line+nested, problem)
	case in.fault != 0:
		shown.Kind = in.fault
	case needsOptions && *in.written == when.Options{}:
		return false
	case text == "":
		p.report(b.line, "these options have no task; write what to do before the parenthesis")
	case in.options.Check() != nil:
		p.report(b.line, in.options.Check().Error())
	case in.options.Between.Excludes(in.options.Schedule):
		const problem = "%q never falls within %s; change the time or the hours"
		p.report(b.line, fmt.Sprintf(problem, in.options.Schedule, in.options.Between))
	default:
		shown.Kind = OrderBlock
		if written != nil {
			marker := shown.Text[:bulletWidth(shown.Text)]
			shown.Text = marker + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(marker)))
		}
		p.add(*in.options, Order{Text: text, Heading: p.section().title, Line: b.line})
	}
	p.addBlock(shown, in)
	return true
}

func (p *reader) add(options when.Options, order Order) {
	p.orders++
	if p.orders > maxOrders {
		p.stop(order.Line, "tasks")
	}
	if p.full {
		return
	}
	key := options.Key()
	if _, known := p.batches[key]; !known {
		p.batches[key] = len(p.Batches)
		p.Batches = append(p.Batches, Batch{Key: key, Options: options})
	}
	batch := &p.Batches[p.batches[key]]
	batch.Orders = append(batch.Orders, order)
}

func (p *reader) addContext(b block) {
	fixed := p.section().fault == BrokenBlock || namesRights().MatchString(b.source())
	p.addBlock(Block{Line: b.line, Last: b.last(), Text: b.source(), Fixed: fixed}, p.section().scope)
}

func (p *reader) report(line int, text string) {
	if len(p.Problems) == maxOrders {
		p.stop(line, "problems")
	}
	if !p.full {
		p.Problems = append(p.Problems, Problem{line, text})
	}
}

func (p *reader) stop(line int, what string) {
	if !p.full {
		const problem = "the file has more than %d %s, so nothing runs from here on; remove some"
		p.Problems = append(p.Problems, Problem{line, fmt.Sprintf(problem, maxOrders, what)})
	}
	p.full = true
}

// joinProse makes one order of the paragraphs of a file that has no list.
func joinProse(paragraphs []Order) Order {
	order := paragraphs[0]
	var parts []string
	for i, paragraph := range paragraphs {
		if i > 0 && paragraph.Heading != paragraphs[i-1].Heading {
			parts = append(parts, "## "+paragraph.Heading)
		}
		parts = append(parts, paragraph.Text)
	}
	order.Text = strings.Join(parts, "\n\n")
	return order
}

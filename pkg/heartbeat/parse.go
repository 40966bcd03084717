package heartbeat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// Parse reads HEARTBEAT.md. Whatever it cannot use is among the Problems, and the rest still runs.
// A file over 256 KiB, or nested over 32 deep, has no tasks; past 500 tasks or 500 problems, the rest is not read.
func Parse(data []byte) File {
	p := reader{batches: map[string]int{}, sections: []section{{}}}
	if p.load(data) {
		p.read()
	}
	slices.SortStableFunc(p.Problems, func(a, b Problem) int { return a.Line - b.Line })
	return p.File
}

type reader struct {
	File
	lines    []string
	batches  map[string]int // By key, the place in Batches.
	tasks    int
	full     bool
	sections []section // The headings in force, outermost first.
	context  []string
}

// A section is what stands under one heading.
type section struct {
	level, line int
	title       string
	options     Options
	broken      bool // Its options, or those it inherits, have a problem.
	quoted      bool // Its title is in the context.
	// hasOptions and hasProse are about the heading itself; hasItems includes the headings below it.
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
	proseOnly := entries == nil && !slices.ContainsFunc(blocks, func(b block) bool { return b.node.Kind() == ast.KindListItem })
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
			if text := b.itemText(); text != "" && !p.addTask(text, b.line, entries != nil) {
				p.addContext(b)
			}
		case proseOnly && (kind == ast.KindParagraph || kind == ast.KindBlockquote):
			p.addTask(b.source(), b.line, false)
		default:
			p.section().hasProse = !proseOnly
			p.addContext(b)
		}
	}
	p.leave(1)
	p.Context = strings.Join(p.context, "\n\n")
	for i := 0; proseOnly && i < len(p.Batches); i++ {
		p.Batches[i].Tasks = []Task{joinProse(p.Batches[i].Tasks)}
	}
}

func (p *reader) section() *section { return &p.sections[len(p.sections)-1] }

func (p *reader) enter(b block) {
	level := b.node.(*ast.Heading).Level
	p.leave(level)
	outer := p.section()
	title, written, err := cutOptions(b.title)
	s := section{level: level, line: b.line, title: title, hasOptions: written != nil}
	if err == nil {
		s.options, err = outer.options.with(written)
	}
	if err != nil {
		p.report(b.line, err.Error())
	}
	s.broken = outer.broken || err != nil
	p.sections = append(p.sections, s)
}

// leave ends the sections of this level and deeper.
func (p *reader) leave(level int) {
	for s := p.section(); s.level >= level; s = p.section() {
		if s.hasOptions && s.hasProse && !s.hasItems && !s.broken {
			p.report(s.line, `this heading has options but no list under it; start each task with "- "`)
		}
		p.sections = p.sections[:len(p.sections)-1]
	}
}

// addTask returns false only for a text that it leaves to the caller, because it needs options and has none.
func (p *reader) addTask(text string, line int, needsOptions bool) bool {
	s := p.section()
	nested := nestedOptions(text)
	text, written, err := cutTaskOptions(text)
	options := s.options
	if err == nil {
		options, err = options.with(written)
	}
	switch {
	case err != nil:
		p.report(line, err.Error())
	case nested > 0:
		p.report(line+nested, "a nested item cannot have options; make it a task of its own, or move them to the item above it")
	case s.broken:
	case needsOptions && options == Options{}:
		return false
	case text == "":
		p.report(line, "these options have no task; write what to do before the parenthesis")
	case neverDue(options):
		p.report(line, fmt.Sprintf("%q never falls within %s; change the time or the hours", options.Schedule, options.Between))
	default:
		p.add(options, Task{Text: text, Heading: s.title, Line: line})
	}
	return true
}

// neverDue judges only a schedule on the same clock as its window. For others it depends on the owner's zone.
func neverDue(o Options) bool {
	times := o.Schedule.clocks()
	return o.Schedule.zone == nil && times != nil && !slices.ContainsFunc(times, o.Between.admits)
}

func (p *reader) add(options Options, task Task) {
	if p.tasks++; p.tasks > maxTasks {
		p.stop(task.Line, "tasks")
	}
	if p.full {
		return
	}
	folded := options
	folded.Agent = strings.ToLower(options.Agent) // No two agents' ids differ only in case.
	key := cmp.Or(folded.String(), "default")
	if _, known := p.batches[key]; !known {
		p.batches[key] = len(p.Batches)
		p.Batches = append(p.Batches, Batch{Key: key, Options: options})
	}
	batch := &p.Batches[p.batches[key]]
	batch.Tasks = append(batch.Tasks, task)
}

func (p *reader) addContext(b block) {
	if s := p.section(); s.title != "" && !s.quoted {
		s.quoted, p.context = true, append(p.context, "## "+s.title)
	}
	p.context = append(p.context, b.source())
}

func (p *reader) report(line int, text string) {
	if len(p.Problems) == maxTasks {
		p.stop(line, "problems")
	}
	if !p.full {
		p.Problems = append(p.Problems, Problem{line, text})
	}
}

func (p *reader) stop(line int, what string) {
	if !p.full {
		p.Problems = append(p.Problems, Problem{line, fmt.Sprintf("the file has more than %d %s, so nothing runs from here on; remove some", maxTasks, what)})
	}
	p.full = true
}

// joinProse makes one task of the paragraphs of a file that has no list.
func joinProse(paragraphs []Task) Task {
	task := paragraphs[0]
	var parts []string
	for i, paragraph := range paragraphs {
		if i > 0 && paragraph.Heading != paragraphs[i-1].Heading {
			parts = append(parts, "## "+paragraph.Heading)
		}
		parts = append(parts, paragraph.Text)
	}
	task.Text = strings.Join(parts, "\n\n")
	return task
}

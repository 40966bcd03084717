// This file decides which stored order each task of the file is. The file holds no ids, so a task is known by what
// an edit has left of it: its words, or failing that most of its words, or what it watches.

package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
)

// alike is the least likeness of two wordings of one task.
const alike = 0.6

// bind gives each task its row, or a new one, as it will stand once the agenda is in force. It stores nothing.
func (a *agenda) bind(rows []store.Order, now time.Time, mask func(string) string) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row store.Order) bool { return !row.InFile() })
	specs := make([]store.OrderSpec, len(a.orders))
	for i, o := range a.orders {
		specs[i] = o.spec(mask)
	}
	found := match(specs, rows)
	a.inheritBatches(found, rows)

	taken, ids := map[string]bool{}, map[int]string{} // The ids are by line, as a task may have several schedules.
	for _, row := range rows {
		taken[row.Origin], taken[row.Spec.ID] = true, true
	}
	given := map[string]bool{}
	for i, o := range a.orders {
		if id := found[i].Spec.ID; id != "" && ids[o.source.Line] == "" && !given[id] {
			ids[o.source.Line], given[id] = id, true
		}
	}
	a.byOrigin = map[string]*Order{}
	var newcomers []*Order
	for i, o := range a.orders {
		if ids[o.source.Line] == "" {
			ids[o.source.Line] = unused(taken, o.ID)
		}
		o.ID, o.Order = ids[o.source.Line], found[i]
		if o.Origin == "" {
			o.Origin = taskPrefix + o.ID
			for n := 2; taken[o.Origin]; n++ {
				o.Origin = fmt.Sprint(taskPrefix, o.ID, "-", n)
			}
			taken[o.Origin] = true
		}
		if o.Planned.IsZero() {
			newcomers = append(newcomers, o)
		}
		specs[i].ID = o.ID
		o.follow(specs[i], now)
		a.byOrigin[o.Origin] = o
	}
	for _, o := range newcomers {
		o.joinPeers(a.orders, now)
		if a.awaitsReading(o) { // Its schedule is a guess so far, so it stays new until the model has read it.
			o.Planned = time.Time{}
		}
	}
}

// unused takes an id, or another if an order has that one or has lately had it.
func unused(taken map[string]bool, id string) string {
	for taken[id] {
		id = "t" + file.Digest(id)[:7]
	}
	taken[id] = true
	return id
}

// spec is what is stored of a task.
func (o *Order) spec(mask func(string) string) store.OrderSpec {
	return store.OrderSpec{
		Text: mask(o.Text), Heading: mask(o.source.Heading), Repeat: o.Schedule.String(), On: o.On,
		Options: file.Digest(o.keyWithoutPause()), Source: sourceOf(o.Options),
	}
}

// sourceOf is a digest of what an order watches or listens to, or "". A filter does not change the place in a mailbox.
func sourceOf(o when.Options) string {
	switch {
	case o.On != "":
		return file.Digest(o.On)
	case o.Watch.Mail:
		return "mail"
	case o.Watch.IsZero():
		return ""
	}
	return file.Digest(o.Watch.String() + o.Select)
}

// follow takes a task's present words and options into its row.
func (o *Order) follow(spec store.OrderSpec, now time.Time) {
	was := o.Spec
	o.Spec = spec
	isKnown := was.ID != ""
	retimed := isKnown && (was.Repeat != spec.Repeat || was.On != spec.On)
	if retimed || o.Since.IsZero() {
		o.Since = now
	}
	o.timing.Schedule = o.timing.Schedule.From(o.Since, o.timing.Location)
	if o.Ended && isKnown && (was.Options != spec.Options || o.Once && was.Text != spec.Text) {
		o.revive()
		retimed = true
	}
	if isKnown && was.Source != spec.Source && o.timing.Schedule.Interval() > 0 {
		o.Planned = time.Time{} // The first look shows at once whether a watch works.
	}
	o.replan(now, retimed || o.Gone || o.Planned.IsZero())
}

// match returns each task's row, or a zero one. The surest pairs are made first.
func match(specs []store.OrderSpec, rows []store.Order) []store.Order {
	type pair struct {
		spec, row int
		score     float64
	}
	found, used := make([]store.Order, len(specs)), make([]bool, len(rows))
	pairUp := func(score func(spec store.OrderSpec, row store.Order) float64) {
		var pairs []pair
		for i, spec := range specs {
			for j := 0; j < len(rows) && found[i].Origin == ""; j++ {
				if used[j] || rows[j].Spec.ID == "" {
					continue
				}
				if s := score(spec, rows[j]); s > 0 {
					pairs = append(pairs, pair{i, j, s + closeness(spec, rows[j])})
				}
			}
		}
		slices.SortStableFunc(pairs, func(x, y pair) int { return cmp.Compare(y.score, x.score) })
		for _, p := range pairs {
			if found[p.spec].Origin == "" && !used[p.row] {
				found[p.spec], used[p.row] = rows[p.row], true
			}
		}
	}
	pairUp(func(spec store.OrderSpec, row store.Order) float64 { return oneIf(spec.Text == row.Spec.Text) })
	known := wordings{}
	pairUp(func(spec store.OrderSpec, row store.Order) float64 {
		if row.Gone { // It left in an earlier edit, so only its very words bring it back.
			return 0
		}
		contained, shared := known.likeness(spec.Text, row.Spec.Text)
		sameSource := spec.Source != "" && spec.Source == row.Spec.Source && spec.Options == row.Spec.Options
		return oneIf(contained >= alike || sameSource) * (1 + shared)
	})
	return found
}

// closeness decides between rows that fit a task's words equally well.
func closeness(spec store.OrderSpec, row store.Order) float64 {
	sameOptions, sameHeading := spec.Options == row.Spec.Options, spec.Heading == row.Spec.Heading
	return (4*oneIf(!row.Gone) + 2*oneIf(sameOptions) + oneIf(sameHeading)) / 100
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// wordings holds the runs of three letters in each text that has been compared. They work in any script.
type wordings map[string]map[string]bool

func (w wordings) of(text string) map[string]bool {
	if w[text] == nil {
		w[text] = map[string]bool{}
		runes := []rune(" " + strings.ToLower(letters(text)) + " ")
		for i := range len(runes) - 2 {
			w[text][string(runes[i:i+3])] = true
		}
	}
	return w[text]
}

// likeness returns the shares of the shorter and of the longer text that the other has too.
func (w wordings) likeness(a, b string) (ofShorter, ofLonger float64) {
	short, long := w.of(a), w.of(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	common := 0.0
	for part := range short {
		common += oneIf(long[part])
	}
	return common / float64(max(1, len(short))), common / float64(max(1, len(long)))
}

// firstIDs proposes an id for each task, by its line. A task keeps the one that it first had.
// Tasks with the same words are told apart by their options and their position.
func firstIDs(batches []file.Batch) map[int]string {
	lines, ids, seen := map[string]map[int]bool{}, map[int]string{}, map[string]int{}
	for _, b := range batches {
		for _, task := range b.Orders {
			if lines[task.Text] == nil {
				lines[task.Text] = map[int]bool{}
			}
			lines[task.Text][task.Line] = true
		}
	}
	for _, b := range batches {
		for _, task := range b.Orders {
			name := task.Text
			if len(lines[name]) > 1 {
				seen[b.Key+name]++
				name += fmt.Sprint(b.Key, len(lines[name]), seen[b.Key+name])
			}
			ids[task.Line] = cmp.Or(ids[task.Line], "t"+file.Digest(name)[:7])
		}
	}
	return ids
}

package document

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
)

// Prose in columns has at least proseLines lines on each side, most of them with proseWidth letters or more.
const (
	proseLines = 6
	proseWidth = 24
)

// columns writes prose that is set in columns one column after the other, and all else by tables.
func (r ruling) columns(lines []line) string {
	for start := 0; start < len(lines); start++ {
		for _, c := range lines[start].cells {
			if !isProse(c) {
				continue
			}
			left, right, end := splitAt(lines[start:], c.left-lines[start].size*1.5)
			if !allProse(left) || !allProse(right) || len(r.crossing(lines[start:start+end], c.left-1)) > 2 {
				continue
			}
			for start > 0 && lines[start-1].y-lines[start].y < 2*lines[start].size {
				if _, _, split := splitAt(lines[start-1:start], c.left-lines[start].size*1.5); split == 0 {
					break
				}
				start--
			}
			left, right, end = splitAt(lines[start:], c.left-lines[start].size*1.5)
			if strings.ContainsFunc(c.text, isRightToLeft) {
				left, right = right, left
			}
			return r.tables(lines[:start]) + r.columns(left) + r.columns(right) + r.columns(lines[start+end:])
		}
	}
	return r.tables(lines)
}

func isProse(c cell) bool {
	return len([]rune(c.text)) >= proseWidth
}

func allProse(lines []line) bool {
	var long, all int
	for _, l := range lines {
		for _, c := range l.cells {
			all++
			if isProse(c) {
				long++
			}
		}
	}
	return long >= proseLines && long*10 >= all*6
}

// splitAt parts lines into the cells that begin left and right of x, up to the first that runs across the gutter.
func splitAt(lines []line, x float64) (left, right []line, end int) {
	for _, l := range lines {
		i := slices.IndexFunc(l.cells, func(c cell) bool { return c.left >= x })
		if i < 0 {
			i = len(l.cells)
		}
		if i > 0 && l.cells[i-1].right > x+l.size*1.5 {
			break
		}
		if i > 0 {
			left = append(left, line{l.y, l.size, l.cells[:i]})
		}
		if i < len(l.cells) {
			right = append(right, line{l.y, l.size, l.cells[i:]})
		}
		end++
	}
	return left, right, end
}

// crossing returns the places of the lines that have a rule above them at x.
func (r ruling) crossing(lines []line, x float64) (places []int) {
	for i := 1; i < len(lines); i++ {
		if slices.ContainsFunc(r.level, func(rule box) bool {
			return rule.left <= x && x <= rule.right && lines[i].y < rule.top && rule.top <= lines[i-1].y
		}) {
			places = append(places, i)
		}
	}
	return places
}

// tables writes each run of lines with several cells as a table, and other lines as they are.
func (r ruling) tables(lines []line) string {
	var text strings.Builder
	for len(lines) > 0 {
		end := tableEnd(lines)
		if end > 1 {
			text.WriteString(r.table(lines[:end]))
		} else {
			var cells []string
			for _, c := range lines[0].cells {
				cells = append(cells, c.text)
			}
			text.WriteString(strings.Join(cells, " | ") + "\n")
		}
		lines = lines[end:]
	}
	return text.String()
}

// tableEnd returns how many lines belong with the first. A short line alone may be the rest of a wrapped cell.
func tableEnd(lines []line) int {
	first := lines[0].cells
	if len(first) == 1 {
		return 1
	}
	left, right, end := first[0].left, first[len(first)-1].right, 1
	for i := 1; i < len(lines); i++ {
		l := lines[i]
		gap := (lines[i-1].y - l.y) / l.size
		if gap > 6 || len(l.cells) == 1 && l.cells[0].right-l.cells[0].left > 0.7*(right-left) {
			break
		}
		left, right = min(left, l.cells[0].left), max(right, l.cells[len(l.cells)-1].right)
		if len(l.cells) > 1 || end == i && end > 1 && gap < 1.5 {
			end = i + 1
		}
	}
	return end
}

// widen stretches each cell that is alone between two rules to those rules, however its text is aligned.
func (r ruling) widen(l line) []cell {
	if len(l.cells) == 1 { // The rules around it may be the frame of the whole table.
		return l.cells
	}
	cells := slices.Clone(l.cells)
	for i, c := range l.cells {
		left, right := math.Inf(-1), math.Inf(1)
		for _, rule := range r.upright {
			switch {
			case rule.bottom > l.y || rule.top < l.y+l.size/2:
			case rule.left <= c.left+1:
				left = max(left, rule.left)
			case rule.left >= c.right-1:
				right = min(right, rule.left)
			}
		}
		alone := (i == 0 || l.cells[i-1].right <= left+1) && (i == len(cells)-1 || l.cells[i+1].left >= right-1)
		if alone && !math.IsInf(right-left, 0) {
			cells[i].left, cells[i].right = left+2, right-2
		}
	}
	return cells
}

func overlap(a, b cell) float64 { return min(a.right, b.right) - max(a.left, b.left) }

// findColumns lets the fullest rows say where the columns are. A cell across several of them changes none.
func findColumns(rows [][]cell) (columns []cell) {
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b []cell) int { return cmp.Compare(len(b), len(a)) })
	for _, row := range rows {
		for j, c := range row {
			var met []int
			for i, column := range columns {
				if overlap(c, column) > 0 {
					met = append(met, i)
				}
			}
			switch {
			case len(met) == 0:
				columns = append(columns, c)
			case j > 0 && overlap(row[j-1], columns[met[0]]) > 0 && len(met) == 1: // That column was two.
				c.right = max(c.right, columns[met[0]].right)
				columns[met[0]].right = row[j-1].right
				columns = append(columns, c)
			case len(met) == 1:
				column := &columns[met[0]]
				column.left, column.right = min(column.left, c.left), max(column.right, c.right)
			}
		}
	}
	slices.SortFunc(columns, func(a, b cell) int { return cmp.Compare(a.left, b.left) })
	return columns
}

func (r ruling) table(lines []line) string {
	rows := make([][]cell, len(lines))
	for i, l := range lines {
		rows[i] = r.widen(l)
	}
	columns := findColumns(rows)
	grid := make([][]string, len(lines))
	for i, row := range rows {
		grid[i] = make([]string, len(columns))
		for _, c := range row {
			at := max(slices.IndexFunc(columns, func(column cell) bool { return overlap(c, column) > 0 }), 0)
			if grid[i][at] != "" {
				grid[i][at] += " | "
			}
			grid[i][at] += c.text
		}
	}
	joinHeadings(grid)
	var text strings.Builder
	start := 0
	for _, end := range append(r.rowStarts(lines, columns), len(lines)) {
		for _, row := range unwrap(grid[start:end], end-start < len(lines)) {
			text.WriteString(tableRow(row))
		}
		start = end
	}
	return text.String()
}

// joinHeadings mends a column that came out as two, since its heading is set to the left and its numbers to the right.
func joinHeadings(grid [][]string) {
	for i := len(grid[0]) - 2; i >= 0; i-- {
		if grid[0][i] == "" || grid[0][i+1] != "" ||
			slices.ContainsFunc(grid[1:], func(row []string) bool { return row[i] != "" }) {
			continue
		}
		grid[0][i+1] = grid[0][i]
		for j := range grid {
			grid[j] = slices.Delete(grid[j], i, i+1)
		}
	}
}

// rowStarts returns the places of the lines that begin a row: those under a rule, or else those under a wider gap.
func (r ruling) rowStarts(lines []line, columns []cell) (starts []int) {
	starts = r.crossing(lines, (columns[0].left+columns[0].right)/2)
	for _, column := range columns[1:] {
		starts = append(starts, r.crossing(lines, (column.left+column.right)/2)...)
	}
	slices.Sort(starts)
	if starts = slices.Compact(starts); len(starts) > 1 {
		return starts
	}
	starts = nil
	for i := 1; i < len(lines); i++ {
		if lines[i-1].y-lines[i].y > 1.35*lines[i].size {
			starts = append(starts, i)
		}
	}
	return starts
}

var amount = lazy.Regexp(`^\PL*\pN\PL*$`)

// unwrap makes one row of lines that are set apart from the others, if they are wrapped cells. They are not if every
// column has several, or if one has two numbers: that is a group of rows.
func unwrap(lines [][]string, apart bool) [][]string {
	row := make([]string, len(lines[0]))
	single := false
	for i := range row {
		var parts []string
		numbers := 0
		for _, l := range lines {
			if l[i] != "" {
				parts = append(parts, l[i])
			}
			if amount().MatchString(l[i]) {
				numbers++
			}
		}
		if numbers > 1 || !apart {
			return lines
		}
		single = single || len(parts) == 1
		row[i] = strings.Join(parts, "\n")
	}
	if !single {
		return lines
	}
	return [][]string{row}
}

package terminal

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/vigil/vigil/pkg/chat"
)

const previewRows = 12

// Screen draws frames. Previews and the prompt appear only where the output is a terminal.
type Screen struct {
	mu  sync.Mutex
	out io.Writer
	// prompt is shown after each message, if set.
	prompt string
	asked  chan struct{}
	// rows is how many lines of preview stand above the cursor.
	rows    int
	buttons []chat.Button
}

// NewScreen returns a Screen that draws on out.
func NewScreen(out io.Writer, prompt string) *Screen {
	return &Screen{out: out, prompt: prompt, asked: make(chan struct{}, 1)}
}

// Asked is signalled when buttons have been shown.
func (s *Screen) Asked() <-chan struct{} { return s.asked }

// SetOutput chooses where frames go from now on.
func (s *Screen) SetOutput(out io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out = out
}

// columns is 0 for a pipe or a file.
func (s *Screen) columns() int {
	file, ok := s.out.(*os.File)
	if !ok {
		return 0
	}
	columns, _, _ := term.GetSize(int(file.Fd()))
	return columns
}

// Show draws a frame in place of the preview and the prompt.
func (s *Screen) Show(frame Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	columns := s.columns()
	if columns > 0 {
		fmt.Fprint(s.out, strings.Repeat("\x1b[A", s.rows), "\r\x1b[J")
		s.rows = 0
	}
	if frame.Preview {
		if columns > 0 && frame.Text != "" {
			s.preview(Printable(frame.Text), columns)
		}
		return
	}
	if frame.File != nil {
		frame.Text = save(*frame.File)
	}
	if frame.Text != "" {
		fmt.Fprintln(s.out, Printable(frame.Text))
	}
	if len(frame.Buttons) > 0 {
		s.buttons = frame.Buttons
		signal(s.asked)
	}
	for i, button := range frame.Buttons {
		fmt.Fprintf(s.out, "  %d) %s  (%s)\n", i+1, button.Label, button.Data)
	}
	if columns > 0 && s.prompt != "" {
		fmt.Fprint(s.out, "\n", s.prompt)
	}
}

// preview wraps by itself, with the terminal's wrapping off, so that it knows how many rows to wipe.
func (s *Screen) preview(text string, columns int) {
	rows := wrap(text, columns)
	rows = rows[max(0, len(rows)-previewRows):]
	s.rows = len(rows)
	fmt.Fprint(s.out, "\x1b[?7l\x1b[2m", strings.Join(rows, "\n"), "\x1b[0m\x1b[?7h\n")
}

func wrap(text string, columns int) (rows []string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		start, used := 0, 0
		for i, r := range line {
			needs := 1
			if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
				needs = 2
			}
			used += needs
			if used > columns {
				rows, start, used = append(rows, line[start:i]), i, needs
			}
		}
		rows = append(rows, line[start:])
	}
	return rows
}

// Choose turns the number of a button, typed straight after a request, into its command. Any other line stays as it is.
func (s *Screen) Choose(line string) (text string, chosen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	buttons := s.buttons
	s.rows, s.buttons = 0, nil // The cursor has moved on.
	if n, err := strconv.Atoi(strings.TrimSpace(line)); err == nil && n >= 1 && n <= len(buttons) {
		return buttons[n-1].Data, true
	}
	return line, false
}

// Printable keeps text from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func save(file chat.File) string {
	dir, err := os.MkdirTemp("", "vigil-file-")
	path := filepath.Join(dir, filepath.Base(file.Name))
	if err == nil {
		err = os.WriteFile(path, file.Data, 0o600)
	}
	if err != nil {
		return fmt.Sprintf("(The file %s could not be saved: %v)", file.Name, err)
	}
	return "(File: " + path + ")"
}

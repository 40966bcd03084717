package console

import (
	"bufio"
	"context"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// pasteGap is less than anybody needs to type a line, and more than lies between the lines of a paste.
const pasteGap = 50 * time.Millisecond

// lines reads the input on a goroutine that ends with the input, since a terminal's read cannot be interrupted.
func (c Console) lines(ctx context.Context) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for in := bufio.NewReader(c.In); ; {
			line, err := in.ReadString('\n')
			if line != "" && !send(ctx, lines, line) || err != nil {
				return
			}
		}
	}()
	return lines
}

// messages are the input's lines, except that those pasted into a terminal together make one.
func (c Console) messages(ctx context.Context) <-chan string {
	file, ok := c.In.(*os.File)
	pastes, lines, messages := ok && term.IsTerminal(int(file.Fd())), c.lines(ctx), make(chan string)
	go func() {
		defer close(messages)
		for line := range lines {
			if pastes {
				line = withRestOfPaste(line, lines)
			}
			if !send(ctx, messages, strings.TrimSpace(line)) {
				return
			}
		}
	}()
	return messages
}

func withRestOfPaste(first string, lines <-chan string) string {
	var text strings.Builder
	for line := first; line != ""; { // A closed channel gives "".
		text.WriteString(line)
		select {
		case line = <-lines:
		case <-time.After(pasteGap):
			line = ""
		}
	}
	return text.String()
}

func send(ctx context.Context, to chan<- string, text string) bool {
	select {
	case to <- text:
		return true
	case <-ctx.Done():
		return false
	}
}

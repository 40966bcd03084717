package inbox

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/attachments"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

// The most that is kept of one overheard line, and of all in one chat, in bytes.
const (
	maxOverheardLine = 2000
	maxOverheard     = 32 << 10
)

// contextLines is how many overheard lines a chat keeps. A topic's own entry wins over its group's.
func contextLines(cfg *config.Config, in chat.Address) int {
	for _, address := range []chat.Address{in, {Channel: in.Channel, Chat: in.Chat}} {
		i := slices.IndexFunc(cfg.Groups, func(g config.Group) bool { return g.Chat == address })
		if i >= 0 {
			return cfg.Groups[i].ContextLines
		}
	}
	return 0
}

// Overhears implements chat.Host.
func (in *Inbox) Overhears(group chat.Address) bool { return contextLines(in.Config(), group) > 0 }

// overhear keeps a line for the chat's next turn. It starts nothing, and is never taken for a command.
func (in *Inbox) overhear(tx *store.Tx, m chat.Incoming) error {
	text := m.Text
	for _, file := range m.Attachments {
		text += fmt.Sprintf(" [%s, not saved]", file.Kind)
	}
	text = clip.Line(in.Outbox.Secrets.Mask(text), maxOverheardLine)
	if text == "" {
		return nil
	}
	// The key differs from the message's own, because an album's first picture
	// is received again if a later one turns out to address Vigil.
	if first, err := tx.MarkSeen("overheard:" + Key(m)); err != nil || !first {
		return err
	}
	lines, err := tx.Overheard(m.Address)
	if err != nil {
		return err
	}
	lines = append(lines, store.Overheard{At: time.Now(), From: attachments.Speaker(m), Text: text})
	return tx.SetOverheard(m.Address, latest(lines, contextLines(in.Config(), m.Address)))
}

// latest returns at most the last n lines, and of those no more than maxOverheard.
func latest(lines []store.Overheard, n int) []store.Overheard {
	size := 0
	for i, line := range slices.Backward(lines) {
		size += len(line.Text)
		if size > maxOverheard || len(lines)-i > n {
			return lines[i+1:]
		}
	}
	return lines
}

// hear gives a message to a turn, together with what was overheard in its chat since the last.
func (in *Inbox) hear(tx *store.Tx, sender access.Identity, m chat.Incoming) (run string, err error) {
	var lines []store.Overheard
	if m.Group {
		if lines, err = tx.Overheard(m.Address); err != nil {
			return "", err
		}
	}
	cfg := in.Config()
	var earlier strings.Builder
	for _, line := range latest(lines, contextLines(cfg, m.Address)) {
		fmt.Fprintf(&earlier, "%s %s: %s\n", line.At.In(cfg.Location()).Format("Jan 2 15:04"), line.From, line.Text)
	}
	m.Earlier = strings.TrimSpace(earlier.String())
	if run, err = in.Engine.Hear(tx, sender, m); err != nil || len(lines) == 0 {
		return run, err
	}
	return run, tx.SetOverheard(m.Address, nil)
}

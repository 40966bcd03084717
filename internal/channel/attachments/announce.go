package attachments

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

const maxListed = 20

// Notify tells a chat something, and adds it to its history. The zero address stands for the owner.
type Notify func(tx *store.Tx, to chat.Address, run, text string) error

// noticePeriod is how long before a file expires its chat is told.
func noticePeriod(retention time.Duration) time.Duration { return min(7*day, retention/4) }

// inWords rounds down to days where it can.
func inWords(d time.Duration) string {
	if d >= 2*day {
		return fmt.Sprintf("%d days", d/day)
	}
	return d.String()
}

// announce tells the chats that sent some files when those will be removed. Each file is announced once.
func (notify Notify) announce(tx *store.Tx, files []store.Attachment, when string) error {
	lines := map[chat.Address][]string{}
	for _, a := range files {
		if !a.Announced.IsZero() {
			continue
		}
		a.Announced = time.Now()
		if err := tx.SetAttachment(a); err != nil {
			return err
		}
		switch _, err := os.Lstat(filepath.Join(a.Workspace, a.Path)); {
		case errors.Is(err, fs.ErrNotExist):
		case a.Guest && a.Chat == chat.Address{}: // A guest chose its name, which must stay out of the owner's history.
			lines[a.Chat] = append(lines[a.Chat], "a guest's file in "+filepath.Join(a.Workspace, folder))
		default:
			lines[a.Chat] = append(lines[a.Chat], a.Path)
		}
	}
	for to, listed := range lines {
		if more := len(listed) - maxListed; more > 0 {
			listed = append(listed[:maxListed], fmt.Sprintf("and the %d next oldest", more))
		}
		text := fmt.Sprintf("These files from the chat will be removed %s:\n%s\n"+
			"A file stays if it is moved out of %s/, which you can ask me to try. Sending it again renews it.",
			when, strings.Join(listed, "\n"), folder)
		if err := notify(tx, to, "", text); err != nil {
			return err
		}
	}
	return nil
}

func announcedFor(a store.Attachment, period time.Duration) bool {
	return !a.Announced.IsZero() && time.Since(a.Announced) >= period
}

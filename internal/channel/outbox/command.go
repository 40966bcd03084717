package outbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// Command lists the messages that wait, by chat, and drops those of a chat that will not be back.
func (o *Outbox) Command() command.Command {
	return command.New("outbox", "[drop CHAT]", "Show messages that wait to be sent", func(c command.Call) (command.Answer, error) {
		if c.Caller.Group {
			return command.Answer{}, errors.New("ask me that in a private chat")
		}
		switch word, address := command.Cut(c.Args); word {
		case "":
			return list(c.Tx.Reader)
		case "drop":
			return o.drop(c.Tx, address)
		}
		return command.Answer{}, errors.New("use outbox, or outbox drop CHAT")
	}).ForOwners()
}

func list(db *store.Reader) (command.Answer, error) {
	backlogs, err := db.Backlogs()
	if err != nil {
		return command.Answer{}, err
	}
	if len(backlogs) == 0 {
		return command.Say("No message is waiting.")
	}
	var lines []string
	for _, backlog := range backlogs {
		s, err := db.Suspension(backlog.To)
		if err != nil {
			return command.Answer{}, err
		}
		line := fmt.Sprintf("%s: %d waiting", backlog.To, backlog.Count)
		if !s.Since.IsZero() {
			line += fmt.Sprintf(", suspended for %s (%s)", roughly(time.Since(s.Since)), s.Reason)
		}
		lines = append(lines, line)
	}
	return command.Say("%s\nThey go out when their chat is back. `outbox drop CHAT` discards a chat's.", strings.Join(lines, "\n"))
}

func (o *Outbox) drop(tx *store.Tx, address string) (command.Answer, error) {
	to, err := chat.ParseAddress(address)
	if err != nil {
		return command.Answer{}, err
	}
	queue, err := tx.Queue()
	if err != nil {
		return command.Answer{}, err
	}
	queue = slices.DeleteFunc(queue, func(q store.QueueEntry) bool { return q.To != to })
	if len(queue) == 0 {
		return command.Answer{}, fmt.Errorf("no message waits for %s; see /outbox", to)
	}
	for _, q := range queue {
		if _, err := o.Withdraw(tx, to, q.Key); err != nil {
			return command.Answer{}, err
		}
	}
	return command.Say("Dropped what waited for %s: %d in all.", to, len(queue))
}

package api

import (
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/pkg/chat"
)

// The operations on messages that wait to be sent.
var (
	ListOutbox = Declare[None]("outbox", PrivateOwner, Reads, outboxInWords)
	// DropOutbox discards those of a chat that will not be back.
	DropOutbox = Declare[ByAddress]("drop-outbox", PrivateOwner, Writes, Said)
)

// ByAddress is the request that names a chat or a user.
type ByAddress struct {
	Address chat.Address `json:"address"`
}

// AddOutbox adds the operations on messages that wait to be sent.
func (s *Service) AddOutbox() {
	Handle(s, ListOutbox, func(c Call, _ None) ([]outbox.Waiting, error) { return outbox.ListWaiting(c.Tx.Reader) })
	Handle(s, DropOutbox, s.dropOutbox)
	s.AddCommands(Command{"outbox [drop CHAT]", "Show messages that wait to be sent", ListOutbox.Info, parseOutbox})
}

func parseOutbox(args string) (Request, error) {
	switch word, address := Cut(args); word {
	case "":
		return ListOutbox.With(None{}), nil
	case "drop":
		to, err := chat.ParseAddress(address)
		return DropOutbox.With(ByAddress{to}), err
	}
	return Request{}, errors.New("use outbox, or outbox drop CHAT")
}

func (s *Service) dropOutbox(c Call, r ByAddress) (Message, error) {
	dropped, err := s.Outbox.Discard(c.Tx, r.Address)
	if err == nil && dropped == 0 {
		err = fmt.Errorf("no message waits for %s; see /outbox", r.Address)
	}
	return Say(fmt.Sprintf("Dropped what waited for %s: %d in all.", r.Address, dropped), err)
}

func outboxInWords(_ Call, all []outbox.Waiting) Words {
	if len(all) == 0 {
		return Words{Text: "No message is waiting."}
	}
	var text strings.Builder
	for _, waiting := range all {
		fmt.Fprintln(&text, waiting)
	}
	return Words{Text: text.String() + "They go out when their chat is back. `outbox drop CHAT` discards a chat's."}
}

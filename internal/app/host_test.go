package app_test

import (
	"context"

	"github.com/vigil/vigil/pkg/chat"
)

// intercom is a host's channel on which a stranger and then the owner speak once.
type intercom struct {
	chat.Channel
	sent chan chat.Outgoing
}

func (intercom) Limits(chat.Address) chat.Limits { return chat.Limits{} }
func (intercom) Split(markdown string) []string  { return []string{markdown} }

func (intercom) Typing(context.Context, chat.Address) error { return nil }
func (intercom) Preview(context.Context, chat.Address, string, string) (string, error) {
	return "", nil
}

func (i intercom) Send(_ context.Context, m chat.Outgoing) error {
	i.sent <- m
	return nil
}

func (intercom) Listen(ctx context.Context, host chat.Host) error {
	for _, user := range []string{"burglar", "ann"} {
		m := chat.Incoming{
			Key:     user,
			Address: chat.Address{Channel: "intercom", Chat: user},
			From:    chat.User{ID: user},
			Text:    "Lights, please",
		}
		if err := host.Receive(ctx, m); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

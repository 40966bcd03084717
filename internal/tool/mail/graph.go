package mail

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"

	"github.com/emersion/go-smtp"

	"github.com/vigil/vigil/internal/tool/graph"
)

// submitToGraph is submit for a Microsoft account without SMTP. The recipients are those in the message's headers,
// Bcc too, and Microsoft puts the copy in Sent.
func (m *outgoing) submitToGraph(ctx context.Context, raw []byte, begin func() error) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	if err := begin(); err != nil {
		return NotSent, err
	}
	err := graph.New(m.account.OAuth, m.account.tokens.sending).Do(ctx, graph.Request{
		Method: http.MethodPost, Path: "/me/sendMail", Header: http.Header{"Content-Type": {"text/plain"}},
		Body: base64.StdEncoding.AppendEncode(nil, raw),
	}, nil)
	switch {
	case err == nil:
		return Sent, nil
	case errors.Is(err, graph.ErrUnanswered):
		return Unknown, m.account.failure(err)
	}
	return NotSent, m.account.failure(err)
}

// checkSending goes as far as it can without a message: Graph has no dry run, so there a token has to do.
func (a account) checkSending(ctx context.Context) error {
	if !a.Graph {
		return a.withSMTP(ctx, func(*smtp.Client) error { return nil })
	}
	if _, err := a.tokens.sending.Token(ctx, ""); err != nil {
		return a.failure(err)
	}
	return nil
}

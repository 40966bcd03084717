package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"unicode"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// withSMTP connects over TLS, logs in, calls work and hangs up.
func (a account) withSMTP(ctx context.Context, work func(*smtp.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	client, err := a.dialSMTP(ctx)
	if err == nil {
		err = a.logInSMTP(ctx, client)
	}
	if err == nil {
		err = work(client)
	}
	switch {
	case err == nil:
		_ = client.Quit() // The work is done either way.
		return nil
	case ctx.Err() != nil:
		err = fmt.Errorf(`%s did not answer in time; check "smtp": %w`, a.SMTP.Server, ctx.Err())
	}
	return a.failure(err)
}

// dialSMTP returns a connection that lasts as long as ctx.
func (a account) dialSMTP(ctx context.Context) (client *smtp.Client, err error) {
	host, port, err := net.SplitHostPort(a.SMTP.Server)
	if err != nil {
		host, port = strings.Trim(a.SMTP.Server, "[]"), "465"
		if a.SMTP.StartTLS {
			port = "587"
		}
	}
	trust, err := a.tlsConfig(host)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf(`cannot connect; check "smtp.server" and the network: %w`, err)
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	if a.SMTP.StartTLS || port == "587" || port == "25" {
		client, err = smtp.NewClientStartTLS(conn, trust)
	} else {
		client = smtp.NewClient(tls.Client(conn, trust))
	}
	if err == nil {
		err = client.Hello("localhost") // The handshake happens here.
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return nil, untrusted("smtp.server", err)
	} else if err != nil {
		return nil, fmt.Errorf(`no TLS; port 465 usually wants "smtp.starttls": false, and others true: %w`, err)
	}
	return client, nil
}

func (a account) logInSMTP(ctx context.Context, client *smtp.Client) error {
	if wanted, _ := client.Extension("AUTH"); !wanted { // A relay that knows its senders by their network.
		return nil
	}
	username := cmp.Or(a.SMTP.Username, a.Username)
	if a.OAuth.IsSet() && a.SMTP.Password == "" {
		return logInWithToken(ctx, a.tokens.sending, username,
			func(login *xoauth2) error { return client.Auth(login) },
			func(err error) bool { return errors.As(err, new(*smtp.SMTPError)) },
			`that SMTP is switched on for that account; a Microsoft account can send with "graph": true instead`)
	}
	password := cmp.Or(a.SMTP.Password, a.Password)
	login := sasl.NewPlainClient("", username, password)
	if !client.SupportsAuth(sasl.Plain) {
		login = &loginAnswers{username, password}
	}
	err := client.Auth(login)
	if errors.As(err, new(*smtp.SMTPError)) {
		return fmt.Errorf(`the SMTP login was refused; check "username" and "password", `+
			`or give "smtp" its own: %w`, err)
	}
	return err
}

// loginAnswers is AUTH LOGIN, which answers two prompts in order. go-sasl's own insists on one wording of them.
type loginAnswers []string

func (*loginAnswers) Start() (mechanism string, first []byte, err error) { return sasl.Login, nil, nil }

func (l *loginAnswers) Next([]byte) ([]byte, error) {
	if len(*l) == 0 {
		return nil, sasl.ErrUnexpectedServerChallenge
	}
	answer := (*l)[0]
	*l = (*l)[1:]
	return []byte(answer), nil
}

// submit sends a message to all of its recipients or to none. It calls begin before the message can have been taken.
// With an error, the outcome is Unknown if the server fell silent after that.
func (m *outgoing) submit(ctx context.Context, raw []byte, begin func() error) (outcome Outcome, err error) {
	if m.account.Graph {
		return m.submitToGraph(ctx, raw, begin)
	}
	err = m.account.withSMTP(ctx, func(client *smtp.Client) error {
		recipients := m.recipients()
		international := strings.ContainsFunc(m.from.Address+strings.Join(recipients, ""), func(r rune) bool {
			return r > unicode.MaxASCII
		})
		options := &smtp.MailOptions{Size: int64(len(raw)), UTF8: international}
		if err := client.Mail(m.from.Address, options); err != nil {
			return fmt.Errorf("the server takes no such message from %s: %w", m.from.Address, err)
		}
		for _, recipient := range recipients {
			if err := client.Rcpt(recipient, nil); err != nil {
				return fmt.Errorf("the server takes no mail for %s: %w", recipient, err)
			}
		}
		body, err := client.Data()
		if err != nil {
			return err
		}
		if _, err := body.Write(raw); err != nil {
			return err
		}
		if err := begin(); err != nil { // Hanging up before the closing dot discards the message.
			return err
		}
		switch err = body.Close(); {
		case err == nil:
			outcome = Sent
		case errors.As(err, new(*smtp.SMTPError)):
			err = fmt.Errorf("the server refused the message: %w", err)
		default:
			outcome = Unknown
		}
		return err
	})
	return outcome, err
}

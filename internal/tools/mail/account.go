package mail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/config"
)

const (
	visitTimeout  = time.Minute
	maxVisitBytes = 16 << 20
)

type account struct {
	config.Mailbox
	number int // Its place in the config, from 1.
}

func (a account) label() string  { return clip.Line(cmp.Or(a.Name, a.Username), 60) }
func (a account) folder() string { return cmp.Or(a.Folder, "INBOX") }

// key names the account in a position, whatever it is called and wherever it is listed.
func (a account) key() string {
	sum := sha256.Sum256([]byte(a.Server + "\n" + a.Username + "\n" + a.folder()))
	return fmt.Sprintf("%x", sum[:8])
}

// A session is a connection with the account's folder open read-only.
type session struct {
	*imapclient.Client
	number   int
	validity uint32
	messages uint32
	// open connects, in place of any earlier connection.
	open func() error
}

// reopen connects again, because the client hangs up at an answer that it cannot parse.
func (s *session) reopen() error {
	before := s.validity
	if err := s.open(); err != nil {
		return err
	}
	if s.validity != before {
		return errors.New("the server has just renumbered the folder; try again")
	}
	return nil
}

func (s *session) hangUp() {
	if s.Client != nil {
		s.Close()
	}
}

// visit connects, calls work and hangs up. Its errors name the account and never hold the password.
func (a account) visit(ctx context.Context, work func(*session) error) error {
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	err := a.connect(ctx, work)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("mail account %s: %s did not answer in time; check \"server\" and \"starttls\": %w", a.label(), a.Server, ctx.Err())
	}
	cause := err.Error()
	if a.Password != "" { // A server may quote what it was sent.
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(a.Password)
		cause = strings.NewReplacer(quoted, "[password]", a.Password, "[password]").Replace(cause)
	}
	return fmt.Errorf("mail account %s: %s", a.label(), clip.Line(cause, 400))
}

func (a account) connect(ctx context.Context, work func(*session) error) error {
	s := &session{number: a.number}
	s.open = func() error { s.hangUp(); return a.open(ctx, s) }
	defer s.hangUp()
	if err := s.open(); err != nil {
		return err
	}
	if err := work(s); err != nil {
		return err
	}
	_ = s.Logout().Wait() // The work is done either way.
	return nil
}

// open gives s a connection, which lasts at most as long as ctx.
func (a account) open(ctx context.Context, s *session) error {
	host, port, err := net.SplitHostPort(a.Server)
	if err != nil {
		if host, port = strings.Trim(a.Server, "[]"), "993"; a.StartTLS {
			port = "143"
		}
	}
	trust, err := a.tlsConfig(host)
	if err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return fmt.Errorf("cannot connect; check \"server\" and the network: %w", err)
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	client, err := a.secure(ctx, &cappedConn{conn, maxVisitBytes}, trust)
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return fmt.Errorf("the certificate is not trusted; check \"server\", or set \"ca_file\" for a server of your own: %w", err)
	} else if err != nil {
		return fmt.Errorf("no TLS; port 993 usually wants \"starttls\": false, and port 143 true: %w", err)
	}
	s.Client = client
	if err := client.Login(a.Username, a.Password).Wait(); err != nil {
		return explain(err, `the login was refused; check "username" and "password" (many providers want an app password)`)
	}
	folder, err := client.Select(a.folder(), &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return explain(err, fmt.Sprintf(`cannot open %q; check "folder"`, a.folder()))
	}
	s.validity, s.messages = folder.UIDValidity, folder.NumMessages
	return nil
}

// explain adds advice to a refusal by the server, but not to a broken connection.
func explain(err error, advice string) error {
	if errors.As(err, new(*imap.Error)) {
		return fmt.Errorf("%s: %w", advice, err)
	}
	return err
}

func (a account) tlsConfig(host string) (*tls.Config, error) {
	trust := &tls.Config{ServerName: host}
	if a.CAFile == "" {
		return trust, nil
	}
	pem, err := os.ReadFile(a.CAFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read \"ca_file\": %w", err)
	}
	if trust.RootCAs, err = x509.SystemCertPool(); err != nil {
		trust.RootCAs = x509.NewCertPool()
	}
	if !trust.RootCAs.AppendCertsFromPEM(pem) {
		return nil, errors.New(`"ca_file" holds no certificate; it must be in PEM form`)
	}
	return trust, nil
}

func (a account) secure(ctx context.Context, conn net.Conn, trust *tls.Config) (*imapclient.Client, error) {
	options := &imapclient.Options{TLSConfig: trust}
	if a.StartTLS {
		return imapclient.NewStartTLS(conn, options)
	}
	secured := tls.Client(conn, trust)
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	return imapclient.New(secured, options), nil
}

// cappedConn fails once the server has sent too much, because the client keeps what it reads.
type cappedConn struct {
	net.Conn
	left int
}

func (c *cappedConn) Read(p []byte) (int, error) {
	if c.left <= 0 {
		return 0, fmt.Errorf("the server sent more than %d MiB; ask for less", maxVisitBytes>>20)
	}
	n, err := c.Conn.Read(p)
	c.left -= n
	return n, err
}

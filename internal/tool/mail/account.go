package mail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool"
)

const (
	visitTimeout  = time.Minute
	maxVisitBytes = 16 << 20
	// A message with its attachments takes longer, and may be larger.
	transferTimeout  = 3 * time.Minute
	maxTransferBytes = 40 << 20
)

type account struct {
	config.Mailbox
	number int // Its place in the config, from 1.
	tokens tokens
	// elsewhere is the folder to open in place of the configured one, if any.
	elsewhere string
	// zone is the one in which times are shown.
	zone *time.Location
	// changing opens the folder for changes, and transferring allows for a whole message.
	changing, transferring bool
	// unasked handles what the server says of its own accord. It may be nil.
	unasked *imapclient.UnilateralDataHandler
}

func (a account) forChanges() account {
	a.changing = true
	return a
}

func (a account) forTransfer() account {
	a.transferring = true
	return a
}

func (a account) limits() (timeout time.Duration, bytes int) {
	if a.transferring {
		return transferTimeout, maxTransferBytes + 1<<20
	}
	return visitTimeout, maxVisitBytes
}

func (a account) label() string  { return clip.Line(cmp.Or(a.Name, a.Username), 60) }
func (a account) home() string   { return cmp.Or(a.Folder, "INBOX") }
func (a account) folder() string { return cmp.Or(a.elsewhere, a.home()) }

// confined reports whether the owner has chosen one folder, which is then all that is read.
func (a account) confined() bool { return !strings.EqualFold(a.home(), "INBOX") }

// in returns the account with another folder to open.
func (a account) in(folder string) account {
	a.elsewhere = folder
	if folder == a.home() {
		a.elsewhere = ""
	}
	return a
}

func (a account) sends() bool { return a.Write && (a.SMTP.Server != "" || a.Graph) }

// destination is where a change to the account goes.
func (a account) destination() string { return "imaps://" + a.Server }

func (a account) mayWrite() error {
	if !a.Write {
		return fmt.Errorf(`mail account %s is read-only; the owner can set "write": true on it in config.json`,
			a.label())
	}
	return nil
}

// key identifies the account in a stored position. It stays the same if the account is renamed or reordered.
func (a account) key() string {
	sum := sha256.Sum256([]byte(a.Server + "\n" + a.Username + "\n" + a.home()))
	return fmt.Sprintf("%x", sum[:8])
}

// A session is a connection with the account's folder open.
type session struct {
	*imapclient.Client
	// account has the folder that is open.
	account  account
	validity uint32
	messages uint32
	// open connects, in place of any earlier connection.
	open func() error
	// listedPart is set once a list has left messages for a later call, or a folder has refused a search.
	listedPart bool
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
	timeout, _ := a.limits()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := a.connect(ctx, work)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("mail account %s: %s did not answer in time; check \"server\" and \"starttls\": %w",
			a.label(), a.Server, ctx.Err())
	}
	return a.failure(err)
}

// failure names the account, and takes out its passwords, since a server may quote what it was sent.
func (a account) failure(err error) error {
	cause := err.Error()
	for _, password := range []string{a.Password, a.SMTP.Password} {
		if password != "" {
			quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(password)
			cause = strings.NewReplacer(quoted, "[password]", password, "[password]").Replace(cause)
		}
	}
	// These hold no secret, and callers act on their cause.
	if signin.CauseOf(err) != "" || errors.Is(err, tool.ErrUntrusted) {
		return fmt.Errorf("mail account %s: %w", a.label(), err)
	}
	return fmt.Errorf("mail account %s: %s", a.label(), clip.Line(cause, 800))
}

// untrusted clips its cause, which may quote the certificate. key names the server's setting.
func untrusted(key string, cause error) error {
	return fmt.Errorf(`%w; check %q, or set "ca_file" for a server of your own: %s`,
		tool.ErrUntrusted, key, clip.Line(cause.Error(), 300))
}

func (a account) connect(ctx context.Context, work func(*session) error) error {
	s := &session{account: a}
	s.open = func() error {
		s.hangUp()
		return s.account.open(ctx, s)
	}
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
		host, port = strings.Trim(a.Server, "[]"), "993"
		if a.StartTLS {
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
	_, limit := a.limits()
	client, err := a.secure(ctx, &cappedConn{conn, limit, limit}, trust)
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return untrusted("server", err)
	} else if err != nil {
		return fmt.Errorf("no TLS; port 993 usually wants \"starttls\": false, and port 143 true: %w", err)
	}
	s.Client = client
	if err := client.WaitGreeting(); isBroken(err) {
		return fmt.Errorf("%s does not answer as an IMAP server; check its name and port, usually 993", a.Server)
	} else if err != nil {
		return explain(err, "the server turned the connection away")
	}
	if err := a.logIn(ctx, client); err != nil {
		return err
	}
	if err := introduce(client); err != nil {
		return err
	}
	folder, err := client.Select(a.folder(), &imap.SelectOptions{ReadOnly: !a.changing}).Wait()
	if err != nil && a.elsewhere != "" {
		return explain(err, errGone.Error())
	} else if err != nil {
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
	roots, err := tool.TrustedRoots(a.CAFile)
	return &tls.Config{ServerName: host, RootCAs: roots}, err
}

func (a account) secure(ctx context.Context, conn net.Conn, trust *tls.Config) (*imapclient.Client, error) {
	options := &imapclient.Options{TLSConfig: trust, UnilateralDataHandler: a.unasked}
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
	limit, left int
}

func (c *cappedConn) Read(p []byte) (int, error) {
	if c.left <= 0 {
		return 0, fmt.Errorf("the server sent more than %d MiB; ask for less", c.limit>>20)
	}
	n, err := c.Conn.Read(p)
	c.left -= n
	return n, err
}

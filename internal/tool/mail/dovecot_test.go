package mail

import (
	"fmt"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/servers"
)

const password = servers.Password

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type dovecot struct{ servers.Dovecot }

func startDovecot(t *testing.T) dovecot { return dovecot{servers.StartDovecot(t)} }

func (d dovecot) box(username string) config.Mailbox {
	return config.Mailbox{Server: d.TLS, Username: username, Password: password, CAFile: d.CAFile}
}

// A postman changes an account from outside.
type postman struct {
	*imapclient.Client
	folder string
}

func (d dovecot) postman(t *testing.T, box config.Mailbox) postman {
	a := account{Mailbox: box}
	client := must(imapclient.DialTLS(d.TLS, &imapclient.Options{TLSConfig: must(a.tlsConfig("127.0.0.1"))}))
	t.Cleanup(func() { client.Close() })
	check(client.Login(box.Username, password).Wait())
	return postman{client, a.folder()}
}

func (p postman) deliver(raw string, options *imap.AppendOptions) {
	raw = strings.ReplaceAll(raw, "\n", "\r\n")
	command := p.Append(p.folder, int64(len(raw)), options)
	must(command.Write([]byte(raw)))
	check(command.Close())
	must(command.Wait())
}

func letter(subject string) string {
	return fmt.Sprintf("From: Ann <ann@example.com>\nSubject: %s\n\nAbout %[1]s.\n", subject)
}

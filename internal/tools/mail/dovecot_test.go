package mail

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/pkg/config"
)

const password = "correct-horse"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// dovecot is a real server on loopback, which admits any user name with the one password.
type dovecot struct{ tls, plain, caFile string }

const dovecotCommon = `
base_dir = DIR/run
state_dir = DIR/state
log_path = DIR/log
protocols = imap
listen = 127.0.0.1
ssl = required
auth_failure_delay = 0
first_valid_uid = 1
mail_fsync = never
default_login_user = USER
default_internal_user = USER
default_internal_group = GROUP
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = PLAIN
  }
  inet_listener imaps {
    port = SECURE
  }
}
`

const dovecot23 = dovecotCommon + `
ssl_cert = <DIR/cert.pem
ssl_key = <DIR/key.pem
mail_location = maildir:DIR/mail/%u
passdb {
  driver = static
  args = password=` + password + `
}
userdb {
  driver = static
  args = uid=USER gid=GROUP home=DIR/mail/%u
}
`

const dovecot24 = "dovecot_config_version = 2.4.0\ndovecot_storage_version = 2.4.0" + dovecotCommon + `
ssl_server_cert_file = DIR/cert.pem
ssl_server_key_file = DIR/key.pem
mail_driver = maildir
mail_path = DIR/mail/%{user}
mail_home = DIR/mail/%{user}
mail_uid = USER
mail_gid = GROUP
passdb static {
  password = ` + password + `
}
`

func startDovecot(t *testing.T) dovecot {
	program, err := exec.LookPath("dovecot")
	if err != nil {
		program = "/usr/sbin/dovecot" // Not on an ordinary user's path.
	}
	version, err := exec.Command(program, "--version").Output()
	if err != nil {
		t.Skip("Dovecot is not installed (Debian: dovecot-imapd), so mail is not tested against a real server")
	}
	owner := must(user.Current())
	if os.Getuid() == 0 { // Dovecot will not serve as root.
		owner = must(user.Lookup("nobody"))
	}
	dir := must(os.MkdirTemp("/tmp", "imap")) //nolint:usetesting // Sockets need a short path, and the owner must reach it.
	t.Cleanup(func() { os.RemoveAll(dir) })
	check(os.Chmod(dir, 0o755))
	check(os.Mkdir(filepath.Join(dir, "mail"), 0o777))
	check(os.Chmod(filepath.Join(dir, "mail"), 0o777))
	d := dovecot{caFile: writeCertificate(dir)}
	d.tls, d.plain = freeAddresses()
	settings := dovecot24
	if strings.HasPrefix(string(version), "2.3") {
		settings = dovecot23
	}
	settings = strings.NewReplacer("DIR", dir, "USER", owner.Username, "GROUP", must(user.LookupGroupId(owner.Gid)).Name,
		"PLAIN", strings.Split(d.plain, ":")[1], "SECURE", strings.Split(d.tls, ":")[1]).Replace(settings)
	check(os.WriteFile(filepath.Join(dir, "conf"), []byte(settings), 0o644))

	server := exec.Command(program, "-F", "-c", filepath.Join(dir, "conf"))
	server.Stderr = os.Stderr
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(server.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	})
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if err = New([]config.Mailbox{d.box("probe")}).Check(t.Context()); err == nil {
			return d
		} else if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			t.Fatalf("Dovecot did not start: %v\n%.2000s", err, log)
		}
	}
}

func freeAddresses() (string, string) {
	a, b := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	defer a.Close()
	defer b.Close()
	return a.Addr().String(), b.Addr().String()
}

func writeCertificate(dir string) (path string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	for name, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))},
		"key.pem":  {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
	} {
		check(os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	return filepath.Join(dir, "cert.pem")
}

func (d dovecot) box(username string) config.Mailbox {
	return config.Mailbox{Server: d.tls, Username: username, Password: password, CAFile: d.caFile}
}

// A postman changes an account from outside.
type postman struct {
	*imapclient.Client
	folder string
}

func (d dovecot) postman(t *testing.T, box config.Mailbox) postman {
	a := account{Mailbox: box}
	client := must(imapclient.DialTLS(d.tls, &imapclient.Options{TLSConfig: must(a.tlsConfig("127.0.0.1"))}))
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

package servers

import (
	"crypto/tls"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/internal/testkit/porttest"
	"github.com/vigil/vigil/internal/tool"
)

// Dovecot is an IMAP server, which admits any user name with the one Password. Its Plain address offers STARTTLS.
type Dovecot struct{ TLS, Plain, CAFile string }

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
# One process takes all logins. Starting one for each connection is most of a test's work.
service imap-login {
  service_count = 0
}
passdb {
  driver = static
  mechanisms = plain login
  args = password=` + Password + `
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
  password = ` + Password + `
}
`

// StartDovecot returns once a login works. Any further settings are added to the server's.
func StartDovecot(t testing.TB, further ...string) Dovecot { return startDovecot(t, "", further) }

func startDovecot(t testing.TB, introspectURL string, further []string) Dovecot {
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
	//nolint:usetesting // Sockets need a short path, and the owner must reach it.
	dir := must(os.MkdirTemp("/tmp", "imap"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	check(os.Chmod(dir, 0o755))
	check(os.Mkdir(filepath.Join(dir, "mail"), 0o777))
	check(os.Chmod(filepath.Join(dir, "mail"), 0o777))
	d := Dovecot{CAFile: WriteCertificate(dir)}
	d.TLS, d.Plain = porttest.Reserve(t), porttest.Reserve(t)
	settings, oauth := dovecot24, oauth24
	if strings.HasPrefix(string(version), "2.3") {
		settings, oauth = dovecot23, oauth23
	}
	if introspectURL != "" {
		settings += strings.Replace(oauth, "INTROSPECT", introspectURL, 1)
		args := strings.Replace(oauthArgs23, "INTROSPECT", introspectURL, 1)
		check(os.WriteFile(filepath.Join(dir, "oauth2"), []byte(args), 0o644))
	}
	group := must(user.LookupGroupId(owner.Gid)).Name
	settings = strings.NewReplacer("DIR", dir, "USER", owner.Username, "GROUP", group,
		"PLAIN", port(d.Plain), "SECURE", port(d.TLS)).Replace(settings)
	check(os.WriteFile(filepath.Join(dir, "conf"), []byte(settings+strings.Join(further, "\n")+"\n"), 0o644))
	start(t, dir, exec.Command(program, "-F", "-c", filepath.Join(dir, "conf")), func() error {
		client, err := d.logIn("probe")
		if err == nil {
			client.Close()
		}
		return err
	})
	return d
}

func (d Dovecot) logIn(username string) (*imapclient.Client, error) {
	client, err := imapclient.DialTLS(d.TLS, &imapclient.Options{
		TLSConfig: &tls.Config{RootCAs: must(tool.TrustedRoots(d.CAFile))},
	})
	if err != nil {
		return nil, err
	}
	if err := client.Login(username, Password).Wait(); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// Deliver puts a message in a folder, which it creates if need be.
func (d Dovecot) Deliver(username, folder, raw string) {
	client := must(d.logIn(username))
	defer client.Close()
	_ = client.Create(folder, nil).Wait() // It may exist.
	raw = strings.ReplaceAll(strings.ReplaceAll(raw, "\r\n", "\n"), "\n", "\r\n")
	command := client.Append(folder, int64(len(raw)), nil)
	must(command.Write([]byte(raw)))
	check(command.Close())
	must(command.Wait())
}

// Folder returns each message in a folder, after a line with its flags. A folder that does not exist has none.
func (d Dovecot) Folder(username, folder string) (messages []string) {
	client := must(d.logIn(username))
	defer client.Close()
	opened, err := client.Select(folder, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil || opened.NumMessages == 0 {
		return nil
	}
	whole := &imap.FetchOptions{Flags: true, BodySection: []*imap.FetchItemBodySection{{Peek: true}}}
	for _, m := range must(client.Fetch(imap.SeqSet{{Start: 1, Stop: 0}}, whole).Collect()) {
		flags := []string{"Flags:"}
		for _, flag := range m.Flags {
			flags = append(flags, string(flag))
		}
		messages = append(messages, strings.Join(flags, " ")+"\r\n"+string(m.BodySection[0].Bytes))
	}
	return messages
}

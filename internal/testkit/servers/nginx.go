package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// StartNginx runs a server block that listens on address. The block is given a folder with cert.pem and key.pem.
func StartNginx(t testing.TB, address string, server func(certificates string) string) {
	const program = "/usr/sbin/nginx"
	if _, err := os.Stat(program); err != nil {
		t.Skip("nginx is not installed (Debian: nginx), so the page is not tested behind a real proxy")
	}
	dir := t.TempDir()
	WriteCertificate(dir)
	// As one process it keeps the test's user, who alone can write to the folder.
	const settings = `daemon off; master_process off; pid pid; error_log stderr; events {}
http {
access_log off;
client_body_temp_path client_body; proxy_temp_path proxy;
fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
`
	check(os.WriteFile(filepath.Join(dir, "conf"), []byte(settings+server(dir)+"}\n"), 0o600))
	start(t, dir, exec.Command(program, "-p", dir, "-c", "conf"), listening(address))
}

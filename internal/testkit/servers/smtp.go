package servers

import (
	_ "embed" // For the script.
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/vigil/vigil/internal/testkit/porttest"
)

//go:embed smtp.py
var smtpScript string

// SMTP is aiosmtpd as a submission server. Its Plain address wants STARTTLS, and offers only AUTH LOGIN.
//
// It refuses the recipient unknown@, and a message for filtered@. One for cut@ it takes and then hangs up on,
// and one for stall@ it takes and never confirms.
type SMTP struct{ TLS, Plain, spool string }

// StartSMTP starts a server that has the same certificate as d.
func StartSMTP(t testing.TB, d Dovecot) SMTP { return startSMTP(t, d, "") }

func startSMTP(t testing.TB, d Dovecot, introspectURL string) SMTP {
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, "-c", "import aiosmtpd").Run() == nil {
			s := SMTP{spool: t.TempDir()}
			s.TLS, s.Plain = porttest.Reserve(t), porttest.Reserve(t)
			certDir := filepath.Dir(d.CAFile)
			server := exec.Command(python, "-c", smtpScript, s.spool, certDir, port(s.TLS), port(s.Plain), Password,
				introspectURL)
			start(t, s.spool, server, listening(s.Plain))
			return s
		}
	}
	t.Skip("aiosmtpd is not installed (Debian: python3-aiosmtpd), so sending is not tested against a real server")
	return SMTP{}
}

// Taken returns each message that the server has taken, after a line "Envelope: SENDER to RECIPIENTS".
func (s SMTP) Taken() (messages []string) {
	for _, name := range must(filepath.Glob(filepath.Join(s.spool, "*.eml"))) {
		messages = append(messages, string(must(os.ReadFile(name))))
	}
	return messages
}

package setup

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
	"github.com/vigil/vigil/internal/testkit/servers"
)

func TestAPersonMendsARefusedAccountAndAScriptFails(t *testing.T) {
	imap := servers.StartDovecot(t)
	home := config.Home(t.TempDir())
	if err := os.WriteFile(home.ConfigFile(), []byte(`{"models": [{"provider": "llama.cpp"}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	answers := strings.Join([]string{
		"imaps://x", "", "", // It is refused before a password is asked for.
		imap.TLS, "", "", "", servers.Password, "yes", // The certificate is not trusted.
		"missing.pem", imap.CAFile, "", "", "wrong-horse", "",
		"", "", servers.Password, "",
	}, "\n") + "\n"
	account := connect.Account{Address: "ann@example.test"}
	var said strings.Builder

	script := newDialogue(t.Context(), strings.NewReader(answers), &said)
	if err := script.connectAccount(home, account); err == nil || !strings.Contains(err.Error(), "must be a host") {
		t.Fatalf("a script got %v", err)
	}

	person := newDialogue(t.Context(), strings.NewReader(answers), &said)
	person.terminal = math.MaxInt32 // No such file is open, so secrets too are read from the answers.
	if err := person.connectAccount(home, account); err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	for _, want := range []string{"not trusted", "missing.pem", "login was refused", "may read and write its mail"} {
		if !strings.Contains(said.String(), want) {
			t.Errorf("%q is not in\n%s", want, &said)
		}
	}
	if strings.Contains(said.String(), "horse") {
		t.Errorf("a password is shown in\n%s", &said)
	}
}

package mail

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

// pickyServer opens a folder only after a login and a command that holds wanted.
func pickyServer(t *testing.T, capabilities, wanted string) config.Mailbox {
	plain := "AUTHENTICATE PLAIN " + base64.StdEncoding.EncodeToString([]byte("\x00ann\x00"+password))
	return serveTLS(t, func(conn net.Conn) {
		defer conn.Close()
		listed := "[CAPABILITY IMAP4rev1 " + capabilities + "]"
		fmt.Fprintf(conn, "* OK %s ready\r\n", listed)
		var loggedIn, told bool
		for commands := bufio.NewScanner(conn); commands.Scan(); {
			tag, command, _ := strings.Cut(commands.Text(), " ")
			told = told || strings.Contains(command, wanted)
			status := "OK done"
			switch name, _, _ := strings.Cut(command, " "); {
			case name == "LOGIN" && strings.Contains(capabilities, "LOGINDISABLED"):
				t.Error("the password was sent by a disabled command")
				status = "NO disabled"
			case name == "LOGIN" || command == plain:
				loggedIn, status = true, "OK "+listed+" welcome"
			case name == "EXAMINE" && loggedIn && told:
				fmt.Fprint(conn, "* 0 EXISTS\r\n* OK [UIDVALIDITY 7] ok\r\n")
			case name == "EXAMINE":
				status = "NO Unsafe Login"
			}
			fmt.Fprintf(conn, "%s %s\r\n", tag, status)
		}
	})
}

func TestAServerIsToldWhatItNeeds(t *testing.T) {
	for capabilities, wanted := range map[string]string{
		"ID":                               `ID ("name" "Vigil")`,
		"IMAP4rev2 ENABLE":                 "ENABLE IMAP4rev2",
		"LOGINDISABLED SASL-IR AUTH=PLAIN": "AUTHENTICATE",
	} {
		if err := newHost(t, pickyServer(t, capabilities, wanted)).Check(t.Context()); err != nil {
			t.Errorf("%s: %v", capabilities, err)
		}
	}
	err := newHost(t, pickyServer(t, "LOGINDISABLED AUTH=XOAUTH2", "")).Check(t.Context())
	expect(t, fmt.Sprint(err), "takes no password")
}

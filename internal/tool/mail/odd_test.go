package mail

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/servers"
)

// oddServer holds three messages. For the second it sends items before the body, or else ends the command with refusal.
func oddServer(t *testing.T, items map[string]string, refusal string) config.Mailbox {
	serve := func(conn net.Conn) {
		defer conn.Close()
		fmt.Fprint(conn, "* OK [CAPABILITY IMAP4rev1] ready\r\n")
		for commands := bufio.NewScanner(conn); commands.Scan(); {
			command, status := commands.Text(), "OK done"
			words := strings.Fields(command)
			switch {
			case words[1] == "EXAMINE":
				fmt.Fprint(conn, "* 3 EXISTS\r\n* OK [UIDVALIDITY 7] ok\r\n")
			case strings.Contains(command, "UID SEARCH"):
				fmt.Fprint(conn, "* SEARCH 1 2 3\r\n")
			case strings.Contains(command, "UID FETCH"):
				for uid := 1; uid <= 3; uid++ {
					if words[3] != "1:3" && words[3] != fmt.Sprint(uid) {
						continue
					}
					if uid == 2 && refusal != "" {
						status = refusal
						break
					}
					extra, raw := "", strings.ReplaceAll(letter(fmt.Sprint("number ", uid)), "\n", "\r\n")
					for name, value := range items {
						if uid == 2 && strings.Contains(command, name) {
							extra += name + " " + value + " "
						}
					}
					fmt.Fprintf(conn, "* %d FETCH (UID %[1]d %sBODY[]<0> {%d}\r\n%s)\r\n", uid, extra, len(raw), raw)
				}
			}
			fmt.Fprintf(conn, "%s %s\r\n", words[0], status)
		}
	}
	return serveTLS(t, serve)
}

func serveTLS(t *testing.T, serve func(net.Conn)) config.Mailbox {
	dir := t.TempDir()
	caFile := servers.WriteCertificate(dir)
	pair := must(tls.LoadX509KeyPair(caFile, filepath.Join(dir, "key.pem")))
	listener := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}}))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return config.Mailbox{Server: listener.Addr().String(), Username: "ann", Password: password, CAFile: caFile}
}

func TestOneOddMessageHidesNoOthers(t *testing.T) {
	for name, c := range map[string]struct {
		items         map[string]string
		refusal, want string
	}{
		"envelope": {
			items: map[string]string{
				"ENVELOPE":      `(NIL NIL NIL NIL NIL NIL NIL NIL NIL "<"a"@b>")`,
				"BODYSTRUCTURE": "(NIL)",
			},
			want: "number 2",
		},
		"date":      {items: map[string]string{"INTERNALDATE": `"00-Jan-0000 00:00:00 +0000"`}, want: "number 2"},
		"flags":     {items: map[string]string{"FLAGS": `("a" [b])`}, want: "number 2"},
		"refused":   {refusal: "NO Some messages could not be FETCHed", want: "cannot hand"},
		"malformed": {items: map[string]string{"BODY": `((`}, want: "cannot hand"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, oddServer(t, c.items, c.refusal))
			expect(t, h.call(arguments{Action: "search"}), "number 1", c.want, "number 3")
			expect(t, h.news(), "number 1", "id 1.7.2", c.want, "number 3")
			expect(t, h.call(arguments{Action: "read", ID: "1.7.2"}), c.want)
		})
	}
}

func TestABusyServerKeepsItsPlace(t *testing.T) {
	h := newHost(t, oddServer(t, nil, "NO [UNAVAILABLE] try later"))
	expect(t, h.news(), "try later")
	if h.position != "" {
		t.Errorf("the position moved to %s", h.position)
	}
}

func FuzzMessage(f *testing.F) {
	f.Add("From: a <b\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nx\n--b\nContent-Type: text/html\n\n" +
		"<b>y\n--b--")
	f.Fuzz(func(t *testing.T, raw string) {
		if text := (fetched{part: parsePart([]byte(raw))}).render("", time.UTC); !strings.Contains(text, "Date: ") {
			t.Errorf("got %q", text)
		}
	})
}

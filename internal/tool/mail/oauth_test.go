package mail

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/testkit/fakegraph"
	"github.com/vigil/vigil/internal/testkit/fakeidentity"
	"github.com/vigil/vigil/internal/testkit/servers"
)

func signedInOffice(t *testing.T, identity *fakeidentity.Server, sending signin.Use) *office {
	d := dovecot{Dovecot: servers.StartDovecotWithOAuth(t, identity)}
	o := newOffice(t, d, servers.StartSMTPWithOAuth(t, d.Dovecot, identity), "ann")
	o.box.Username, o.box.Password, o.box.OAuth = "ann@example.com", "", identity.App
	o.signIns = signin.Store{Home: config.Home(t.TempDir())}
	identity.SignIn(t, o.signIns, o.box.Username, signin.IMAP, sending)
	return o
}

func (o *office) checked() string {
	client := New([]config.Mailbox{o.box}).WithSignIns(o.signIns)
	return fmt.Sprint(client.Check(o.Context()), "\n", client.CheckSending(o.Context()))
}

func TestReadingAndSendingWithAToken(t *testing.T) {
	identity := fakeidentity.New(t, config.Google)
	o := signedInOffice(t, identity, signin.SMTP)
	identity.Expire() // The SMTP server is the first to refuse the token.
	expect(t, o.act("mail_send", composeArgs{To: []string{"bo@example.com"}, Subject: "Tea", Text: "At 3?"}), "Sent")
	expect(t, o.one(o.taken()), "At 3?")
	expect(t, o.one(o.folder("Sent")), "At 3?")
	identity.Expire() // And now the IMAP server.
	expect(t, o.checked(), "<nil>\n<nil>")
	if identity.Refreshes() != 2 {
		t.Errorf("two expired tokens took %d refreshes", identity.Refreshes())
	}

	identity.Set(func(b *fakeidentity.Behaviour) { b.SignsInAs = "bo@example.com" })
	identity.SignIn(t, o.signIns, o.box.Username, signin.IMAP)
	said := o.checked()
	expect(t, said, "check that it was made as ann@example.com, and that IMAP")
	expect(t, said, "check that it was made as ann@example.com, and that SMTP")
	identity.Revoke()
	expect(t, o.checked(), "lapsed; run `vigil connect ann@example.com`")
}

func TestSendingThroughGraph(t *testing.T) {
	identity := fakeidentity.New(t, config.Microsoft)
	graph := fakegraph.New(t, identity)
	o := signedInOffice(t, identity, signin.GraphMail)
	o.box.Graph, o.box.SMTP = true, config.SMTP{}
	expect(t, o.checked(), "<nil>\n<nil>")
	message := composeArgs{To: []string{"bo@example.com"}, Bcc: []string{"cy@example.com"}, Text: "At 3?"}
	message.Subject = "Tea"
	graph.Throttle(4)
	expect(t, o.act("mail_send", message), "nothing was sent")
	graph.Throttle(1)
	expect(t, o.act("mail_send", message), "Sent")
	expect(t, o.act("mail_send", message), "sent already")
	if sent := o.one(graph.Mail()); !strings.Contains(sent, "cy@example.com") || len(o.folder("Sent")) > 0 {
		t.Errorf("Graph needs the Bcc header and files the copy itself; it got\n%s", sent)
	}
	message.Text = "At 4?"
	graph.LoseNextAnswer()
	for range 2 {
		expect(t, o.act("mail_send", message), "may have taken")
	}
	if len(graph.Mail()) != 2 {
		t.Errorf("%d messages went out, want 2", len(graph.Mail()))
	}
}

package mail

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/signin"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/pdftest"
	"github.com/vigil/vigil/internal/testkit/servers"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
)

// An office is one account that may send, and the host of its tools.
type office struct {
	*host
	imap            dovecot
	smtp            servers.SMTP
	box             config.Mailbox
	signIns         signin.Store
	workspace       string
	attempts        map[string]Attempt
	shown           string
	onApproval      func() error
	onceSent        func()
	takenBeforehand int
}

func newOffice(t *testing.T, d dovecot, smtp servers.SMTP, name string) *office {
	box := d.box(name)
	box.Write, box.From, box.SMTP.Server = true, "Mé <me@example.com>", smtp.TLS
	return &office{
		host:            newHost(t, box),
		imap:            d,
		smtp:            smtp,
		box:             box,
		workspace:       t.TempDir(),
		attempts:        map[string]Attempt{},
		onApproval:      func() error { return nil },
		onceSent:        func() {},
		takenBeforehand: len(smtp.Taken()),
	}
}

func (o *office) InDoubt() (bool, error) { return false, nil }

func (o *office) Attempt(digest string) (Attempt, error) { return o.attempts[digest], nil }

func (o *office) Record(digest string, attempt Attempt) error {
	o.attempts[digest] = attempt
	if attempt.Outcome == Sent {
		o.onceSent()
	}
	return nil
}

func (o *office) act(name string, args any) string {
	var secrets secret.Masker
	secrets.Add(password)
	files := sandbox.New().Files(sandbox.Grant{Workspace: o.workspace})
	for _, tool := range New([]config.Mailbox{o.box}).WithSignIns(o.signIns).Actions(files, &secrets, o, unrecorded{}) {
		if tool.Name != name {
			continue
		}
		var result agent.Result
		var err error
		if tool.Preview != nil {
			var preview agent.Preview
			if preview, err = tool.Preview(o.Context(), must(json.Marshal(args))); err == nil {
				o.shown = preview.Text
				err = o.onApproval()
			}
		}
		if err == nil {
			result, err = tool.Run(o.Context(), must(json.Marshal(args)))
		}
		if err != nil {
			result = agent.Failure(err)
		}
		return result.Text
	}
	return "no such tool"
}

func (o *office) write(name, data string) {
	check(os.WriteFile(filepath.Join(o.workspace, name), []byte(data), 0o600))
}

func (o *office) receive(raw string) (id string) {
	o.imap.Deliver(o.box.Username, "INBOX", raw)
	return firstID(o.call(arguments{Action: "search"}))
}

func (o *office) taken() []string             { return o.smtp.Taken()[o.takenBeforehand:] }
func (o *office) folder(name string) []string { return o.imap.Folder(o.box.Username, name) }

func (o *office) one(messages []string) string {
	o.Helper()
	if len(messages) != 1 {
		o.Fatalf("there are %d messages, want one: %.500q", len(messages), messages)
	}
	return messages[0]
}

func TestSendingAgainstRealServers(t *testing.T) {
	d := startDovecot(t)
	smtp := servers.StartSMTP(t, d.Dovecot)
	for name, test := range map[string]func(*office){
		"reply":    testReply,
		"headers":  testTextStaysText,
		"refused":  testRefusedMail,
		"doubt":    testUnknownOutcome,
		"crash":    testCrashBeforeFiling,
		"draft":    testDraft,
		"sort":     testSort,
		"settings": testSettings,
		"document": testDocument,
	} {
		t.Run(name, func(t *testing.T) { test(newOffice(t, d, smtp, name)) })
	}
}

func testReply(o *office) {
	id := o.receive("From: Ann <ann@example.com>\nReply-To: desk@example.com\n" +
		"To: me@example.com, Bo <bo@example.com>\n" +
		"Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\nMessage-ID: <2@example.com>\nReferences: <1@example.com>\n\nHello\n")
	const binary = "\x00\xff\r\nbytes\n"
	o.write("plän.bin", binary)
	o.write("sum.csv", "total,42\n")
	o.onApproval = func() error {
		o.write("plän.bin", "swapped")
		return nil
	}
	result := o.act("mail_send", composeArgs{
		InReplyTo: id,
		ReplyAll:  true,
		Bcc:       []string{"boss@example.com"},
		Text:      "Ja.\n.\nTschüß",
		Attach:    []string{"plän.bin", "sum.csv"},
	})
	expect(o.T, result, `Sent "Re: Grüße"`, "A copy is in Sent")
	expect(o.T, o.shown, "To: desk@example.com", `Cc: "Bo" <bo@example.com>`+"\n", "Bcc: boss@example.com",
		"plän.bin (10 bytes", "Ja.\n.\nTschüß")
	sent := o.one(o.taken())
	expect(o.T, sent, "Envelope: me@example.com to desk@example.com bo@example.com boss@example.com", "!Bcc",
		"In-Reply-To: <2@example.com>", "References: <1@example.com> <2@example.com>")
	messageID := parsePart([]byte(sent)).field("Message-ID")
	expect(o.T, o.one(o.folder("Sent")), "Bcc: <boss@example.com>", `\Seen`, messageID)
	expect(o.T, o.one(o.folder("INBOX")), `\Answered`)

	back := o.receive(sent)
	expect(o.T, o.call(arguments{Action: "read", ID: back}),
		"Ja.\n.\nTschüß", "plän.bin (application/octet-stream) id "+back+"/1")
	expect(o.T, o.call(arguments{Action: "read", ID: back + "/1"}), "is not text")
	expect(o.T, o.call(arguments{Action: "read", ID: back + "/2"}), "total,42")
	expect(o.T, o.call(arguments{Action: "read", ID: back + "/3"}), "has 2 attachments")
	expect(o.T, o.act("mail_save", saveArgs{back + "/1", "sum.csv"}), "exists already")
	expect(o.T, o.act("mail_save", saveArgs{back + "/1", filepath.Join(o.TempDir(), "outside")}), "Error")
	expect(o.T, o.act("mail_save", saveArgs{back + "/1", "in/copy.bin"}), "Saved")
	if got := string(must(os.ReadFile(filepath.Join(o.workspace, "in/copy.bin")))); got != binary {
		o.Errorf("the attachment came back as %q", got)
	}
}

func testDocument(o *office) {
	document.KeepCodeIn(pdftest.CodeFolder())
	var docx bytes.Buffer
	archive := zip.NewWriter(&docx)
	fmt.Fprintf(must(archive.Create("word/document.xml")),
		`<w:document xmlns:w="w"><w:body>%s<w:p><w:r><w:t>Total 42</w:t></w:r></w:p></w:body></w:document>`,
		strings.Repeat("<w:p><w:r><w:t>One more line of the invoice</w:t></w:r></w:p>", 700))
	check(archive.Close())
	const part = "--b\nContent-Type: application/octet-stream; name=%s\nContent-Transfer-Encoding: base64\n\n%s\n"
	id := o.receive("Content-Type: multipart/mixed; boundary=b\n\n" +
		fmt.Sprintf(part, "a.docx", base64.StdEncoding.EncodeToString(docx.Bytes())) +
		fmt.Sprintf(part, "b.pdf", base64.StdEncoding.EncodeToString([]byte("%PDF-1.4 cut short"))) + "--b--\n")
	expect(o.T, o.call(arguments{Action: "read", ID: id + "/1"}), "One more line", "repeat with offset", "!Total")
	expect(o.T, o.call(arguments{Action: "read", ID: id + "/1", Offset: 16_000}), "Total 42")
	expect(o.T, o.call(arguments{Action: "read", ID: id + "/2"}), "Error: b.pdf: ")
}

func testTextStaysText(o *office) {
	long := strings.Repeat("lång ", 60) + "=?utf-8?q?hidden?="
	o.onceSent = func() {
		o.imap.Deliver(o.box.Username, "Sent", o.taken()[len(o.taken())-1])
	} // As a server that files mail itself.
	for subject, want := range map[string]string{
		"Hi\r\nBcc: x@example.com\r\n\r\nbody": "Hi Bcc: x@example.com body",
		long:                                   long,
	} {
		expect(o.T, o.act("mail_send", composeArgs{
			To:      []string{`"Lee, Ann" <ann@example.com>`},
			Subject: subject,
			Text:    "x",
		}), "Sent")
		sent := o.taken()[len(o.taken())-1]
		if m := parsePart([]byte(sent)); m.subject() != want ||
			m.people("To", 100) != "Lee, Ann <ann@example.com>" ||
			strings.Contains(sent, "\nBcc") {
			o.Errorf("the subject %q was sent as:\n%s", subject, sent)
		}
	}
	if n := len(o.folder("Sent")); n != 2 {
		o.Errorf("Sent has %d messages, want 2", n)
	}
}

func testRefusedMail(o *office) {
	o.write("config", "password: "+password)
	ann := []string{"ann@example.com"}
	for want, args := range map[string]composeArgs{
		"takes no mail for unknown@": {To: []string{"ann@example.com, unknown@example.com"}},
		"Looks like spam":            {To: []string{"filtered@example.com"}},
		"is not an address":          {To: []string{"ann@example.com\r\nBcc: x@example.com"}},
		"not an address like":        {To: []string{`"a> <b"@example.com`}},
		"has no recipient":           {},
		"keys or passwords":          {To: ann, Attach: []string{"config"}},
		"missing.txt":                {To: ann, Attach: []string{"missing.txt"}},
		secret.Placeholder:           {To: ann, Text: secret.Placeholder},
	} {
		expect(o.T, o.act("mail_send", args), "Error", want)
	}
	// A message that was refused may be tried again.
	expect(o.T, o.act("mail_send", composeArgs{To: []string{"filtered@example.com"}}), "nothing was sent")
	o.onApproval = func() error { return errors.New("denied") }
	expect(o.T, o.act("mail_send", composeArgs{To: ann}), "denied")
	if len(o.taken())+len(o.folder("Sent")) > 0 {
		o.Errorf("something was sent: %q", o.taken())
	}
}

func testUnknownOutcome(o *office) {
	for range 2 {
		expect(o.T, o.act("mail_send", composeArgs{To: []string{"cut@example.com"}, Text: "x"}), "may have taken")
	}
	o.one(o.taken())
}

func testCrashBeforeFiling(o *office) {
	args := composeArgs{To: []string{"ann@example.com"}, Text: "x"}
	o.imap.Deliver(o.box.Username, "Sent Items", letter("earlier"))
	o.onceSent = func() { panic("crash") }
	func() {
		defer func() { _ = recover() }()
		o.act("mail_send", args)
	}()
	for range 2 {
		expect(o.T, o.act("mail_send", args), "sent already", "A copy is in Sent Items")
	}
	expect(o.T, o.one(o.folder("Sent Items")[1:]), parsePart([]byte(o.one(o.taken()))).field("Message-ID"))
}

func testDraft(o *office) {
	expect(o.T, o.act("mail_draft", composeArgs{InReplyTo: o.receive(letter("RE: rent")), Text: "Soon."}), "in Drafts")
	expect(o.T, o.one(o.folder("Drafts")), `\Draft`, "Subject: RE: rent", "ann@example.com", "Soon.")
	if o.shown != "" || len(o.taken()) > 0 {
		o.Error("a draft was put to the owner, or sent")
	}
}

func testSort(o *office) {
	o.imap.Deliver(o.box.Username, "Rechnungen für 2026", letter("old"))
	a, b, c := o.receive(letter("a")), o.receive(letter("b")), o.receive(letter("c"))
	expect(o.T, o.act("mail_sort", sortArgs{Action: "read", IDs: []string{a, b}}), "2 marked as read")
	expect(o.T, o.act("mail_sort", sortArgs{Action: "unread", IDs: []string{b}}), "1 marked as unread")
	expect(o.T, o.act("mail_sort", sortArgs{Action: "flag", IDs: []string{b}}), "1 flagged")
	expect(o.T, o.act("mail_sort", sortArgs{Action: "archive", IDs: []string{a}}), "1 moved to Archive")
	expect(o.T, o.act("mail_sort", sortArgs{
		Action: "move",
		IDs:    []string{c},
		Folder: "Bills",
	}), "there is no folder", "Rechnungen für 2026")
	expect(o.T, o.act("mail_sort", sortArgs{
		Action: "move",
		IDs:    []string{a, c},
		Folder: "rechnungen für 2026",
	}), "1 moved", "No longer there: "+a)
	expect(o.T, o.one(o.folder("Archive")), `\Seen`, "About a")
	expect(o.T, o.one(o.folder("INBOX")), `\Flagged`, `!\Seen`, "About b")
	expect(o.T, o.one(o.folder("Rechnungen für 2026")[1:]), "About c")
}

func TestSortingOnAServerWithoutMove(t *testing.T) {
	d := dovecot{servers.StartDovecot(t, "imap_capability = IMAP4rev1 UIDPLUS")}
	testSort(newOffice(t, d, servers.SMTP{}, "sort"))
}

func testSettings(o *office) {
	for want, settings := range map[string]config.SMTP{
		"<nil>":             {Server: o.smtp.Plain, StartTLS: true},
		"no TLS":            {Server: o.smtp.Plain},
		"login was refused": {Server: o.smtp.TLS, Password: "wrong"},
	} {
		o.box.SMTP = settings
		ctx, cancel := context.WithTimeout(o.Context(), time.Minute)
		expect(o.T, fmt.Sprint(New([]config.Mailbox{o.box}).CheckSending(ctx)), want)
		cancel()
	}
	o.box.Write = false
	for _, name := range []string{"mail_send", "mail_draft", "mail_sort"} {
		expect(o.T, o.act(name, nil), "no such tool")
	}
}

// unrecorded is the ledger of tests that undo nothing.
type unrecorded struct{}

func (unrecorded) Begin(context.Context, ...store.Change) ([]store.Change, error) { return nil, nil }
func (unrecorded) Settle([]store.Change, ...store.Change) error                   { return nil }

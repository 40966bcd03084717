package mail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

// A host calls the tool and commits its effects.
type host struct {
	*testing.T
	*Client
	position string
}

func newHost(t *testing.T, boxes ...config.Mailbox) *host { return &host{T: t, Client: New(boxes)} }

func (h *host) Load(context.Context) (string, error) { return h.position, nil }
func (h *host) Effect(next string) agent.Effect      { return position(next) }

// position is an effect that only says where the cursor is to go.
type position string

func (position) Apply(context.Context, *agent.Result) error { return nil }

func (h *host) call(args arguments) string {
	result, err := h.Tool(h).Run(h.Context(), must(json.Marshal(args)))
	if err != nil {
		result = agent.Failure(err)
	}
	if next, ok := result.Effect.(position); ok {
		h.position = string(next)
	}
	if len(result.Text) > tool.MaxOutput || strings.Contains(result.Text+h.position, password) {
		h.Errorf("the result of %d bytes is too long or holds the password", len(result.Text))
	}
	return result.Text
}

func (h *host) news() string { return h.call(arguments{Action: "new"}) }

// expect checks that text holds each part, or lacks it if it starts with "!".
func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("%q present is %v in:\n%.1500s", part, absent, text)
		}
	}
}

func firstID(text string) string { return regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(text) }

func TestAgainstDovecot(t *testing.T) {
	d := startDovecot(t)
	for name, test := range map[string]func(*testing.T, dovecot){
		"new": testNew, "backlog": testBacklog, "renumbered": testRenumbered, "accounts": testAccounts,
		"decoding": testDecoding, "long": testLongMessage, "errors": testErrors, "folders": testFolders,
		"files": testFiles, "partial": testPartial,
	} {
		t.Run(name, func(t *testing.T) { test(t, d) })
	}
}

func testNew(t *testing.T, d dovecot) {
	h, post := newHost(t, d.box("new")), d.postman(t, d.box("new"))
	seen := &imap.AppendOptions{Flags: []imap.Flag{imap.FlagSeen}}
	post.deliver(letter("ancient"), &imap.AppendOptions{Time: time.Now().AddDate(0, -1, 0)})
	post.deliver(letter("fresh"), nil)
	post.deliver(letter("handled"), seen)
	first := h.news()
	expect(t, first, "unread | Ann <ann@example.com> | fresh", "!ancient", "!handled")
	expect(t, h.news(), "No new mail")
	listing, next, err := h.Matching(t.Context(), h.position, Filter{})
	if listing != "" || next != h.position || err != nil {
		t.Errorf("with nothing new: %q, %q, %v", listing, next, err)
	}
	post.deliver(letter("später"), seen)
	listing, _, _ = h.Matching(t.Context(), h.position, Filter{})
	expect(t, listing, "später", "!fresh")
	expect(t, h.news(), listing) // The position that was not stored lost nothing.

	expect(t, h.call(arguments{Action: "read", ID: firstID(first)}), "Subject: fresh", "About fresh.")
	expect(t, h.call(arguments{Action: "search", Unread: true}), "fresh", "ancient", "!handled")
	expect(t, h.call(arguments{Action: "search", Query: `"about später"`, From: "ann@"}), "später", "!fresh")
	expect(t, h.call(arguments{
		Action: "search",
		Since:  time.Now().AddDate(0, 0, -5).Format(time.DateOnly),
	}), "fresh", "!ancient")
	expect(t, h.call(arguments{Action: "search", From: "\"\r\nA LOGOUT"}), "No mail matches")
	expect(t, h.call(arguments{Action: "search", Since: "yesterday"}), "not a date")
	expect(t, h.call(arguments{Action: "read", ID: firstID(first) + "9"}), "no longer there")
	expect(t, h.call(arguments{Action: "read", ID: "7"}), "not a message's id")
	expect(t, h.call(arguments{Action: "send"}), "use new, search or read")
}

func testPartial(t *testing.T, d dovecot) {
	h, post := newHost(t, d.box("partial")), d.postman(t, d.box("partial"))
	for parts, want := range map[int]bool{2: false, maxParts + 1: true} {
		body := strings.Repeat("--b\r\n\r\nx\r\n", parts) + "--b--\r\n"
		post.deliver("Subject: parts\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n"+body, nil)
		got, err := h.read(t.Context(), arguments{ID: firstID(h.news())})
		if err != nil || got.Partial != want {
			t.Errorf("%d parts: Partial is %v, %v", parts, got.Partial, err)
		}
	}
}

func testBacklog(t *testing.T, d dovecot) {
	h, post := newHost(t, d.box("backlog")), d.postman(t, d.box("backlog"))
	const count = 130
	for n := range count {
		post.deliver(letter(fmt.Sprintf("#%d# %s", n, strings.Repeat("long ", 50))), nil)
	}
	all := h.news()
	expect(t, all, "more are waiting")
	post.deliver(letter(fmt.Sprintf("#%d#", count)), nil)
	for range 3 {
		all += h.news()
	}
	for n := range count + 1 {
		if times := strings.Count(all, fmt.Sprintf("| #%d#", n)); times != 1 {
			t.Errorf("message %d was listed %d times", n, times)
		}
	}
	expect(t, h.call(arguments{Action: "search"}), "#130#", "#111#", "!#110#", "offset 20")
	expect(t, h.call(arguments{Action: "search", Offset: 120}), "#10#", "#0#", "!#11#", "!offset")
}

func testRenumbered(t *testing.T, d dovecot) {
	box := d.box("renumbered")
	box.Folder, box.Server, box.StartTLS = "Büro", d.Plain, true
	h, post := newHost(t, box), d.postman(t, box)
	check(post.Create(box.Folder, nil).Wait())
	expect(t, h.news(), "No new mail")
	post.deliver(letter("before"), nil)
	before := h.news()
	check(post.Delete(box.Folder).Wait())
	check(post.Create(box.Folder, nil).Wait())
	post.deliver(letter("after"), nil)
	expect(t, before+h.news(), "before", "after")
	expect(t, h.call(arguments{Action: "read", ID: firstID(before)}), "no longer there")
}

func testAccounts(t *testing.T, d dovecot) {
	home, work := d.box("home"), d.box("work")
	h := newHost(t, home, work)
	expect(t, h.news(), "No new mail")
	d.postman(t, home).deliver(letter("dinner"), nil)
	d.postman(t, work).deliver(letter("meeting"), &imap.AppendOptions{Flags: []imap.Flag{imap.FlagSeen}})
	broken := work
	broken.CAFile = ""
	h.Client = New([]config.Mailbox{home, broken})
	expect(t, h.news(), "Account home:", "dinner", "Could not read mail account work")
	listing, next, err := h.Matching(t.Context(), h.position, Filter{})
	if listing != "" || next != h.position || err == nil {
		t.Errorf("with nothing new and a failure: %q, %q, %v", listing, next, err)
	}
	h.Client = New([]config.Mailbox{work, home})
	expect(t, h.news(), "meeting", "!dinner")
}

func testDecoding(t *testing.T, d dovecot) {
	h, post := newHost(t, d.box("decoding")), d.postman(t, d.box("decoding"))
	const alternative = "Content-Type: multipart/alternative; boundary=a\n\n--a\n\n%s\n--a\n" +
		"Content-Type: text/html\n\n<b>rich</b>\n--a--\n"
	for raw, want := range map[string][]string{
		"Subject: =?koi8-r?B?8NLJ18XU?=\nContent-Type: text/plain; charset=windows-1252\n" +
			"Content-Transfer-Encoding: quoted-printable\n\nGr=FC=DFe =805": {"Привет", "Grüße €5"},
		"Content-Type: text/plain; charset=Shift_JIS\nContent-Transfer-Encoding: base64\n\nk/qWew==": {"日本"},
		"Content-Type: text/plain; charset=x-none\n\nstill here": {
			"still here", "not be fully decoded"},
		"Subject: =?utf-8?Q?one=0Aid_9?=\n\nGrüße": {
			"Subject: one id 9", "Grüße"},
		"Content-Type: text/html\n\n<style>p{}</style><table><tr><td>Total</td><td>5&euro;</td></table><img " +
			"src=pixel><a href='https://a.example'>Pay</a>": {
			"5€", "[Pay](https://a.example)", "!Total5", "!pixel", "!p{}"},
		"From: A \"B <a@b.example>\nTo: ;;\nnot a field\nMessage-ID: <\"a\"b\"@c>\nSubject: odd\n\nstill here": {
			"<a@b.example>",
			"Subject: odd",
			"still here",
		},
		"Content-Type: multipart/mixed; boundary=--=_b\n\n----=_b\nnot a field\n" +
			"Content-Type: image/png; name=a b.png\n\nx\n----=_b\n\nnever closed": {
			"Attachments: a b.png (image/png)", "never closed"},
		"Content-Type: multipart/mixed; boundary=b\n\nno parts": {"no parts"},
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nsee inside\n--b\nContent-Type: message/rfc822\n\n" +
			"Subject: Fares\n\nsecret\n--b--\n": {
			"Fares (message/rfc822)", "see inside", "!secret"},
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nthe film\n--b\nContent-Type: video/mp4\n\n" +
			strings.Repeat("123456789\n", maxVisitBytes/10): {
			"the film", "video/mp4", "first 10 MiB"},
		fmt.Sprintf(alternative, "plain words"): {"plain words", "rich"},
		fmt.Sprintf(alternative, "stale"):       {"rich**\n\n[The message's other version also says:]\n\nstale"},
		fmt.Sprintf(alternative, ""):            {"**rich**"},
		"Content-Type: multipart/mixed; boundary=m\n\n--m\nContent-Type: text/plain\n" +
			"Content-Disposition: attachment; filename*=utf-8''M%C3%A4rz.txt\n\nsecret\n--m\n" +
			fmt.Sprintf(alternative, "see attached") + "--m--\n": {
			"Attachments: März.txt (text/plain)",
			"see attached",
			"!secret",
		},
	} {
		post.deliver("MIME-Version: 1.0\n"+raw, nil)
		expect(t, h.call(arguments{Action: "read", ID: firstID(h.news())}), want...)
	}
}

func testLongMessage(t *testing.T, d dovecot) {
	h, post := newHost(t, d.box("long")), d.postman(t, d.box("long"))
	post.deliver("\n"+strings.Repeat("ééééééééé\n", 2000), nil)
	args, all := arguments{Action: "read", ID: firstID(h.news())}, ""
	for more := true; more; {
		page := h.call(args)
		all += page
		_, note, _ := strings.Cut(page, "repeat with offset ")
		_, err := fmt.Sscanf(note, "%d", &args.Offset)
		more = err == nil
	}
	if n := strings.Count(all, "é"); n != 18000 {
		t.Errorf("read %d of 18000 letters", n)
	}
	post.deliver("\n"+strings.Repeat("123456789\n", 120_000)+"the end", nil)
	expect(t, h.call(arguments{Action: "read", ID: firstID(h.news()), Offset: 1_195_000}), "the end")
}

func testErrors(t *testing.T, d dovecot) {
	for want, spoil := range map[string]func(*config.Mailbox){
		"app password":   func(b *config.Mailbox) { b.Password += "!" },
		`check "folder"`: func(b *config.Mailbox) { b.Folder = password },
		`set "ca_file"`:  func(b *config.Mailbox) { b.CAFile = "" },
		`read "ca_file"`: func(b *config.Mailbox) { b.CAFile += ".gone" },
		`"starttls"`:     func(b *config.Mailbox) { b.Server = d.Plain },
	} {
		box := d.box("errors")
		spoil(&box)
		expect(t, fmt.Sprint(New([]config.Mailbox{box}).Check(t.Context())), "mail account errors", want, "!"+password)
	}
}

func TestASilentServerIsLeftAtTheDeadline(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	for _, startTLS := range []bool{false, true} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		err := New([]config.Mailbox{{Server: listener.Addr().String(), StartTLS: startTLS}}).Check(ctx)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	}
}

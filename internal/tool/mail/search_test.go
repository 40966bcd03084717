package mail

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/llm"
)

func testFolders(t *testing.T, d dovecot) {
	box := d.box("folders")
	h, post := newHost(t, box), d.postman(t, box)
	h.In(time.FixedZone("", 9*3600))
	arrived := &imap.AppendOptions{Time: time.Date(2027, 1, 1, 20, 0, 0, 0, time.UTC)}
	for _, post.folder = range []string{"INBOX", "Old bills", "Sent", "Trash", "Junk"} {
		_ = post.Create(post.folder, nil).Wait() // Some are there already.
		post.deliver(letter("invoice in "+post.folder), arrived)
	}
	found := h.call(arguments{Action: "search", Query: "invoice"})
	expect(t, found, "2027-01-02 05:00 +0900", "| About invoice in INBOX.", "in Old bills", "in Sent", "!in Trash",
		"!in Junk", ": INBOX (1), Old bills (1), Sent (1)", "named as folder: Junk, Trash")
	id := regexp.MustCompile(`\S+:Old\S+`).FindString(found)
	expect(t, h.call(arguments{Action: "read", ID: id}), "About invoice in Old bills.")
	expect(t, h.call(arguments{Action: "search", Folder: "spam"}), "in Junk", "!in INBOX")
	expect(t, h.call(arguments{Action: "search", Offset: 2}), "in Sent", "!in Old", "!in INBOX")
	expect(t, h.call(arguments{Action: "search", Query: "absent"}), "No mail matches", "documents: INBOX, ")

	box.Folder = "Sent"
	h = newHost(t, box)
	expect(t, h.call(arguments{Action: "search"}), "in Sent", "!in INBOX", ": Sent (1). Only this folder")
	expect(t, h.call(arguments{Action: "search", Folder: "INBOX"}), "only the folder Sent")
	expect(t, h.call(arguments{Action: "read", ID: id}), "only the folder Sent")
}

func testFiles(t *testing.T, d dovecot) {
	h, post := newHost(t, d.box("files")), d.postman(t, d.box("files"))
	for _, c := range []struct {
		file, attachment, encoding string
		want                       []string
	}{
		{"html-table", "", "", []string{
			"| Tea | 2 | 350 |", "~~900~~700", "[Track](https://shop.example/t)", "!preheader", "hidden text",
		}},
		{"stub-plain-part", "", "", []string{"locker 14", "482913"}},
		{"unknown-8bit", "", "", []string{`"unknown-8bit" is not known`, "header's encoding", "gbk"}},
		{"unknown-8bit", "", "gbk", []string{"Subject: 会议通知", "明天下午三点开会", "!encoding"}},
		{"csv-attachment", "/1", "", []string{"not valid in the encoding UTF-8"}},
		{"csv-attachment", "/1", "windows-1252", []string{"Müller;-4,50 €", "!encoding"}},
		{"csv-attachment", "/2", "shift_jis", []string{"日付"}},
		{"csv-attachment", "/3", "", []string{"Müller;-4,50 €", "!\ufeff"}},
	} {
		raw := must(os.ReadFile(fmt.Sprintf("testdata/mail-%s.eml", c.file)))
		post.deliver(strings.ReplaceAll(string(raw), "\r\n", "\n"), nil)
		id := firstID(h.news()) + c.attachment
		expect(t, h.call(arguments{Action: "read", ID: id, Encoding: c.encoding}), c.want...)
	}
}

func TestHeadersKeepTheirMeaning(t *testing.T) {
	const attached = "Content-Type: application/pdf; "
	for header, want := range map[string]string{
		"Date: Wed, 9 Jan 2002 19:47:50 MST":                     "2002-01-10 02:47 +0000",
		"Date: Wed, 9 Jan 2002 19:47:50 -0700 (MST)":             "2002-01-10 02:47 +0000",
		"Date: Wed, 9 Jan 2002 19:47:50 -0700 MST":               "2002-01-10 02:47 +0000",
		"Subject: =?ISO-8859-1?Q?=E0_5_=80?=":                    "à 5 €",
		attached + "name*=iso-8859-1'de'M%E4rz%201.pdf":          "März 1.pdf",
		attached + "name*0*=iso-8859-1''M%E4rz; name*1*=%FC.pdf": "Märzü.pdf",
		attached + "name*0*=utf-8''M%C3; name*1*=%A4rz.pdf":      "März.pdf",
	} {
		expect(t, fetched{part: parsePart([]byte(header + "\n\nx"))}.render("", time.UTC), want)
	}
}

func TestMailOfSeveralFoldersIsSortedAndPutBack(t *testing.T) {
	s := newSorter(t, startDovecot(t), "several")
	trashed := newHost(t, s.box).call(arguments{Action: "search", Folder: "Trash"})
	ids := []string{s.ids[0], regexp.MustCompile(`\S+:Trash`).FindString(trashed)}
	s.calls = []llm.Call{runstest.Call("mail_sort", "action", "read", "ids", ids)}
	s.say("sort", "Finished")
	s.want("INBOX", "Bill*", "Twin", "Twin")
	s.want("Trash", "Old*")
	s.say("/undo", "Undone")
	s.want("INBOX", "Bill", "Twin", "Twin")
	s.want("Trash", "Old")
}

func TestWhatOnlyThePlainPartSaysIsShown(t *testing.T) {
	for _, c := range []struct {
		plain, html string
		want        []string
	}{
		{"Your code is 5521", `<img src="cid:x"><p>View in browser`, []string{"[picture]", "View in", "code is 5521"}},
		{"HELLO\n\nWe meet at gate 7", "Hello<p>We meet at gate 9", []string{"gate 9", "gate 7", "!HELLO"}},
		{"Pay here: https://a.example/1", `<a href="https://a.example/2">Pay here</a>`, []string{"!other version"}},
		{"x", `<link rel=stylesheet href=a.css>x`, []string{"stylesheets are not read"}},
	} {
		raw := "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n" + c.plain +
			"\n--b\nContent-Type: text/html\n\n" + c.html + "\n--b--"
		expect(t, fetched{part: parsePart([]byte(raw))}.render("", time.UTC), c.want...)
	}
}

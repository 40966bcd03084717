package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/servers"
)

// withMail gives a home an account that may send.
func (v *vigil) withMail() (servers.Dovecot, servers.SMTP) {
	imap := servers.StartDovecot(v.t)
	smtp := servers.StartSMTP(v.t, imap)
	v.config["tools"] = object{"mail": []object{{
		"server": imap.TLS, "username": "ann", "password": servers.Password, "ca_file": imap.CAFile,
		"write": true, "from": "ann@example.com", "smtp": object{"server": smtp.TLS},
	}}}
	return imap, smtp
}

func wantOne(t *testing.T, what string, messages []string, parts ...string) {
	t.Helper()
	if len(messages) != 1 {
		t.Fatalf("%s has %d messages, want one: %q", what, len(messages), messages)
	}
	wantIn(t, what, messages[0], parts...)
}

func TestAnswerAMailAndPutTheMeetingInTheCalendar(t *testing.T) {
	p := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		results := req.Results()
		seen := strings.Join(results, "\n")
		id := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(seen)
		switch len(results) {
		case 0:
			return call("mail", object{"action": "search", "from": "bo"})
		case 1:
			return call("mail", object{"action": "read", "id": id})
		case 2:
			return call("find_tools", object{"query": "reply to an email, add a calendar event"})
		case 3:
			return callOnDemand("mail_send", object{"in_reply_to": id, "text": "That suits me, *see you*."})
		case 4:
			return callOnDemand("calendar_edit", object{
				"action": "add",
				"title":  "Meet Bo",
				"start":  regexp.MustCompile(`\S+ 15:00`).FindString(results[1]),
			})
		}
		return fakellm.Reply{Text: "finished"}
	}, p)
	imap, smtp := v.withMail()
	dav := servers.StartRadicale(t)
	dav.AddCalendar("home")
	v.config["timezone"] = "Europe/Berlin"
	v.config["tools"].(object)["calendars"] = []object{
		{"caldav": dav.URL, "username": servers.CalendarUser, "password": servers.Password, "write": true},
	}
	imap.Deliver("ann", "INBOX",
		"From: Bo <bo@example.com>\nSubject: Meeting\nMessage-ID: <1@example.com>\n\n"+
			"Can we meet on 2031-03-04 15:00?\n")
	v.start()
	v.wantOutput("doctor", "can send through "+smtp.TLS, "can be read")

	say(p, "Say yes to Bo, and note the meeting")
	request := v.awaitText(p, "That suits me, *see you*.")
	wantIn(t, "the request", transcript(p), "bo@example.com", "Subject: Re: Meeting")
	wantNotIn(t, "the first request", v.awaitAsked("Say yes").Raw, "mail_send", "calendar_edit")
	v.kill()
	v.start()
	if taken := smtp.Taken(); taken != nil {
		t.Fatalf("sent unasked: %q", taken)
	}
	p.press(request, "Send")
	v.awaitText(p, "finished")
	wantOne(t, "the SMTP server", smtp.Taken(), "to bo@example.com", "In-Reply-To: <1@example.com>", "That suits me")
	wantOne(t, "Sent", imap.Folder("ann", "Sent"), "That suits me")
	wantIn(t, "the calendar", dav.Do("GET", "home/", ""), "SUMMARY:Meet Bo", "DTSTART:20310304T140000Z")

	say(p, "/undo")
	v.awaitText(p, "added the event of Tue 2031-03-04")
	wantIn(t, "the undo's answer", transcript(p), "mail_send: that cannot be put back")
	wantNotIn(t, "the calendar", dav.Do("GET", "home/", ""), "Meet Bo")
}

func TestMailIsSentAtMostOnceThroughAKill(t *testing.T) {
	p := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		results := req.Results()
		switch {
		case req.Asks("first") && len(results) <= 1: // A model that tries again.
			return call("mail_send", object{"to": []string{"stall@example.com"}, "text": "rent is due"})
		case req.Asks("first") && len(results) == 2: // And again, in other words.
			return call("mail_send", object{"to": []string{"stall@example.com"}, "text": "please pay"})
		case req.Asks("first"):
			return fakellm.Reply{Text: strings.Join(results, "\n")}
		}
		return calling("mail_send", object{
			"to":      []string{"bo@example.com"},
			"subject": strings.Fields(req.Prompt())[0],
			"text":    "hello",
		})(req)
	}, p)
	_, smtp := v.withMail()
	v.start()
	say(p, "first")
	p.press(v.awaitText(p, "rent is due"), "Always send to this address")
	v.await("the server to take the message", func() bool { return smtp.Taken() != nil })
	v.kill()
	v.start()
	p.press(v.awaitText(p, "may have gone out already"), "Don't send")
	v.awaitText(p, "may have taken this message")
	wantOne(t, "the SMTP server", smtp.Taken(), "rent is due")

	say(p, "second")
	p.press(v.awaitText(p, "Subject: second"), "Always send to this address")
	v.awaitText(p, `Sent "second"`)
	say(p, "third")
	v.awaitText(p, `Sent "third"`)
	wantNotIn(t, "the chat", transcript(p), "Subject: third")
}

func TestOnlyWhoMayReadMailMayWriteIt(t *testing.T) {
	p := newTelegram(t)
	v := install(t, calling("mail_draft", object{"text": "hello"}), p)
	imap, _ := v.withMail()
	v.config["agents"] = object{
		"entries": []object{{"id": "main"}, {"id": "helper", "excluded_tools": []string{"mail"}}},
	}
	v.config["routes"] = []object{{"channel": p.name(), "user": strconv.FormatInt(p.owner(), 10), "agent": "helper"}}
	v.start()
	say(p, "as the helper")
	p.post(message{from: p.owner(), chat: p.group(), text: "as a guest"})
	v.await("both to be refused", func() bool { return len(showing(p, `you have no tool "mail_draft"`)) == 2 })
	if drafts := imap.Folder("ann", "Drafts"); drafts != nil {
		t.Fatalf("saved %q", drafts)
	}
}

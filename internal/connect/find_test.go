package connect

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/testkit/fakedns"
)

// web answers requests in this process, whatever their host.
type web struct{ *http.ServeMux }

func (w web) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	req.Host = req.URL.Host
	w.ServeHTTP(recorder, req)
	resp := recorder.Result()
	resp.Request = req
	return resp, nil
}

func autoconfigFile(imapHost string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<clientConfig version="1.1"><emailProvider id="x">
			<incomingServer type="pop3"><hostname>pop.test</hostname><socketType>SSL</socketType></incomingServer>
			<incomingServer type="imap"><hostname>bare.test</hostname><socketType>plain</socketType></incomingServer>
			<incomingServer type="imap"><hostname>%s</hostname><port>1143</port><socketType>STARTTLS</socketType>
				<username>%%EMAILLOCALPART%%</username></incomingServer>
			<outgoingServer type="smtp"><hostname>out.test</hostname><port>465</port><socketType>SSL</socketType>
			</outgoingServer></emailProvider></clientConfig>`, imapHost)
	}
}

func TestFindingServers(t *testing.T) {
	t.Setenv("VIGIL_DNS", fakedns.Start(t, map[string]fakedns.Record{
		"_imaps._tcp.srv.test.":      {Host: "in.srv.test.", Port: 993},
		"_submission._tcp.srv.test.": {Host: "out.srv.test.", Port: 587},
		"_caldavs._tcp.srv.test.":    {Host: "dav.srv.test.", Port: 443},
		"_imaps._tcp.own.test.":      {Host: "second.own.test.", Port: 993},
		"own.test.":                  {Host: "aspmx.l.google.com."},
		"workspace.test.":            {Host: "smtp.google.com."},
		"office.test.":               {Host: "office-test.mail.protection.outlook.com."},
		"lookalike.test.":            {Host: "mx.notgoogle.com."},
	}))
	sites := http.NewServeMux()
	sites.Handle("autoconfig.own.test/mail/config-v1.1.xml", autoconfigFile("mail.%EMAILDOMAIN%"))
	sites.Handle("fast.test/.well-known/autoconfig/mail/config-v1.1.xml", autoconfigFile("imap.fastmail.com"))
	sites.Handle("autoconfig.clear.test/",
		http.RedirectHandler("http://autoconfig.own.test/mail/config-v1.1.xml", http.StatusFound))
	sites.Handle("cloud.test/.well-known/caldav", http.RedirectHandler("/remote.php/dav/", http.StatusMovedPermanently))
	sites.HandleFunc("cloud.test/remote.php/dav/", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	})
	finder := NewFinder()
	finder.Transport = web{sites}
	for domain, want := range map[string]string{
		"GMail.com":      "imap.gmail.com smtp.gmail.com https://apidata.googleusercontent.com/caldav/v2/ann@",
		"hotmail.com":    "outlook.office365.com microsoft",
		"me.com":         "imap.mail.me.com smtp.mail.me.com:587 https://caldav.icloud.com false",
		"own.test":       "mail.own.test:1143 out.test:465 ann true false",
		"fast.test":      "imap.fastmail.com smtp.fastmail.com https://caldav.fastmail.com",
		"srv.test":       "in.srv.test:993 out.srv.test:587 https://dav.srv.test false true",
		"workspace.test": "imap.gmail.com",
		"office.test":    "outlook.office365.com microsoft",
		"cloud.test":     "https://cloud.test/remote.php/dav/ ann false false In Nextcloud",
		"lookalike.test": "false false Use the account's password",
		"clear.test":     "false false Use the account's password",
	} {
		plan, err := finder.Find(t.Context(), &config.Config{}, "ann@"+domain)
		if err != nil {
			t.Fatal(err)
		}
		way := plan.Ways[0]
		a := way.Account
		got := strings.Join(strings.Fields(fmt.Sprintln(a.IMAP, a.SMTP, a.CalDAV, a.OAuth.Provider, a.Username,
			a.CalendarUser, a.StartTLS, a.SMTPStartTLS, way.Steps[0])), " ")
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q", domain, got, want)
		}
	}
	for _, addr := range []string{"", "hunter2", "Ann <ann@own.test>", "ann@own.test/x", "ann@[127.0.0.1]"} {
		if _, err := finder.Find(t.Context(), &config.Config{}, addr); err == nil {
			t.Errorf("%q was taken for an address", addr)
		}
	}
}

package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/proxy"
)

func TestFetchSendsAKeyToItsHostAlone(t *testing.T) {
	const value = "tide/4f9a+1c77"
	echo := func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		sent := r.FormValue("key") + r.Header.Get("X-Key") + password
		fmt.Fprintf(w, "key=%t top=%s own=%t said=%s", sent == value, r.FormValue("$top"),
			r.Header.Get("X-Own") == "Token "+value, sent)
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(echo))
	defer elsewhere.Close()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, elsewhere.URL+"?"+r.URL.RawQuery, http.StatusFound)
			return
		}
		echo(w, r)
	}))
	defer service.Close()
	address, _ := url.Parse(service.URL)
	client, err := New(config.Web{AllowPrivate: []string{"127.0.0.0/8"}})
	if err != nil {
		t.Fatal(err)
	}
	fetch := client.With(proxy.Keys{{Name: "KEY", Placeholder: "vigil_key_1", Value: value, Header: "X-Own: Token",
		Hosts: []proxy.Host{{Name: "127.0.0.1", Port: address.Port(),
			AllowHTTP: client.AllowsPrivate("127.0.0.1")}}}}).Tools()[0]

	const header = `, "headers": {"X-Key": "$KEY"}`
	for _, c := range []struct{ url, more, want string }{
		{service.URL + "?key=$KEY&$top=5", "", "key=true top=5 own=true said=vigil_key_1"},
		{service.URL + "?key=vigil_key_1", "", "key=true"},
		{"http://me:${KEY}@" + address.Host, "", "key=true"},
		{service.URL + "?key=$OTHER_KEY", "", "`vigil key add OTHER_KEY --host " + address.Host},
		{service.URL, `, "headers": {"X-Key": "${OTHER_TOKEN}"}`, "there is no key OTHER_TOKEN"},
		{service.URL + "?key=%24OTHER_KEY", "", "said=$OTHER_KEY"},
		{service.URL, header, "key=true"},
		{service.URL + "/away?key=$KEY", header, "key=false top= own=false said=vigil_key_1"},
		{elsewhere.URL + "?key=$KEY", "", "is not among the hosts of the key KEY"},
		{elsewhere.URL, `, "headers": {"X-Note": "private"}`, "is none"},
	} {
		result, err := fetch.Run(t.Context(), fmt.Appendf(nil, `{"url": %q%s}`, c.url, c.more))
		if got := fmt.Sprint(result.Text, err); !strings.Contains(got, c.want) {
			t.Errorf("%s%s: got %s, want %s", c.url, c.more, got, c.want)
		}
	}
}

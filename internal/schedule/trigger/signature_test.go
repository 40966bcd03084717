package trigger

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/netutil"
)

// senders returns the headers with which each sender proves that it knows a secret. The last four sign the time.
func senders(secret string, when time.Time) [][]string {
	at, inBase64 := fmt.Sprint(when.Unix()), base64.StdEncoding.EncodeToString
	sign := func(prefix string) []byte {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(prefix + payload))
		return mac.Sum(nil)
	}
	inHex := func(prefix string) string { return hex.EncodeToString(sign(prefix)) }
	standard := "v1,b2xk v1," + inBase64(sign("m1."+at+"."))
	return [][]string{
		{"X-Gitlab-Token", secret},
		{"Authorization", "Basic " + inBase64([]byte("x:"+secret))},
		{"X-Redmine-Signature-256", "sha256=" + inHex("")},
		{"X-Gitea-Signature", inHex("")},
		{"X-Grafana-Alerting-Signature", inHex("")},
		{"X-Shopify-Hmac-Sha256", inBase64(sign(""))},
		{"X-Grafana-Alerting-Signature", inHex(at + ":"), "X-Grafana-Alerting-Timestamp", at},
		{"Stripe-Signature", "t=" + at + ",v1=00,v1=" + inHex(at+".") + ",v0=00"},
		{"webhook-signature", standard, "webhook-id", "m1", "webhook-timestamp", at},
		{"svix-signature", standard, "svix-id", "m1", "svix-timestamp", at},
	}
}

func TestTheCommonSendersAreHeard(t *testing.T) {
	h := newHandler(func(Event) error { return nil })
	expect := func(want int, senders [][]string) {
		t.Helper()
		for _, headers := range senders {
			if got := post(h, "/hooks/ci", payload, headers...); got != want {
				t.Errorf("%q: got %d, want %d", headers, got, want)
			}
		}
	}
	expect(202, senders(secret, time.Now()))
	expect(401, senders("wrong", time.Now()))
	expect(401, senders("", time.Now()))
	for _, off := range []time.Duration{-time.Hour, time.Hour} {
		all := senders(secret, time.Now().Add(off))
		expect(401, all[len(all)-4:])
	}
}

// The values are those of the signing test in the Standard Webhooks libraries.
func TestASecretOfStandardWebhooksIsDecoded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Unix(1614265330, 0)))
		signatures := signaturesIn(http.Header{
			"Webhook-Id": {"msg_p5jXN8AQM9LWM0D4loKWxJek"}, "Webhook-Timestamp": {"1614265330"},
			"Webhook-Signature": {"v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="},
		})
		if !isSigned([]byte(`{"test": 2432232314}`), signatures, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw") {
			t.Error("it was refused")
		}
	})
}

func TestIdleConnectionsHoldUpNoEvent(t *testing.T) {
	server, connections := newHandler(func(Event) error { return nil }).Server(t.Context())
	server.ReadHeaderTimeout, server.ReadTimeout = 0, 0 // The event must not need them to make room.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(netutil.LimitListener(listener, connections)) }()
	defer server.Close()
	const stalled = "POST /hooks/ci HTTP/1.1\r\nHost: x\r\nX-Gitea-Signature: 0\r\nContent-Length: 99\r\n\r\n"
	for i := range 300 {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if i%2 == 0 {
			fmt.Fprint(conn, stalled)
		}
	}
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost,
		"http://"+listener.Addr().String()+"/hooks/ci", strings.NewReader(payload))
	req.Header.Set("X-Hub-Signature-256", signature)
	resp, err := (&http.Client{Timeout: time.Minute}).Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusAccepted {
		t.Errorf("got %s", resp.Status)
	}
}

func TestUnverifiedBodiesShareALimit(t *testing.T) {
	h := newHandler(func(Event) error { return nil })
	h.unverifiedBytes.Store(maxUnverifiedBytes)
	signed := post(h, "/hooks/ci", payload, "X-Hub-Signature-256", signature)
	withToken := post(h, "/hooks/ci", payload, "X-Gitlab-Token", secret)
	if signed != 503 || withToken != 202 || h.unverifiedBytes.Load() != maxUnverifiedBytes {
		t.Errorf("got %d and %d, with %d bytes counted", signed, withToken, h.unverifiedBytes.Load())
	}
}

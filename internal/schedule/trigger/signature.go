package trigger

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxClockSkew is how far a signed timestamp may be from now, so that an old request cannot be replayed.
const maxClockSkew = 5 * time.Minute

// bodySignatureHeaders hold an HMAC of the body alone.
var bodySignatureHeaders = []string{
	"X-Hub-Signature-256", "X-Hub-Signature", "X-Gitea-Signature", "X-Forgejo-Signature", "X-Gogs-Signature",
	"X-Redmine-Signature-256", "X-Grafana-Alerting-Signature", "Sentry-Hook-Signature", "Linear-Signature",
	"X-Shopify-Hmac-Sha256",
}

// signed is a sender's claim that one of its digests is the HMAC-SHA256 of a prefix followed by the body.
// There are several while a secret is being replaced.
type signed struct {
	prefix  string
	digests []string
}

// bearsToken reports whether the request holds the secret itself.
func bearsToken(r *http.Request, secret string) bool {
	_, password, _ := r.BasicAuth()
	tokens := []string{password, r.Header.Get("X-Gitlab-Token")}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		tokens = append(tokens, strings.TrimSpace(token))
	}
	wanted := sha256.Sum256([]byte(secret)) // Comparing digests takes the same time whatever the length.
	return slices.ContainsFunc(tokens, func(token string) bool {
		given := sha256.Sum256([]byte(token))
		return token != "" && hmac.Equal(given[:], wanted[:])
	})
}

// signaturesIn returns a request's signatures, but for those whose timestamp is out of date.
func signaturesIn(header http.Header) (all []signed) {
	var ofBody []string
	for _, name := range bodySignatureHeaders {
		if value := header.Get(name); value != "" {
			ofBody = append(ofBody, strings.TrimPrefix(value, "sha256="))
		}
	}
	if len(ofBody) > 0 {
		all = append(all, signed{digests: ofBody})
	}
	add := func(timestamp, prefix string, digests ...string) {
		seconds, err := strconv.ParseInt(timestamp, 10, 64)
		if err == nil && time.Since(time.Unix(seconds, 0)).Abs() <= maxClockSkew {
			all = append(all, signed{prefix, digests})
		}
	}
	for _, family := range []string{"Webhook", "Svix"} { // Standard Webhooks, and its older names.
		at := header.Get(family + "-Timestamp")
		add(at, header.Get(family+"-Id")+"."+at+".", valuesAfter("v1,", header.Get(family+"-Signature"), " ")...)
	}
	stripe := header.Get("Stripe-Signature")
	at := cmp.Or(valuesAfter("t=", stripe, ",")...)
	add(at, at+".", valuesAfter("v1=", stripe, ",")...)
	// Grafana signs a timestamp only if its owner names a header for it.
	at = header.Get("X-Grafana-Alerting-Timestamp")
	add(at, at+":", header.Get("X-Grafana-Alerting-Signature"))
	return all
}

// valuesAfter returns the entries of a list that begin with a label, without it.
func valuesAfter(label, list, separator string) (values []string) {
	for entry := range strings.SplitSeq(list, separator) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(entry), label); ok {
			values = append(values, value)
		}
	}
	return values
}

// isSigned reports whether one of the signatures was made with the secret.
func isSigned(body []byte, signatures []signed, secret string) bool {
	keys := [][]byte{[]byte(secret)}
	// A secret of Standard Webhooks is "whsec_" and a key in base64. Stripe's look alike, but are the key as they are.
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err == nil && len(key) > 0 {
		keys = append(keys, key)
	}
	for _, key := range keys {
		if slices.ContainsFunc(signatures, func(s signed) bool { return s.madeWith(key, body) }) {
			return true
		}
	}
	return false
}

// madeWith takes a digest in hex or in base64.
func (s signed) madeWith(key, body []byte) bool {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(s.prefix))
	mac.Write(body)
	sum := mac.Sum(nil)
	return slices.ContainsFunc(s.digests, func(digest string) bool {
		return hmac.Equal([]byte(strings.ToLower(digest)), []byte(hex.EncodeToString(sum))) ||
			hmac.Equal([]byte(digest), []byte(base64.StdEncoding.EncodeToString(sum)))
	})
}

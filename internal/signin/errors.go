package signin

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/vigil/vigil/internal/text/clip"
)

// Cause is why a sign-in does not work. Each has a fix of its own.
type Cause string

// The causes.
const (
	// Missing means that there is no sign-in for this subject and app.
	Missing Cause = "missing"
	// Lapsed means that it has expired or was revoked.
	Lapsed Cause = "lapsed"
	// Blocked means that a policy of the account's organisation forbids it.
	Blocked Cause = "blocked"
	// NoConsent means that an administrator, or the user, has yet to allow the app.
	NoConsent Cause = "no_consent"
	// Declined means that the person said no.
	Declined Cause = "declined"
	// MissingScope means that a permission was left unticked, or has never been asked for.
	MissingScope Cause = "missing_scope"
	// WrongClient means that the app's id, secret, kind or redirect address is not as the provider has it.
	WrongClient Cause = "wrong_client"
	// Refused is any other refusal.
	Refused Cause = "refused"
)

// Error is a sign-in's failure. Its text names the cause and the fix.
type Error struct {
	Cause   Cause
	Subject Subject
	// Detail is the provider's own words, or the scope that is missing. It may be empty.
	Detail string
}

// CauseOf returns "" for an error that is not a sign-in's.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return ""
}

func (e *Error) Error() string {
	problem, fix := e.explain()
	if e.Detail != "" {
		problem += " (" + e.Detail + ")"
	}
	return fmt.Sprintf("%s; %s", problem, fix)
}

func (e *Error) explain() (problem, fix string) {
	run := "run `" + e.Subject.Command() + "`"
	switch e.Cause {
	case Missing:
		return "it is not signed in", run
	case Lapsed:
		return "the sign-in has lapsed", run
	case Blocked:
		return "the account's organisation blocks this sign-in",
			"ask its administrator to allow your app and this device, then " + run
	case NoConsent:
		return "the app lacks consent",
			"have an administrator grant it under the app's API permissions, then " + run
	case Declined:
		return "the sign-in was declined",
			run + " and allow it; an app that is still in testing must list the account as a test user"
	case MissingScope:
		return "a permission was not given", run + " and leave every box ticked"
	case WrongClient:
		return "the provider does not accept the app",
			"check its client id, secret and tenant, and that it is a desktop app, then " + run
	}
	return "the provider refused the sign-in", run + " again"
}

// microsoftCauses has the numbers of Entra's errors, which say more than the OAuth code that comes with them.
var microsoftCauses = map[string]Cause{
	"50105": Blocked, "53000": Blocked, "53001": Blocked, "53002": Blocked, "53003": Blocked, "530035": Blocked,
	"500021": Blocked, "7000112": Blocked,
	"65001": NoConsent, "90094": NoConsent, "90095": NoConsent,
	"65004": Declined,
	"50011": WrongClient, "50020": WrongClient, "50194": WrongClient, "90002": WrongClient, "700016": WrongClient,
	"7000215": WrongClient, "7000218": WrongClient, "7000222": WrongClient, "9002327": WrongClient,
}

// oauthCauses has the codes of RFC 6749, OpenID Connect and Google.
var oauthCauses = map[string]Cause{
	"admin_policy_enforced": Blocked, "org_internal": Blocked,
	"consent_required": NoConsent,
	"access_denied":    Declined,
	"invalid_client":   WrongClient, "unauthorized_client": WrongClient, "deleted_client": WrongClient,
	"redirect_uri_mismatch": WrongClient,
}

var microsoftNumber = regexp.MustCompile(`^AADSTS(\d+)`)

// refusal classifies an OAuth error, from a redirect or from the token endpoint.
func refusal(subject Subject, code, description string) *Error {
	description, _, _ = strings.Cut(description, "Trace ID:") // Microsoft's support ids follow.
	detail := strings.Trim(code+": "+strings.TrimSpace(description), ": ")
	e := &Error{Cause: Refused, Subject: subject, Detail: clip.Line(detail, 300)}
	if cause, known := oauthCauses[code]; known {
		e.Cause = cause
	}
	if number := microsoftNumber.FindStringSubmatch(description); number != nil && microsoftCauses[number[1]] != "" {
		e.Cause = microsoftCauses[number[1]]
	}
	if code == "invalid_request" && strings.Contains(description, "client_secret") { // Google has no code for it.
		e.Cause = WrongClient
	}
	return e
}

package signin

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/endpoints"

	"github.com/vigil/vigil/internal/config"
)

// Use is something for which an account's token is wanted.
type Use int

// The uses. GraphMail is sending through Microsoft Graph.
const (
	IMAP Use = iota + 1
	SMTP
	GraphMail
	ReadCalendar
	WriteCalendar
)

const (
	outlookScopes = "https://outlook.office.com/"
	graphScopes   = "https://graph.microsoft.com/"
)

var scopes = map[string]map[Use]string{
	config.Google: {
		IMAP: "https://mail.google.com/", SMTP: "https://mail.google.com/",
		ReadCalendar:  "https://www.googleapis.com/auth/calendar",
		WriteCalendar: "https://www.googleapis.com/auth/calendar",
	},
	config.Microsoft: {
		IMAP: outlookScopes + "IMAP.AccessAsUser.All", SMTP: outlookScopes + "SMTP.Send",
		GraphMail:    graphScopes + "Mail.Send",
		ReadCalendar: graphScopes + "Calendars.Read", WriteCalendar: graphScopes + "Calendars.ReadWrite",
	},
}

// UsesOf lists what a username's accounts need of their sign-in.
func UsesOf(username string, tools config.Tools) (uses []Use) {
	for _, box := range tools.Mail {
		if !box.OAuth.IsSet() || !strings.EqualFold(box.Username, username) {
			continue
		}
		uses = append(uses, IMAP)
		if box.Write && box.Graph {
			uses = append(uses, GraphMail)
		} else if box.Write && box.SMTP.Server != "" {
			uses = append(uses, SMTP)
		}
	}
	for _, calendar := range tools.Calendars {
		if calendar.OAuth.IsSet() && strings.EqualFold(calendar.Username, username) {
			uses = append(uses, CalendarUse(calendar))
		}
	}
	return uses
}

// CalendarUse is what one calendar needs.
func CalendarUse(calendar config.Calendar) Use {
	if calendar.Write {
		return WriteCalendar
	}
	return ReadCalendar
}

// GraphURL is where an app reaches Microsoft Graph, with no slash at its end.
func GraphURL(app config.OAuth) string {
	return strings.TrimSuffix(cmp.Or(app.GraphURL, "https://graph.microsoft.com/v1.0"), "/")
}

func endpoint(app config.OAuth) oauth2.Endpoint {
	usual := endpoints.Google
	if app.Provider == config.Microsoft {
		usual = endpoints.AzureAD(app.Tenant)
	}
	return oauth2.Endpoint{
		AuthURL: cmp.Or(app.AuthURL, usual.AuthURL), TokenURL: cmp.Or(app.TokenURL, usual.TokenURL),
		AuthStyle: oauth2.AuthStyleInParams,
	}
}

// sameAPI returns what to name in a request for a scope's token. Microsoft wants the scopes of one API at a time,
// and with offline_access it rotates the refresh token. Others want none.
func sameAPI(all []string, scope string) []string {
	for _, api := range []string{outlookScopes, graphScopes} {
		if strings.HasPrefix(scope, api) {
			same := slices.DeleteFunc(slices.Clone(all), func(s string) bool { return !strings.HasPrefix(s, api) })
			return append(same, "offline_access")
		}
	}
	return nil
}

// covers reports whether a scope is among those given. Microsoft may answer with a bare name, in another case, or
// with the right to write in place of the right to read.
func covers(given []string, scope string) bool {
	name := func(s string) string {
		return strings.ToLower(strings.TrimPrefix(strings.TrimPrefix(s, graphScopes), outlookScopes))
	}
	return slices.ContainsFunc(given, func(s string) bool {
		return name(s) == name(scope) || name(s) == name(scope)+"write"
	})
}

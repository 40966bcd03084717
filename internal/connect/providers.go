// This file holds what is known of the large mail providers: their servers, and how a person gets a login there.

package connect

import (
	"net/url"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
)

type mailProvider struct {
	name string
	// domains are those of its own addresses.
	domains []string
	// hosts are the domains of its servers, by which a customer's own domain is recognised.
	hosts []string
	ways  func(address string) []Way
}

var mailProviders = []mailProvider{
	{"Google", []string{"gmail.com", "googlemail.com"}, []string{"gmail.com", "google.com", "googlemail.com"}, google},
	{
		"Microsoft",
		[]string{
			"outlook.com", "hotmail.com", "live.com", "msn.com", "hotmail.co.uk", "hotmail.fr", "hotmail.de",
			"live.co.uk", "outlook.de",
		},
		[]string{"outlook.com", "office365.com", "mx.microsoft"}, microsoft,
	},
	{"iCloud", []string{"icloud.com", "me.com", "mac.com"}, []string{"icloud.com", "me.com"}, iCloud},
	{"Fastmail", []string{"fastmail.com", "fastmail.fm"}, []string{"fastmail.com", "messagingengine.com"}, fastmail},
}

// providerOf returns the provider that runs a server, or nil. The server may have a port.
func providerOf(server string) *mailProvider {
	host, _, _ := strings.Cut(strings.ToLower(server), ":")
	runs := func(domain string) bool { return strings.HasSuffix("."+strings.TrimSuffix(host, "."), "."+domain) }
	for i, p := range mailProviders {
		if slices.ContainsFunc(p.hosts, runs) {
			return &mailProviders[i]
		}
	}
	return nil
}

func google(address string) []Way {
	mail := Account{Address: address, IMAP: "imap.gmail.com", SMTP: "smtp.gmail.com"}
	both := mail
	both.OAuth.Provider = config.Google
	both.CalDAV = "https://apidata.googleusercontent.com/caldav/v2/" + url.PathEscape(address) + "/user"
	return []Way{{
		Title: "Sign in with an app of your own, for mail and calendar", Account: both,
		Steps: []string{
			"Make a project at https://console.cloud.google.com/projectcreate",
			"Under APIs & Services, Library, enable the Gmail API and the CalDAV API.",
			"Under Google Auth Platform, name the app. Under Audience, press Publish app: " +
				"while it is in testing, a sign-in lasts only 7 days. It needs no verification.",
			"Under Clients, create one of the type Desktop app, and copy its client id and secret.",
			"When Google warns that it has not verified the app, choose Advanced and go on. Tick every box.",
		},
	}, {
		Title: "Use an app password, which is quicker but only for mail", Account: mail,
		Steps: []string{
			"Turn on 2-Step Verification in your Google Account, under Security.",
			"Make an app password at https://myaccount.google.com/apppasswords",
			"Use its 16 letters here. Your usual password does not work.",
		},
	}}
}

func microsoft(address string) []Way {
	return []Way{{
		Title: "Sign in with an app of your own",
		Account: Account{
			Address: address, IMAP: "outlook.office365.com", OAuth: config.OAuth{Provider: config.Microsoft},
		},
		Steps: []string{
			"Choose App registrations, New registration, at https://entra.microsoft.com",
			"A personal account first needs a directory, which comes with a free Azure account.",
			"Let it serve accounts in any organisation and personal Microsoft accounts. " +
				"If it serves your organisation alone, give its Directory (tenant) ID too.",
			"As its redirect URI, choose Public client/native, with http://localhost",
			"Copy its Application (client) ID. It needs no secret.",
			"At work, an administrator may have to grant consent under API permissions. " +
				"On Outlook.com, allow IMAP under Settings, Mail, Forwarding and IMAP.",
		},
	}}
}

func iCloud(address string) []Way {
	return []Way{{
		Title: "Use an app-specific password",
		Account: Account{
			Address: address, IMAP: "imap.mail.me.com", SMTP: "smtp.mail.me.com:587",
			CalDAV: "https://caldav.icloud.com",
		},
		Steps: []string{
			"Sign in at https://account.apple.com",
			"Under Sign-In and Security, choose App-Specific Passwords, and make one. " +
				"It needs two-factor authentication. Your usual password does not work.",
		},
	}}
}

func fastmail(address string) []Way {
	return []Way{{
		Title: "Use an app password",
		Account: Account{
			Address: address, IMAP: "imap.fastmail.com", SMTP: "smtp.fastmail.com",
			CalDAV: "https://caldav.fastmail.com",
		},
		Steps: []string{
			"In Fastmail, open Settings, Privacy & Security, and choose New app password. A Basic plan has none.",
			"Give it access to Mail, Contacts & Calendars. Your usual password does not work.",
		},
	}}
}

// nextcloudPath is where Nextcloud has its calendars.
const nextcloudPath = "/remote.php/dav"

// otherWay is the way in to servers of no known provider.
func otherWay(a Account) Way {
	step := "Use the account's password, or an app password if it has two-step verification. " +
		"A Nextcloud's calendars are at https://HOST" + nextcloudPath
	if strings.Contains(a.CalDAV, nextcloudPath) {
		step = "In Nextcloud, open Personal settings, Security, Devices & sessions, and create an app password. " +
			"Use the login name that is shown with it."
	}
	return Way{Title: "Use a password", Steps: []string{step}, Account: a}
}

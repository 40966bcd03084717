package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestDashboardOrigin(t *testing.T) {
	for want, d := range map[string]Dashboard{
		"http://127.0.0.1:8780":  {Listen: "127.0.0.1:8780"},
		"http://[::1]":           {Listen: "[::1]:80"},
		"https://vigil.example":  {Listen: ":8780", URL: "HTTPS://Vigil.example:443/"},
		"http://nas.example:443": {Listen: ":8780", URL: "http://nas.example:443"},
	} {
		var p problems
		d.check(&p, Webhooks{})
		if d.Origin() != want || p.err() != nil {
			t.Errorf("%+v gives %s and %v", d, d.Origin(), p.err())
		}
	}
}

func TestDashboardProblemsNameTheFix(t *testing.T) {
	for d, want := range map[Dashboard]string{
		{Listen: "8780"}:                                     "an address and a port",
		{Listen: "127.0.0.1:8765"}:                           "webhooks listen",
		{Listen: "0.0.0.0:8780"}:                             "what you type into the browser",
		{URL: "https://a.example"}:                           "your proxy forwards to",
		{Listen: ":8780", URL: "a.example"}:                  "http:// or https://",
		{Listen: ":8780", URL: "https://a.example/vigil"}:    "with no path",
		{Listen: ":8780", URL: "https://me:word@a.example/"}: "with no path",
	} {
		var p problems
		d.check(&p, Webhooks{Hooks: map[string]Hook{"ci": {}}})
		if !strings.Contains(fmt.Sprint(p.err()), want) {
			t.Errorf("%+v gives %v, want %q", d, p.err(), want)
		}
	}
}

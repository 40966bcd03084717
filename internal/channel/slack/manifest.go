package slack

import (
	"bytes"
	"context"
	_ "embed" // for the manifest
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/vigil/vigil/internal/channel/platform"
)

// manifest describes the app to Slack. It is the one list of the scopes and events that Vigil needs.
//
//go:embed manifest.json
var manifest []byte

// createURL opens Slack's form for a new app, with the manifest filled in.
func createURL() string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, manifest) // A test reads the manifest back from the address.
	return "https://api.slack.com/apps?new_app=1&manifest_json=" +
		strings.ReplaceAll(url.QueryEscape(compact.String()), "+", "%20")
}

func neededScopes() []string {
	var app slackgo.Manifest
	_ = json.Unmarshal(manifest, &app) // See createURL.
	return app.OAuthConfig.Scopes.Bot
}

// scopeFix tells a person how to grant a scope.
func scopeFix(scope string) string {
	return fmt.Sprintf("the app lacks the scope %s; add it to the Bot Token Scopes under OAuth & Permissions "+
		"at https://api.slack.com/apps, and reinstall the app", scope)
}

// Review names each scope of the manifest that the bot's token lacks. Slack would just leave out those events.
func (c *Channel) Review(ctx context.Context) (advice []platform.Advice) {
	bot, err := c.self(ctx)
	if err != nil {
		return []platform.Advice{{Text: fmt.Sprintf("cannot tell which scopes the app has: %v", err)}}
	}
	granted := strings.Fields(strings.ReplaceAll(bot.Header.Get("X-OAuth-Scopes"), ",", " "))
	for _, scope := range neededScopes() {
		if !slices.Contains(granted, scope) {
			// Without one of these, not even pairing works.
			blocks := scope == "chat:write" || scope == "im:history" || scope == "im:write"
			advice = append(advice, platform.Advice{Text: scopeFix(scope), Blocks: blocks})
		}
	}
	if len(advice) == 0 {
		return []platform.Advice{{Fine: true, Text: "the app has every scope that it needs in " + bot.Team}}
	}
	return advice
}

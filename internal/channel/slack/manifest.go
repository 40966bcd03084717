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

// scopeFix tells a person how to grant scopes.
func scopeFix(scopes ...string) string {
	lacks := "the scope %s; add it"
	if len(scopes) > 1 {
		lacks = "the scopes %s; add them"
	}
	return fmt.Sprintf("the app lacks "+lacks+" to the Bot Token Scopes under OAuth & Permissions "+
		"at https://api.slack.com/apps, and reinstall the app", strings.Join(scopes, ", "))
}

// Review names the scopes of the manifest that the bot's token lacks, since Slack would just leave out those events.
// With all of them, it tries to read a thread.
func (c *Channel) Review(ctx context.Context) []platform.Advice {
	bot, err := c.self(ctx)
	if err != nil {
		return []platform.Advice{{Text: fmt.Sprintf("cannot tell which scopes the app has: %v", err)}}
	}
	granted := strings.Fields(strings.ReplaceAll(bot.Header.Get("X-OAuth-Scopes"), ",", " "))
	missing := slices.DeleteFunc(neededScopes(), func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) > 0 {
		// Without one of these, not even pairing works.
		blocks := slices.ContainsFunc(missing, func(scope string) bool {
			return scope == "chat:write" || scope == "im:history" || scope == "im:write"
		})
		return []platform.Advice{{Text: scopeFix(missing...), Blocks: blocks}}
	}
	if err := c.tryThread(ctx); err != nil {
		return []platform.Advice{{Text: unreadThreads(err).Error()}}
	}
	return []platform.Advice{{Fine: true, Text: "the app has every scope that it needs in " + bot.Team}}
}

// tryThread returns Slack's refusal to show a thread in the first channel that the bot is in, or nil.
func (c *Channel) tryThread(ctx context.Context) error {
	channels, _ := c.channels(ctx, atOnce) // What cannot be tried is left to the daemon, which reports it too.
	i := slices.IndexFunc(channels, groupID.MatchString)
	if i < 0 {
		return nil
	}
	latest, _, _ := c.historyPage(ctx, channels[i], "")
	if len(latest) == 0 {
		return nil
	}
	if _, err := c.replies(ctx, place{channels[i], latest[0].Timestamp}, "", atOnce); refused(err) {
		return err
	}
	return nil
}

package slack

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/chat"
)

const appTokenFix = "under Basic Information at https://api.slack.com/apps, " +
	"generate an app-level token with the scope connections:write"

var (
	errBotToken = errors.New("channels.slack.bot_token is not valid; copy the one that starts with xoxb- " +
		"from Install App at https://api.slack.com/apps")
	errAppToken = errors.New("channels.slack.app_token is not valid; " + appTokenFix)
	errAppScope = errors.New("channels.slack.app_token lacks its scope; " + appTokenFix)
	errSwapped  = errors.New("the tokens are swapped; the bot's starts with xoxb-, and the app's with xapp-")
)

// Slack's error codes, by what can be done about them. Any other refuses one request for good.
var (
	tokenCodes = []string{
		"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type",
	}
	passingCodes = []string{
		"internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited", "rate_limited",
		"message_limit_exceeded", "org_login_required", "team_added_to_org", "accesslimited",
	}
	unreachableCodes = []string{
		"is_archived", "user_not_found", "user_disabled", "user_not_visible",
		"cannot_dm_bot", "messages_tab_disabled", "ekm_access_denied", "team_access_not_granted", "no_permission",
	}
)

// codeOf returns Slack's code for an error of the library's, or "".
func codeOf(err error) string {
	answer, _ := errors.AsType[slackgo.SlackErrorResponse](err)
	return answer.Err
}

// classify turns an error of the library's into one that says whether to retry.
func classify(err error) error {
	if limited, ok := errors.AsType[*slackgo.RateLimitedError](err); ok {
		return &chat.RateLimitError{Wait: limited.RetryAfter}
	}
	if status, ok := errors.AsType[slackgo.StatusCodeError](err); ok {
		if status.Code == http.StatusRequestEntityTooLarge {
			return &chat.RefusedError{Reason: "that is too large for Slack"}
		}
		return fmt.Errorf("HTTP %d from Slack", status.Code)
	}
	answer, ok := errors.AsType[slackgo.SlackErrorResponse](err)
	code := clip.Line(answer.Err, 80)
	switch {
	case !ok:
		return err
	case slices.Contains(tokenCodes, code):
		return errBotToken
	case slices.Contains(passingCodes, code):
		return fmt.Errorf("%s from Slack", code)
	case code == "missing_scope":
		onlyFiles := strings.HasPrefix(answer.Needed, "files:")
		return &chat.RefusedError{Reason: scopeFix(answer.Needed), Unreachable: !onlyFiles}
	case code == "not_in_channel", code == "channel_not_found":
		return &chat.RefusedError{Reason: "Slack says " + code + "; invite the app to the channel", Unreachable: true}
	}
	unreachable := slices.Contains(unreachableCodes, code) || strings.HasPrefix(code, "restricted_action")
	return &chat.RefusedError{Reason: "Slack says " + code, Unreachable: unreachable}
}

// socketError is classify for the one request that is made with the app-level token.
func socketError(err error) error {
	switch code := codeOf(err); {
	case code == "missing_scope":
		return errAppScope
	case slices.Contains(tokenCodes, code):
		return errAppToken
	}
	return classify(err)
}

// needsNewToken reports whether only the owner can mend an error, so that trying again is of no use.
func needsNewToken(err error) bool {
	return errors.Is(err, errBotToken) || errors.Is(err, errAppToken) || errors.Is(err, errAppScope)
}

func refused(err error) bool {
	_, ok := errors.AsType[*chat.RefusedError](err)
	return ok
}

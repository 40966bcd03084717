package matrix

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/channel/platform"
)

// checkDevice signs in only to try the password. Its id never changes, so even checks that are cut off leave just one.
const checkDevice = devicePrefix + "CHECK"

// rebuild is what a build without encryption says.
const rebuild = "This Vigil was built without Matrix's encryption, so it cannot read or write in an encrypted room. " +
	"Install a release, or rebuild it with: go install -tags goolm ./cmd/vigil"

// Identify proves that the account works, and returns its id without the @. It leaves no device behind.
// It uses the daemon's sign-in if there is one, since homeservers allow only a few logins an hour.
func (c *Channel) Identify(ctx context.Context) (string, error) {
	var s session
	if c.folder != "" {
		s, _ = c.loadSession() // The password will do as well.
	}
	var err error = mautrix.MUnknownToken
	if s.Token != "" {
		err = c.review(ctx, s)
	}
	if errors.Is(err, mautrix.MUnknownToken) {
		s.Device = checkDevice
		if s.Token, err = c.logIn(ctx, checkDevice); err == nil {
			err = c.review(ctx, s)
			_, _ = c.client(s).Logout(ctx) // The next check would remove it.
		}
	}
	if limited := rateLimit(err); limited != nil {
		return "", fmt.Errorf("too many logins; try again in %s", limited.Wait.Round(time.Second))
	}
	if err != nil {
		return "", c.explain(err, s.Token)
	}
	return strings.TrimPrefix(string(c.user), "@"), nil
}

// review collects the advice while Identify is signed in.
func (c *Channel) review(ctx context.Context, s session) error {
	own, err := lookUpIdentity(ctx, c.client(s))
	if err != nil {
		return err
	}
	var advice []platform.Advice
	switch {
	case !canEncrypt:
		advice = append(advice, platform.Advice{Text: rebuild})
	case own.belongsToAnotherApp():
		advice = append(advice, platform.Advice{Text: fmt.Sprintf("%s is signed in to another app, so Vigil cannot "+
			"verify its own device, and people's apps may withhold their keys. Sign out there, and restart Vigil.",
			c.user)})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advice = advice
	return nil
}

// Review implements platform.Bot.
func (c *Channel) Review(context.Context) []platform.Advice {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.advice
}

// identity is what the homeserver shows other people of the account's keys.
type identity struct {
	// master is the account's cross-signing key, or empty.
	master id.Ed25519
	// published says that the asking device has keys there, and signed that the account has vouched for them.
	published, signed bool
	// otherApps counts the devices with keys that are not Vigil's.
	otherApps int
}

// belongsToAnotherApp reports whether signing this device would take the account's identity from an app that has it.
func (i identity) belongsToAnotherApp() bool { return i.master != "" && !i.signed && i.otherApps > 0 }

func lookUpIdentity(ctx context.Context, api *mautrix.Client) (own identity, err error) {
	found, err := api.QueryKeys(ctx, &mautrix.ReqQueryKeys{DeviceKeys: mautrix.DeviceKeysRequest{api.UserID: {}}})
	if err != nil {
		return own, err
	}
	master, signer := found.MasterKeys[api.UserID], found.SelfSigningKeys[api.UserID]
	own.master = master.FirstKey()
	for name, keys := range found.DeviceKeys[api.UserID] {
		switch {
		case len(keys.Keys) == 0:
		case name == api.DeviceID:
			own.published = true
			_, own.signed = keys.Signatures[api.UserID][id.NewKeyID(id.KeyAlgorithmEd25519, string(signer.FirstKey()))]
		case !strings.HasPrefix(string(name), devicePrefix):
			own.otherApps++
		}
	}
	return own, nil
}

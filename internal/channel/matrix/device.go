package matrix

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"go.uber.org/zap"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/vigil/vigil/internal/disk"
)

// The files in the channel's folder.
const (
	sessionFile  = "session.json"
	keysFile     = "keys.db"
	identityFile = "cross-signing.json"
	lockFile     = "lock"
)

// deviceName is what the account's list of sessions shows, and devicePrefix begins the id of each of Vigil's devices.
const (
	deviceName   = "Vigil"
	devicePrefix = "VIGIL-"
)

// session is the stored sign-in. The device's id is stored before it signs in, so a crash leaves no device behind.
type session struct {
	Homeserver string      `json:"homeserver"`
	User       id.UserID   `json:"user"`
	Device     id.DeviceID `json:"device"`
	Token      string      `json:"token,omitempty"`
}

// device is the channel while it is signed in.
type device struct {
	*Channel
	api  *mautrix.Client
	keys *keys
}

// withDevice runs a job as the channel's device, signing in first if need be, and explains its error.
func (c *Channel) withDevice(ctx context.Context, job func(*device) error) error {
	d, err := c.signedIn(ctx)
	if err != nil {
		return c.explain(err, "")
	}
	err = job(d)
	if errors.Is(err, mautrix.MUnknownToken) {
		err = errors.Join(err, d.forgetToken(err))
	}
	return c.explain(err, d.api.AccessToken)
}

func (c *Channel) client(s session) *mautrix.Client {
	return &mautrix.Client{
		HomeserverURL: c.homeserver, UserID: c.user, DeviceID: s.Device, AccessToken: s.Token,
		Client: c.http, UserAgent: deviceName,
	}
}

func (c *Channel) path(name string) string { return filepath.Join(c.folder, name) }

func (c *Channel) signedIn(ctx context.Context) (*device, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.device != nil {
		return c.device, nil
	}
	if c.folder == "" {
		return nil, settingsError("the channel has no folder for its keys")
	}
	s, err := c.loadSession()
	if err == nil && s.Device == "" {
		s, err = c.newSession()
	}
	if err == nil && s.Token == "" {
		if s.Token, err = c.logIn(ctx, s.Device); err == nil {
			err = c.saveSession(s)
		}
	}
	if err != nil {
		return nil, err
	}
	d := &device{Channel: c, api: c.client(s)}
	d.keys = &keys{device: d}
	if err := d.replaceEarlier(ctx); err != nil {
		return nil, err
	}
	c.device = d
	return d, nil
}

// loadSession returns a zero session if there is none for these settings, or if its keys are gone:
// other people's apps refuse a device whose keys change.
func (c *Channel) loadSession() (s session, err error) {
	data, err := os.ReadFile(c.path(sessionFile))
	if err == nil {
		_, err = os.Stat(c.path(keysFile))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return session{}, nil
	}
	if err != nil || json.Unmarshal(data, &s) != nil || s.User != c.user {
		return session{}, err
	}
	if s.Homeserver != c.homeserver.String() { // A token goes only to the address that gave it.
		s.Homeserver, s.Token = c.homeserver.String(), ""
	}
	return s, nil
}

func (c *Channel) newSession() (session, error) {
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return session{}, err
	}
	for _, name := range []string{sessionFile, keysFile + "-journal"} {
		if err := os.RemoveAll(c.path(name)); err != nil {
			return session{}, err
		}
	}
	if err := disk.WritePrivate(c.path(keysFile), nil); err != nil {
		return session{}, err
	}
	s := session{Homeserver: c.homeserver.String(), User: c.user, Device: id.DeviceID(devicePrefix + rand.Text()[:8])}
	return s, c.saveSession(s)
}

func (c *Channel) saveSession(s session) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return disk.WritePrivate(c.path(sessionFile), data)
}

// logIn returns an access token for a device, which the homeserver creates unless it has it.
func (c *Channel) logIn(ctx context.Context, as id.DeviceID) (string, error) {
	api := c.client(session{})
	answer, err := api.Login(ctx, &mautrix.ReqLogin{
		Type:       mautrix.AuthTypePassword,
		Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: string(c.user)},
		Password:   c.password, DeviceID: as, InitialDeviceDisplayName: deviceName,
	})
	switch {
	case refused(err) && statusOf(err) != http.StatusNotFound:
		return "", settingsError(fmt.Sprintf("%s; check channels.matrix.user and channels.matrix.password",
			c.explain(err, "")))
	case statusOf(err) == http.StatusNotFound, statusOf(err) == http.StatusMethodNotAllowed:
		return "", errors.New("no homeserver answers at channels.matrix.homeserver; " +
			"your Matrix app shows the right address in its settings")
	case err != nil:
		return "", err
	case answer.UserID != c.user:
		api.AccessToken = answer.AccessToken
		_, _ = api.Logout(ctx) // The wrong setting is what has to be reported.
		return "", settingsError(fmt.Sprintf("write channels.matrix.user as %s", answer.UserID))
	}
	return answer.AccessToken, nil
}

// passwordAuth answers a homeserver that asks for the password again.
func (c *Channel) passwordAuth(session string) any {
	return &mautrix.ReqUIAuthLogin{
		BaseAuthData: mautrix.BaseAuthData{Type: mautrix.AuthTypePassword, Session: session},
		User:         string(c.user), Password: c.password,
	}
}

// replaceEarlier signs out the device that this one takes over from, as after a restore on another machine.
func (d *device) replaceEarlier(ctx context.Context) error {
	earlier, err := d.notes.Get(ctx, deviceNote)
	if err != nil {
		return err
	}
	if earlier != "" && earlier != string(d.api.DeviceID) {
		request := &mautrix.ReqDeleteDevice[any]{Auth: d.passwordAuth("")}
		if err := d.api.DeleteDevice(ctx, id.DeviceID(earlier), request); err != nil {
			d.warn("could not sign the earlier device out", err)
		}
	}
	return d.notes.Set(ctx, deviceNote, string(d.api.DeviceID))
}

// forgetToken has the next job sign in again. Unless the token has merely expired, the homeserver has deleted
// the device with it, and a new one is needed.
func (d *device) forgetToken(cause error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.device != d {
		return nil
	}
	d.device = nil
	s, err := d.loadSession()
	if err != nil || s.Token != d.api.AccessToken {
		return err
	}
	s.Token = ""
	answer, _ := errors.AsType[mautrix.RespError](cause)
	if expired, _ := answer.ExtraData["soft_logout"].(bool); !expired {
		s.Device = ""
	}
	return d.saveSession(s)
}

// warn logs a failure that holds nothing up.
func (d *device) warn(what string, err error) {
	d.log.Warn(what, zap.Error(d.explain(err, d.api.AccessToken)))
}

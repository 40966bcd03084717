//go:build goolm

package matrix

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
	_ "modernc.org/sqlite" // The driver for the key store.

	"github.com/vigil/vigil/internal/disk"
)

const canEncrypt = true

const (
	// pickleKey is required by the library. It protects nothing: the folder's permissions do.
	pickleKey = "vigil"
	// oneTimeKeys is how many the library keeps on the homeserver.
	oneTimeKeys = 50
)

// keys is a device's end-to-end encryption.
type keys struct {
	device *device

	mu sync.Mutex
	// shared holds, by room, the members with whom this process has shared the key that it sends with.
	// A room that is not listed gets a new key, so nothing that changed while Vigil was off can be missed.
	shared map[id.RoomID][]id.UserID
}

// roomRules answers the library's questions about the room that is being written to.
type roomRules struct{ *room }

func (r roomRules) IsEncrypted(context.Context, id.RoomID) (bool, error) { return true, nil }

func (r roomRules) GetEncryptionEvent(context.Context, id.RoomID) (*event.EncryptionEventContent, error) {
	return r.encryption, nil
}

func (r roomRules) GetHistoryVisibility(context.Context, id.RoomID) (*event.HistoryVisibilityEventContent, error) {
	return &event.HistoryVisibilityEventContent{HistoryVisibility: r.history}, nil
}

// FindSharedRooms lists none, since keys.shared decides when a room needs a new key.
func (r roomRules) FindSharedRooms(context.Context, id.UserID) ([]id.RoomID, error) { return nil, nil }

// use opens the key store for one job, under a lock. As nothing is kept between jobs, neither a failed commit nor
// the channel that a reload replaces can go on with an older state than the disk's.
func (k *keys) use(ctx context.Context, in *room, job func(*crypto.OlmMachine, *dbutil.Database) error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	d := k.device
	lock := flock.New(d.path(lockFile))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	if s, err := d.loadSession(); err != nil {
		return err
	} else if s.Device != d.api.DeviceID {
		return fmt.Errorf("this device's keys are gone: %w", mautrix.MUnknownToken)
	}
	source := url.URL{
		Scheme: "file", OmitHost: true, Path: d.path(keysFile),
		RawQuery: "_txlock=immediate&_pragma=foreign_keys(1)&_pragma=busy_timeout(10000)&_pragma=synchronous(EXTRA)",
	}
	file, err := sql.Open("sqlite", source.String())
	if err != nil {
		return err
	}
	defer file.Close()
	db, err := dbutil.NewWithDB(file, "sqlite3")
	if err != nil {
		return err
	}
	store := crypto.NewSQLCryptoStore(db, dbutil.NoopLogger, "", d.api.DeviceID, []byte(pickleKey))
	machine := crypto.NewOlmMachine(d.api, nil, store, roomRules{in})
	defer machine.Destroy()
	machine.DisableRatchetTracking = true
	if err = store.DB.Upgrade(ctx); err == nil {
		err = machine.Load(ctx)
	}
	if err != nil {
		return fmt.Errorf("open %s, which can be deleted to sign in as a new device: %w", d.path(keysFile), err)
	}
	if !machine.GetAccount().Shared {
		if err := machine.ShareKeys(ctx, 0); err != nil {
			return err
		}
	}
	return job(machine, store.DB)
}

// publish makes the device known to other people's apps, as one for which its account vouches.
func (k *keys) publish(ctx context.Context) error {
	return k.use(ctx, &room{}, func(machine *crypto.OlmMachine, _ *dbutil.Database) error {
		own, err := lookUpIdentity(ctx, machine.Client)
		switch {
		case err != nil:
			return err
		case !own.published:
			return fmt.Errorf("the homeserver lacks this device's keys; if that lasts, delete %s",
				k.device.path(keysFile))
		case own.signed:
			return nil
		}
		err = k.crossSign(ctx, machine, own)
		if err != nil && (statusOf(err)/100 == 4 && rateLimit(err) == nil || errors.Is(err, errAnotherApp)) {
			k.device.warn("the device is not verified, so people's apps may withhold their keys", err)
			return nil
		}
		return err
	})
}

var errAnotherApp = errors.New("the account is signed in to another app; sign out there, and restart Vigil")

// crossSign signs the device with the account's identity. It makes a new one unless it has the present one's keys.
func (k *keys) crossSign(ctx context.Context, machine *crypto.OlmMachine, own identity) error {
	if err := k.loadIdentity(machine); err != nil {
		return err
	}
	if machine.CrossSigningKeys.MasterKey.PublicKey() != own.master {
		if own.belongsToAnotherApp() {
			return errAnotherApp
		}
		err := machine.PublishCrossSigningKeys(ctx, machine.CrossSigningKeys,
			func(asked *mautrix.RespUserInteractive) any { return k.device.passwordAuth(asked.Session) })
		if err != nil {
			return err
		}
	}
	if err := machine.SignOwnMasterKey(ctx); err != nil {
		return err
	}
	return machine.SignOwnDevice(ctx, machine.OwnIdentity())
}

// loadIdentity gives the machine the stored cross-signing keys, which it first makes if there are none.
// They outlast a device, so that people are not warned of a new identity.
func (k *keys) loadIdentity(machine *crypto.OlmMachine) error {
	path := k.device.path(identityFile)
	var seeds crypto.CrossSigningSeeds
	data, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(data, &seeds) == nil {
		return machine.ImportCrossSigningKeys(seeds)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	fresh, err := machine.GenerateCrossSigningKeys()
	if err != nil {
		return err
	}
	seeds = fresh.Seeds()
	if data, err = json.Marshal(&seeds); err != nil {
		return err
	}
	if err := disk.WritePrivate(path, data); err != nil {
		return err
	}
	return machine.ImportCrossSigningKeys(seeds)
}

// update takes in the keys that a sync has brought, and refills the homeserver's one-time keys.
func (k *keys) update(ctx context.Context, news *mautrix.RespSync) error {
	k.mu.Lock()
	maps.DeleteFunc(k.shared, func(_ id.RoomID, members []id.UserID) bool {
		return slices.ContainsFunc(news.DeviceLists.Changed, func(u id.UserID) bool {
			return slices.Contains(members, u)
		})
	})
	k.mu.Unlock()
	left := news.DeviceOTKCount.SignedCurve25519
	if len(news.ToDevice.Events) == 0 && left >= oneTimeKeys/2 {
		return nil
	}
	return k.use(ctx, &room{}, func(machine *crypto.OlmMachine, db *dbutil.Database) error {
		for _, e := range news.ToDevice.Events {
			if err := k.takeIn(ctx, machine, db, e); err != nil {
				return err
			}
		}
		if left >= oneTimeKeys/2 {
			return nil
		}
		return machine.ShareKeys(ctx, -1)
	})
}

// takeIn handles one event that was sent to this device.
func (k *keys) takeIn(ctx context.Context, machine *crypto.OlmMachine, db *dbutil.Database, e *event.Event) error {
	e.Type.Class = event.ToDeviceEventType
	_ = e.Content.ParseRaw(e.Type) // What cannot be parsed matches no case.
	switch content := e.Content.Parsed.(type) {
	case *event.RoomKeyRequestEventContent:
		machine.HandleRoomKeyRequest(ctx, e.Sender, content)
	case *event.EncryptedEventContent:
		broken := false
		machine.NeedsUnwedgeCallback = func(context.Context, id.UserID, id.SenderKey) { broken = true }
		// An Olm message can be decrypted only once, so the key in it has to be stored in the same commit.
		err := db.DoTxn(ctx, nil, func(ctx context.Context) error {
			machine.HandleEncryptedEvent(ctx, e)
			return ctx.Err()
		})
		if err == nil && broken {
			machine.UnwedgeDevice(ctx, e.Sender, content.SenderKey)
		}
		return err
	}
	return nil
}

// decrypt returns errNoKey for an event that it cannot read, whatever is wrong with it.
func (k *keys) decrypt(ctx context.Context, e *event.Event) (plain *event.Event, err error) {
	err = k.use(ctx, &room{}, func(machine *crypto.OlmMachine, _ *dbutil.Database) error {
		machine.DisableDecryptKeyFetching = true // Who sent an event is taken from the homeserver.
		machine.IgnorePostDecryptionParseErrors = true
		if plain, err = machine.DecryptMegolmEvent(ctx, e); err != nil && ctx.Err() == nil {
			return fmt.Errorf("%w: %w", errNoKey, err)
		}
		return err
	})
	return plain, err
}

// encrypt seals an event for the devices of the room's present members.
func (k *keys) encrypt(
	ctx context.Context, in *room, kind event.Type, content any,
) (sealed *event.EncryptedEventContent, err error) {
	err = k.use(ctx, in, func(machine *crypto.OlmMachine, _ *dbutil.Database) error {
		members := in.present()
		if slices.Equal(k.shared[in.id], members) {
			if sealed, err = machine.EncryptMegolmEvent(ctx, in.id, kind, content); !crypto.IsShareError(err) {
				return err
			}
		}
		if err := k.shareNewKey(ctx, machine, in.id, members); err != nil {
			return err
		}
		sealed, err = machine.EncryptMegolmEvent(ctx, in.id, kind, content)
		return err
	})
	return sealed, err
}

func (k *keys) shareNewKey(ctx context.Context, machine *crypto.OlmMachine, in id.RoomID, members []id.UserID) error {
	delete(k.shared, in)
	if err := machine.CryptoStore.RemoveOutboundGroupSession(ctx, in); err != nil {
		return err
	}
	if _, err := machine.FetchKeys(ctx, members, true); err != nil {
		return err
	}
	if err := machine.ShareGroupSession(ctx, in, members); err != nil {
		return err
	}
	if k.shared == nil {
		k.shared = map[id.RoomID][]id.UserID{}
	}
	k.shared[in] = members
	return nil
}

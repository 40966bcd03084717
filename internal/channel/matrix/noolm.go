//go:build !goolm

package matrix

import (
	"context"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
)

// canEncrypt is false, since without the tag the library's encryption needs cgo and libolm.
const canEncrypt = false

type keys struct{ device *device }

func (*keys) publish(context.Context) error { return nil }

func (*keys) update(context.Context, *mautrix.RespSync) error { return nil }

func (*keys) decrypt(context.Context, *event.Event) (*event.Event, error) { return nil, errNoKey }

func (k *keys) encrypt(ctx context.Context, in *room, _ event.Type, _ any) (*event.EncryptedEventContent, error) {
	return nil, k.device.refuseEncrypted(ctx, in)
}

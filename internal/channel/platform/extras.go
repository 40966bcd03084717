package platform

import (
	"context"

	"github.com/vigil/vigil/pkg/chat"
)

// FolderUser is a Bot with state that must stay on this machine, such as a sign-in or keys.
type FolderUser interface {
	// UseFolder is called before any other method, with a folder that may not exist yet. No grant reaches it,
	// no backup holds it, and a restore leaves it alone.
	UseFolder(path string)
}

// Doorkeeper is a chat.Host that can say who is let in, for a platform on which the bot accepts invitations.
type Doorkeeper interface {
	Admits(ctx context.Context, user chat.Address) (Admission, error)
}

// Admission is how far a user is let in.
type Admission int

// The degrees of admission.
const (
	Stranger Admission = iota
	// MayPair is a stranger while a pairing code is open, who needs a private chat in which to send it.
	MayPair
	Admitted
)

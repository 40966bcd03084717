package schedule

import (
	"errors"
	"fmt"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/pkg/chat"
)

// suspendedBasis is the Basis of a job that fell due while its channel was gone. It stays due, and is never missed.
const suspendedBasis = "suspended"

// missingChannel names a channel that a job needs and the config lacks. It is empty if there is none, or no job.
func missingChannel(cfg *config.Config, o *Order) string {
	if o.InFile() {
		return ""
	}
	for _, address := range []chat.Address{o.To, o.Spec.Rights.User} {
		if checkChannel(cfg, address) != nil {
			return address.Channel
		}
	}
	return ""
}

func describeSuspension(channel string) string {
	return fmt.Sprintf("suspended until %s is back in config.json", channel)
}

// suspend tells the owner once for each channel. The notice leaves out the job's text, which may be a guest's.
func (ps pass) suspend(o *Order, channel string) error {
	if o.Basis == suspendedBasis {
		return nil
	}
	cfg := ps.Setup().Config
	owner, err := access.OwnerChat(cfg, ps.tx.Reader)
	if err != nil {
		return err
	}
	o.Basis = suspendedBasis
	const format = "⏸ Jobs have fallen due that are %s. They will then run late. /jobs lists them."
	notice := fmt.Sprintf(format, describeSuspension(channel))
	err = ps.Outbox.Fault(ps.tx, owner, "suspended:"+channel, suspendedOrigin(o.Origin), notice)
	return errors.Join(err, ps.tx.SaveOrder(o.Order))
}

func suspendedOrigin(origin string) string { return origin + "/suspended" }

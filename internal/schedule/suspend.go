package schedule

import (
	"errors"
	"fmt"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// suspendedBasis is the Basis of a job that fell due while its channel was gone. It stays due, and is never missed.
const suspendedBasis = "suspended"

// missingChannel names a channel that a job needs and the config lacks. It is empty if there is none, or no job.
func missingChannel(cfg *config.Config, job *store.JobSpec) string {
	if job == nil {
		return ""
	}
	for _, address := range []chat.Address{job.To, job.Rights.User} {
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
func (ps pass) suspend(p store.Plan, channel string) error {
	if p.Basis == suspendedBasis {
		return nil
	}
	cfg := ps.Setup().Config
	owner, err := access.OwnerChat(cfg, ps.tx.Reader)
	if err != nil {
		return err
	}
	p.Basis = suspendedBasis
	const format = "⏸ Jobs have fallen due that are %s. They will then run late. /jobs lists them."
	notice := fmt.Sprintf(format, describeSuspension(channel))
	err = ps.Outbox.Fault(ps.tx, owner, "suspended:"+channel, suspendedOrigin(p.Origin), notice)
	return errors.Join(err, ps.tx.SavePlan(p))
}

func suspendedOrigin(origin string) string { return origin + "/suspended" }

// resume runs a job whose channel is back, once, however long it has waited.
func (ps pass) resume(p store.Plan, b batch, as access.Identity) error {
	if _, err := ps.tx.ClearFaults(suspendedOrigin(p.Origin)); err != nil {
		return err
	}
	if b.once() {
		p.Basis, p.Wake = b.basis(), ps.now
		return ps.fireOnce(p, b, as)
	}
	due := p.Due
	moveOn(&p, b, ps.now, b.timing.Next(ps.now))
	_, err := ps.start(&p, b, as, occasion{instant: due, since: due})
	return errors.Join(err, ps.tx.SavePlan(p))
}

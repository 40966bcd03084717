package schedule

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/tool/mail"
)

// readMail lists the mail that has come since a position, and passes the order's filter.
func (s *Scheduler) readMail(ctx context.Context, o *Order, _ access.Identity, position string) (watched, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	listing, next, err := s.NewMail(ctx, position, mail.Filter{From: o.Watch.From, About: o.Watch.About})
	return watched{result: next, change: quote("New mail", s.Secrets.Mask(listing))}, err
}

// wantsMailAtOnce leaves out an order whose schedule asks for a digest, such as one every evening.
func (o *Order) wantsMailAtOnce(cfg *config.Config) bool {
	every := o.timing.Schedule.Interval()
	return o.Watch.Mail && !o.Ended && !o.Gone && every > 0 && every <= max(cfg.Heartbeat.Interval, time.Minute)
}

func (s *Scheduler) mailOrders(db *store.Reader) (orders []*Order, _ error) {
	rows, err := db.Orders()
	for _, row := range rows {
		if !row.InFile() && row.Spec.Watch == "" {
			continue
		}
		if o := s.orderOf(s.agenda.Load(), row); o != nil && o.wantsMailAtOnce(s.Setup().Config) {
			orders = append(orders, o)
		}
	}
	return orders, err
}

// mailListener keeps a connection to the mail servers open while an order waits for mail.
type mailListener struct {
	*Scheduler
	// cfg is the config that it listens under, and nil while it does not listen.
	cfg  *config.Config
	stop func()
	// arrived is set when mail may have come.
	arrived atomic.Bool
	// pending holds the orders that have yet to look at the mail that came, as they were busy.
	pending map[string]bool
}

// follow starts or stops listening, as the orders and the config call for.
func (l *mailListener) follow(ctx context.Context) error {
	cfg := l.Setup().Config
	if l.AwaitMail == nil || len(cfg.Tools.Mail) == 0 && l.cfg == nil {
		return nil
	}
	orders, err := l.mailOrders(l.Store.Reader)
	if err != nil {
		return err
	}
	if l.cfg != nil && (l.cfg != cfg || len(orders) == 0) {
		l.stop()
		l.cfg = nil
	}
	if l.cfg == nil && len(orders) > 0 {
		listening, stop := context.WithCancel(ctx)
		l.cfg, l.stop = cfg, stop
		arrived := func() {
			l.arrived.Store(true)
			l.nudge()
		}
		// The looks at each tick go on meanwhile, and tell of a failure that lasts.
		failed := func(err error) { l.Log.Debug("cannot wait for mail", zap.Error(err)) }
		l.looks.Go(func() { l.AwaitMail(listening, arrived, failed) })
	}
	return l.bringForward(orders)
}

// bringForward has orders look at once when mail has come, within their hours and not during a backoff.
func (l *mailListener) bringForward(orders []*Order) error {
	arrived := l.arrived.Swap(false)
	var idle []*Order
	for _, o := range orders {
		_, isLooking := l.looking.Load(o.Origin)
		wanted := arrived || l.pending[o.Origin]
		delete(l.pending, o.Origin)
		if wanted && (isLooking || o.Run != "") {
			l.pending[o.Origin] = true
		} else if wanted {
			idle = append(idle, o)
		}
	}
	if len(idle) == 0 {
		return nil
	}
	return l.Store.Write(func(tx *store.Tx) error {
		for _, o := range idle {
			row, err := tx.Order(o.Origin)
			if at := o.opening(l.now()); err == nil && at.Before(row.Due) && row.Failures == 0 && !row.Gone {
				row.Due, row.Wake = at, at
				err = tx.SaveOrder(row)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

package diskspace_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/store/diskspace"
	"github.com/vigil/vigil/internal/testkit/runstest"
)

func TestAFillingDiskIsReportedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var freeMiB atomic.Int64
		freeMiB.Store(5000)
		h := runstest.Start(t, runstest.Options{Wire: func(h *runstest.Host) []func(context.Context) error {
			cfg := h.Setup.Config
			return []func(context.Context) error{diskspace.Watcher{
				Store: h.Store, Outbox: h.Outbox, Config: func() *config.Config { return cfg },
				Measure: func(string) (disk.Space, error) {
					return disk.Space{Free: freeMiB.Load() << 20, Total: 32 << 30}, nil
				},
			}.Serve}
		}})
		pass := func(levels ...int64) {
			for _, free := range levels {
				freeMiB.Store(free)
				time.Sleep(time.Minute + time.Second)
			}
		}
		pass(5000, 1100)
		h.Expect(runstest.Owner)
		pass(1000, 1100, 900)
		h.Restart()
		pass(100)
		h.Expect(runstest.Owner, "only 1000 MiB free")
		pass(2000, 800)
		h.Expect(runstest.Owner, "only 800 MiB free")
	})
}

func TestTheWarningComesBeforeFilesAreRefused(t *testing.T) {
	for _, total := range []int64{16 << 20, 200 << 20, 8 << 30, 4 << 40} {
		for free := total; free > 0; free = free * 9 / 10 {
			s := disk.Space{Free: free, Total: total}
			if !s.CanSpare(0) && !s.Low() || s.Low() && free >= min(total/2, 1<<30) || s.CanSpare(free-(1<<20)) {
				t.Errorf("%+v: low %v, can spare %v", s, s.Low(), s.CanSpare(0))
			}
		}
	}
	if s, err := disk.Measure(t.TempDir()); err != nil || s.Free <= 0 || s.Free > s.Total {
		t.Errorf("this disk has %+v, %v", s, err)
	}
}

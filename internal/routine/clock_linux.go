package routine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// FollowClock calls jumped whenever the wall clock is set or the machine resumes, until ctx ends.
//
// Its alarm also rings at each idle look. Linux ends a long wait of Go's timers up to a thousandth late, and the
// runtime would wake some sixty times in between.
func FollowClock(ctx context.Context, jumped func()) error {
	fd, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("follow the clock: %w", err)
	}
	alarm := os.NewFile(uintptr(fd), "alarm")
	defer alarm.Close()
	defer context.AfterFunc(ctx, func() { _ = alarm.SetReadDeadline(time.Unix(1, 0)) })()
	for ctx.Err() == nil {
		var now unix.Timespec
		err := unix.ClockGettime(unix.CLOCK_REALTIME, &now)
		if err == nil {
			next := unix.ItimerSpec{Value: unix.NsecToTimespec(now.Nano() + int64(untilLookAfter(now.Nano())))}
			err = unix.TimerfdSettime(fd, unix.TFD_TIMER_ABSTIME|unix.TFD_TIMER_CANCEL_ON_SET, &next, nil)
		}
		if err == nil {
			_, err = alarm.Read(make([]byte, 8))
		}
		if errors.Is(err, unix.ECANCELED) {
			jumped()
		} else if err != nil && ctx.Err() == nil {
			return fmt.Errorf("follow the clock: %w", err)
		}
	}
	return nil
}

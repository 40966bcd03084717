package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/vigil/vigil/internal/testkit/faketelegram"
)

// launchWithRoom lets no file of the daemon's grow past a size, as a full disk would.
func (v *vigil) launchWithRoom(kib int) {
	vigil := v.command("run")
	shell := exec.Command("/bin/sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$0" run`, 2*kib), vigil.Path)
	shell.Env, shell.SysProcAttr = vigil.Env, vigil.SysProcAttr
	v.launchAs(shell)
}

// askUntilItEnds keeps the load up for as long as the daemon lives.
func (l *load) askUntilItEnds() {
	l.await("the daemon to stop", func() bool {
		if l.tg.Pending() == 0 {
			l.askAny()
		}
		return !l.running()
	})
}

// wantAcknowledgedStored checks that the store holds every update that Telegram was told it may forget.
func (l *load) wantAcknowledgedStored() {
	l.t.Helper()
	acknowledged := -l.tg.Pending()
	for _, k := range l.tasks {
		if k.on == l.tg {
			acknowledged++
		}
	}
	if stored := len(l.query(`SELECT key FROM seen WHERE key LIKE 'telegram:%'`)); stored < acknowledged {
		l.t.Errorf("%d updates were acknowledged, and only %d stored", acknowledged, stored)
	}
}

// forgetLogins spares a test that restarts often the Discord adapter's back-off after ten quick logins.
func (l *load) forgetLogins() { l.query(`DELETE FROM notes WHERE key LIKE 'discord:%logins'`) }

func TestFaultsFullDisk(t *testing.T) {
	t.Parallel()
	l := newLoad(t)
	l.warmUp()
	var result audit
	for range *faults {
		l.stop(syscall.SIGTERM)
		room := 100 + l.random.IntN(900)
		// The disk fills up at work, and stays full while a service manager starts the daemon again.
		for _, kib := range []int{room, room, 0} {
			l.launchWithRoom(kib)
			l.askUntilItEnds()
			l.wantGivesUp(l.database(), "disk")
		}
		l.wantAcknowledgedStored()
		l.forgetLogins()
		l.start()
		result = l.settle()
	}
	l.wantSoundDatabase()
	t.Logf("%d strikes: %s", *faults, result)
}

// A delivery that cannot be recorded would be made again at each of a service manager's restarts.
func TestNothingIsSentWhileTheDiskIsFull(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.start()
	tg.Fail("sendMessage", faketelegram.Fault{Status: http.StatusBadGateway})
	say(tg, "waiting")
	v.await("the answer to be stored", func() bool { return len(tg.Calls("sendMessage")) > 0 && tg.Pending() == 0 })
	v.kill()
	tg.Heal()
	for range 3 {
		v.launchWithRoom(64) // Enough to open the database, and less than its journal holds already.
		v.wantGivesUp("disk is full")
	}
	v.start()
	v.awaitIdle()
	v.wantOnce(tg, "echo waiting")
}

// Each strike overwrites a part of the database with random bytes. Putting that part back stands for the repair.
func TestFaultsDamagedDatabase(t *testing.T) {
	t.Parallel()
	l := newLoad(t)
	l.warmUp()
	var result audit
	parts := []string{"sqlite_schema", "runs", "steps", "inbox", "outbox", "seen", "notes"}
	for range *faults {
		for _, table := range parts {
			l.stop(syscall.SIGTERM)
			l.forgetLogins()
			size, offset := number(l.query(`PRAGMA page_size`)[0]), int64(0)
			for _, page := range l.query(`SELECT rootpage FROM sqlite_schema WHERE name = ?`, table) {
				offset = (number(page) - 1) * size
			}
			garbage := make([]byte, size)
			for i := range garbage {
				garbage[i] = byte(l.random.Uint32()) | 0x10 // No kind of page begins with this bit set.
			}
			original := l.swapBytes(offset, garbage)

			l.launch()
			l.askUntilItEnds()
			l.wantGivesUp(l.database(), "damaged", "vigil restore")
			if !bytes.Equal(l.swapBytes(offset, original), garbage) {
				t.Errorf("the damaged page of %s was overwritten", table)
			}
			l.wantAcknowledgedStored()
			l.start()
			result = l.settle()
		}
	}
	l.wantSoundDatabase()
	if result.reported > 0 {
		t.Error("work was failed that could have waited for the repair")
	}
	t.Logf("%d strikes: %s", *faults*len(parts), result)
}

// swapBytes overwrites a part of the database's file, and returns what was there.
func (v *vigil) swapBytes(offset int64, data []byte) []byte {
	file, err := os.OpenFile(v.database(), os.O_RDWR, 0)
	must(v.t, err)
	defer file.Close()
	before := make([]byte, len(data))
	_, err = file.ReadAt(before, offset)
	must(v.t, err)
	_, err = file.WriteAt(data, offset)
	must(v.t, err)
	return before
}

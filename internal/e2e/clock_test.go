// This file gives tests a wall clock that they can set, in the program and in the page.
//
// The product has no code for it. A test that sets the clock runs a second build of the program, in which
// `go build -overlay` has added an offset to time.Now. As when a machine's clock is set, the monotonic clock is
// not affected, so timers and timeouts run on. File times and the commands that Vigil runs keep the real time.

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

var programWithClock = sync.OnceValues(func() (string, error) {
	realRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", err
	}
	// An overlay cannot name a file in the module cache, which is where Go keeps a toolchain that it downloaded.
	root := filepath.Join(scratch, "goroot")
	if err := os.Symlink(strings.TrimSpace(string(realRoot)), root); err != nil {
		return "", err
	}
	overlay, err := writeClockOverlay(filepath.Join(root, "src", "time"))
	if err != nil {
		return "", err
	}
	return build("with-clock", []string{"GOROOT=" + root}, "-overlay="+overlay)
})

// writeClockOverlay writes an overlay for the time package in timeDir, and returns its path.
func writeClockOverlay(timeDir string) (string, error) {
	const reading = "sec, nsec, mono := runtimeNow()\n"
	source, err := os.ReadFile(filepath.Join(timeDir, "time.go"))
	if err != nil {
		return "", err
	}
	if bytes.Count(source, []byte(reading)) != 1 {
		return "", errors.New("time.Now has changed in this version of Go: adapt writeClockOverlay to it")
	}
	source = bytes.Replace(source, []byte(reading), []byte(reading+"sec += wallOffset.Load()\n"), 1)
	patched, overlay := filepath.Join(scratch, "time.go"), filepath.Join(scratch, "overlay.json")
	files, err := json.Marshal(object{"Replace": object{
		filepath.Join(timeDir, "time.go"):   patched,
		filepath.Join(timeDir, "offset.go"): "testdata/clock/offset.go",
	}})
	if err != nil {
		return "", err
	}
	return overlay, errors.Join(os.WriteFile(patched, source, 0o600), os.WriteFile(overlay, files, 0o600))
}

// setClock makes it now for every process of the installation, to within a second, and the clock runs on from there.
// The first call must come before the daemon starts. Later ones make the running daemon's clock jump.
func (v *vigil) setClock(now time.Time) {
	v.t.Helper()
	if v.clockOffset == nil {
		if v.process != nil {
			v.t.Fatal("set the clock once before the daemon starts")
		}
		path := filepath.Join(v.dir, "clock")
		v.clockOffset = sharedInt(v.t, path)
		v.env = append(v.env, "E2E_CLOCK="+path)
	}
	v.clockOffset.Store(now.Unix() - time.Now().Unix())
	// An idle scheduler would take up to a minute to notice, since the kernel tells of no change.
	for _, watched := range []string{"HEARTBEAT.md", "."} {
		_ = os.Chtimes(filepath.Join(v.home.Workspace(), watched), time.Now(), time.Now()) // It may be missing.
	}
}

// sharedInt makes a file that holds one number, and maps it into memory until the test ends.
func sharedInt(t *testing.T, path string) *atomic.Int64 {
	const size = 8
	file, err := os.Create(path)
	must(t, err)
	defer file.Close()
	must(t, file.Truncate(size))
	memory, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	must(t, err)
	t.Cleanup(func() { must(t, syscall.Munmap(memory)) })
	return (*atomic.Int64)(unsafe.Pointer(&memory[0]))
}

// shiftDate puts a page's Date ahead by so many milliseconds.
const shiftDate = `((offset) => {
	window.RealDate ??= Date;
	const now = () => RealDate.now() + offset;
	Date = new Proxy(RealDate, {
		construct: (_, args) => args.length > 0 ? new RealDate(...args) : new RealDate(now()),
		get: (_, name) => name == "now" ? now : RealDate[name],
	});
})(%d)`

// syncClock gives the tab the time that setClock last gave the installation, in this document and in later ones.
func (p *page) syncClock(v *vigil) {
	p.t.Helper()
	source := fmt.Sprintf(shiftDate, v.clockOffset.Load()*1000)
	_, err := chromedp.Call(p.tab, cdppage.AddScriptToEvaluateOnNewDocument,
		cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: source})
	must(p.t, err)
	p.text(source)
}

func TestTheClockCanJumpWhileTheDaemonRuns(t *testing.T) {
	v := install(t, echo)
	noon := time.Date(2031, time.March, 12, 12, 0, 0, 0, time.UTC)
	v.config["timezone"] = "UTC"
	v.setClock(noon)
	v.start()
	for i, now := range []time.Time{noon, noon.AddDate(1, 0, 0), noon} {
		v.setClock(now)
		question := fmt.Sprintf("What is the time? (%d)", i)
		v.tell(question)
		wantIn(t, "the prompt", v.awaitAsked(question).Prompt(), now.Format(time.DateOnly))
		v.await("the turn to end", func() bool { return v.status().OpenRuns == 0 })
	}
}

func TestPageHasTheDaemonsClock(t *testing.T) {
	t.Parallel()
	p, v := newPage(t, desk, 800), install(t, echo)
	address := v.dashboard()
	for _, year := range []int{2031, 2032, 2031} {
		v.setClock(time.Date(year, time.July, 1, 12, 0, 0, 0, time.UTC))
		p.syncClock(v)
		inThatYear := fmt.Sprintf("[new Date(), new Date(Date.now())].every((d) => d.getFullYear() == %d)", year)
		p.until(inThatYear)
		p.open("about:blank")
		p.open(address)
		p.until(inThatYear)
	}
}

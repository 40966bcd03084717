package files

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkCommand measures all that undo adds to a command: both walks, the copies, the journal and the ledger.
func BenchmarkCommand(b *testing.B) {
	for _, files := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			w := newWorld(b)
			for i := range files {
				dir := filepath.Join(w.dir, fmt.Sprint(i/1000), fmt.Sprint(i/20))
				must(b, os.MkdirAll(dir, 0o700))
				must(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), fmt.Append(nil, "file ", i), 0o600))
			}
			began := time.Now()
			w.start("first", foreground)()
			first := time.Since(began)
			for _, changes := range []int{0, 1} {
				b.Run(fmt.Sprint("changes=", changes), func(b *testing.B) {
					cpu := cpuTime()
					for b.Loop() {
						done := w.start("run", foreground)
						if changes > 0 {
							must(b, os.WriteFile(filepath.Join(w.dir, "out"), fmt.Append(nil, time.Now()), 0o600))
						}
						done()
						must(b, w.deliver())
					}
					b.ReportMetric(float64(cpuTime()-cpu)/float64(b.N), "cpu-ns/op")
					b.ReportMetric(first.Seconds(), "first-s")
				})
			}
		})
	}
}

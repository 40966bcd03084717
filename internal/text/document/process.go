package document

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/vigil/vigil/internal/routine"
)

const readerName = "document-reader"

// readers keeps many runs from starting many processes at once.
var readers = make(chan struct{}, 2)

// job is what a reader's process is given. It is to make text of Data, unless Pages or Shrink ask for pictures.
type job struct {
	Data   []byte
	Pages  []int
	Shrink bool
	// CodeFolder is what KeepCodeIn was given.
	CodeFolder string
}

type answer struct {
	Text     string
	Pictures [][]byte
	// Refusal says why there is neither.
	Refusal string
}

// ask has a process of its own do a job.
func ask(ctx context.Context, j job) (answer, error) {
	if len(j.Data) > MaxBytes {
		return answer{}, fmt.Errorf("a document or image may have %d MiB; split it", MaxBytes>>20)
	}
	select {
	case readers <- struct{}{}:
		defer func() { <-readers }()
	case <-ctx.Done():
		return answer{}, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit,
		fmt.Errorf("the document was not read within %s; it is damaged, or needs splitting", timeLimit))
	defer cancel()
	self, err := os.Executable()
	if runtime.GOOS == "linux" {
		self, err = "/proc/self/exe", nil // It is there even after an upgrade has replaced the file.
	}
	if err != nil {
		return answer{}, err
	}
	j.CodeFolder, _ = codeFolder.Load().(string)
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(j); err != nil {
		return answer{}, err
	}
	reader := exec.CommandContext(ctx, self)
	reader.Args, reader.Env, reader.Stdin = []string{readerName}, []string{}, &input
	out, err := reader.Output()
	_, crashed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return answer{}, context.Cause(ctx)
	case crashed:
		return answer{}, errors.New("the document is damaged, or too complex to read; " +
			"have it saved again, or as plain text")
	case err != nil:
		return answer{}, err
	}
	var got answer
	err = gob.NewDecoder(bytes.NewReader(out)).Decode(&got)
	if got.Refusal != "" {
		return answer{}, errors.New(got.Refusal)
	}
	return got, err
}

// init takes over in the process that ask starts, and does not return there.
func init() {
	if len(os.Args) != 1 || os.Args[0] != readerName {
		return
	}
	out := os.Stdout
	os.Stdout = os.Stderr // A library may print notes of its own.
	debug.SetMaxStack(64 << 20)
	debug.SetMemoryLimit(maxMemory / 2)
	// The limit on CPU time ends a reader whose daemon was killed. macOS ignores the one on data.
	_ = syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: 120, Max: 120})
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: maxMemory, Max: maxMemory})
	var j job
	var got answer
	err := gob.NewDecoder(os.Stdin).Decode(&j)
	if err == nil {
		err = routine.Catch(func() error { return j.do(&got) })
	}
	if caught, ok := errors.AsType[*routine.PanicError](err); ok {
		err = damaged(caught.Value)
	}
	if err != nil {
		got = answer{Refusal: err.Error()}
	}
	_ = gob.NewEncoder(out).Encode(got) // It fails only if nobody is listening.
	syscall.Exit(0)                     // In a test binary, os.Exit has slow duties.
}

func (j job) do(got *answer) (err error) {
	KeepCodeIn(j.CodeFolder)
	if isPDF(j.Data) { // Each call of PDFium leaves a little garbage, and little stays.
		debug.SetGCPercent(200)
	}
	switch {
	case j.Shrink:
		got.Pictures = make([][]byte, 1)
		got.Pictures[0], err = shrinkPhoto(j.Data)
	case j.Pages != nil:
		got.Pictures, err = drawPages(j.Data, j.Pages)
	default:
		var text strings.Builder
		err = convert(j.Data, &text)
		got.Text = text.String()
		if text.Len() > maxText {
			got.Text = fmt.Sprintf("%s\n"+longText, got.Text[:maxText], maxText>>20)
		}
		got.Text = strings.ToValidUTF8(strings.TrimSpace(got.Text), "\ufffd")
	}
	return err
}

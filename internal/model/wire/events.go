package wire

import (
	"io"
	"net/http"
	"strings"

	"github.com/tmaxmax/go-sse"

	"github.com/vigil/vigil/internal/routine"
)

// ReadEvents hands each event's data to read, until that reports the last one.
// A server that answers in one piece, though asked to stream, has sent one event.
func ReadEvents(resp *http.Response, draft *Draft, read func(data []byte) (last bool, err error)) (err error) {
	routine.Aside(func() { err = readEvents(resp, draft, read) }) // Decoding here would double the run's stack.
	return err
}

func readEvents(resp *http.Response, draft *Draft, read func(data []byte) (last bool, err error)) error {
	draft.Watch(resp)
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json") {
		data, err := io.ReadAll(resp.Body)
		if err == nil {
			_, err = read(data)
		}
		return err
	}
	for event, err := range sse.Read(resp.Body, &sse.ReadConfig{MaxEventSize: MaxReplyBytes}) {
		if err != nil {
			return err
		}
		if event.Data == "" {
			continue
		}
		if last, err := read([]byte(event.Data)); last || err != nil || draft.Overfull() {
			return err
		}
	}
	return nil
}

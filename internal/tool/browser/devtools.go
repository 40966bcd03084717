package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/text/clip"
)

// maxMessage bounds what the browser sends at once. A screenshot or a page's source is far less.
const maxMessage = 256 << 20

var errGone = errors.New("the browser has ended")

// devtools speaks the Chrome DevTools Protocol to a browser that it has started:
// JSON messages, each ended by a zero byte, on the browser's file descriptors 3 and 4.
// A browser ends by itself when that pipe closes, and so does not outlive the daemon.
type devtools struct {
	// life ends when the browser has gone or is to be killed.
	life context.Context
	kill context.CancelCauseFunc
	// working counts the process, the pipe's reader and writer, and what listeners have set off.
	working  sync.WaitGroup
	outgoing chan []byte
	output   lastOutput

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
	// listeners are by session. The browser's own is "".
	listeners map[string]listener
}

// listener is called by the pipe's reader, in the order of the events, so it must not wait.
type listener func(method string, e event)

// message is the answer to a command, or an event.
type message struct {
	ID      int
	Session string `json:"sessionId"`
	Result  json.RawMessage
	Error   *struct{ Message string }
	Method  string
	Params  json.RawMessage
}

// event has the fields that are read of any event.
type event struct {
	FrameID, RequestID, Type, URL, Message string
	Response                               struct{ Status int }
	UserGesture                            bool
	GUID, SuggestedFilename, State         string
	ReceivedBytes, TotalBytes              float64
}

// params are a command's, under the protocol's names.
type params map[string]any

// lastOutput keeps the end of what the browser prints, which says why it did not start.
type lastOutput struct{ text string }

func (o *lastOutput) Write(p []byte) (int, error) {
	o.text = clip.Tail(o.text+string(p), 400)
	return len(p), nil
}

func launch(program string, args, env []string) (*devtools, error) {
	theirIn, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	answers, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, commands.Close())
	}
	defer theirOut.Close()
	d := &devtools{outgoing: make(chan []byte), waiting: map[int]chan message{}, listeners: map[string]listener{}}
	d.life, d.kill = context.WithCancelCause(context.Background())
	context.AfterFunc(d.life, func() { commands.Close(); answers.Close() })
	cmd := exec.CommandContext(d.life, program, append([]string{"--remote-debugging-pipe"}, args...)...)
	cmd.Env, cmd.ExtraFiles, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, []*os.File{theirIn, theirOut}, &d.output, &d.output, time.Second
	if err := cmd.Start(); err != nil {
		d.kill(err)
		return nil, err
	}
	d.working.Go(func() {
		_ = cmd.Wait() // Its output says more than its exit code.
		d.kill(errGone)
	})
	d.working.Go(func() { d.read(answers) })
	d.working.Go(func() { d.write(commands) })
	return d, nil
}

func (d *devtools) write(pipe *os.File) {
	for {
		select {
		case data := <-d.outgoing:
			_, _ = pipe.Write(data) // If the browser has gone, read finds that out.
		case <-d.life.Done():
			return
		}
	}
}

func (d *devtools) read(pipe *os.File) {
	messages := bufio.NewScanner(pipe)
	messages.Buffer(nil, maxMessage)
	messages.Split(func(data []byte, _ bool) (int, []byte, error) {
		if whole, _, found := bytes.Cut(data, []byte{0}); found {
			return len(whole) + 1, whole, nil
		}
		return 0, nil, nil
	})
	for messages.Scan() {
		var m message
		if json.Unmarshal(messages.Bytes(), &m) != nil {
			continue
		}
		d.mu.Lock()
		answer, hear := d.waiting[m.ID], d.listeners[m.Session]
		delete(d.waiting, m.ID)
		d.mu.Unlock()
		if answer != nil {
			answer <- m
		} else if m.Method != "" && hear != nil {
			var e event
			_ = json.Unmarshal(m.Params, &e) // An event that nobody reads may use one of the names for another type.
			hear(m.Method, e)
		}
	}
	if messages.Err() == nil { // It has hung up, and may still be saving its cookies.
		routine.Sleep(d.life, stopTime)
	}
	d.kill(errGone)
}

// session takes the commands and has the events of one page, or with no id those of the browser.
type session struct {
	*devtools
	id string
}

// listen replaces the session's listener. With nil it has none.
func (s session) listen(hear listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners[s.id] = hear; hear == nil {
		delete(s.listeners, s.id)
	}
}

// do runs a command, and decodes its answer into result, unless that is nil.
func (s session) do(ctx context.Context, method string, p params, result any) error {
	answer := make(chan message, 1)
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.waiting[id] = answer
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, id)
	}()
	data, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{id, s.id, method, p})
	if err != nil {
		return err
	}
	data = append(data, 0)
	for outgoing := s.outgoing; ; {
		select {
		case outgoing <- data:
			outgoing = nil
		case m := <-answer:
			if m.Error != nil {
				return fmt.Errorf("%s: %s", method, m.Error.Message)
			}
			if result == nil {
				return nil
			}
			return json.Unmarshal(m.Result, result)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.life.Done():
			return context.Cause(s.life)
		}
	}
}

// later is do for a listener, which cannot wait. What the command concerns may be gone, so a failure is no news.
func (s session) later(method string, p params) {
	s.working.Go(func() {
		ctx, cancel := context.WithTimeout(s.life, callTime)
		defer cancel()
		_ = s.do(ctx, method, p, nil)
	})
}

// openPage opens an empty page. It has a window of its own, as one in the background is not drawn.
func (d *devtools) openPage(ctx context.Context) (target string, _ session, _ error) {
	var opened struct{ TargetID, SessionID string }
	browser := session{devtools: d}
	if err := browser.do(ctx, "Target.createTarget", params{"url": "about:blank", "newWindow": true}, &opened); err != nil {
		return "", session{}, err
	}
	err := browser.do(ctx, "Target.attachToTarget", params{"targetId": opened.TargetID, "flatten": true}, &opened)
	if err != nil {
		d.closePage(opened.TargetID)
	}
	return opened.TargetID, session{d, opened.SessionID}, err
}

// closePage may find that the page has closed itself.
func (d *devtools) closePage(target string) {
	ctx, cancel := context.WithTimeout(d.life, stopTime)
	defer cancel()
	_ = session{devtools: d}.do(ctx, "Target.closeTarget", params{"targetId": target}, nil)
}

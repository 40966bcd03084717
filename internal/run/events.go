package run

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/pkg/agent"
)

const (
	eventBuffer = 4096
	// Dropped replaces the events that a slow reader has missed. Its text is their number.
	Dropped agent.EventType = "events.dropped"
	// Parked replaces agent.Done when a run pauses to wait for a person. Its text is the request's id.
	Parked agent.EventType = "agent.waiting"
)

// hub hands events to their readers, and never waits for one.
type hub struct {
	mu sync.Mutex
	// missed has an entry for each reader.
	missed map[chan agent.Event]int
}

// Subscribe returns the events of all runs from now until cancel is called.
func (e *Engine) Subscribe() (events <-chan agent.Event, cancel func()) {
	h := &e.events
	reader := make(chan agent.Event, eventBuffer)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.missed == nil {
		h.missed = map[chan agent.Event]int{}
	}
	h.missed[reader] = 0
	return reader, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.missed, reader)
	}
}

func (h *hub) publish(e agent.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for reader, missed := range h.missed {
		if len(reader) > eventBuffer-2 {
			h.missed[reader]++
			continue
		}
		if missed > 0 {
			reader <- agent.Event{Type: Dropped, Time: time.Now(), Text: strconv.Itoa(missed)}
			h.missed[reader] = 0
		}
		reader <- e
	}
}

// publisher returns the run's OnEvent, which masks secrets and tells the hub, the chat and the parent, if it listens.
func (a *active) publisher(parent func(agent.Event)) func(agent.Event) {
	secrets := a.engine.Secrets
	var mu sync.Mutex
	var withheld string // The end of the text so far, if a secret starts like it.
	publish := func(e agent.Event) {
		a.engine.events.publish(e)
		if a.progress != nil {
			a.progress.Note(e)
		}
		if parent != nil {
			parent(e)
		}
	}
	return func(e agent.Event) {
		if e.Type == agent.Done && e.IsError && a.parking.awaited() != "" {
			e.Type = Parked
			e.Text = a.parking.awaited()
			e.IsError = false
		}
		mu.Lock()
		defer mu.Unlock()
		if e.Type == agent.TextDelta {
			text := secrets.Mask(withheld + e.Text)
			e.Text = secrets.MaskPartial(text)
			withheld = strings.TrimPrefix(text, e.Text)
			if e.Text == "" {
				return
			}
		} else {
			e.Text = secrets.Mask(e.Text)
			if withheld != "" && e.Type != agent.TextReset {
				publish(agent.Event{
					Type:        agent.TextDelta,
					Time:        e.Time,
					ExecutionID: e.ExecutionID,
					ParentID:    e.ParentID,
					Agent:       e.Agent,
					Text:        withheld,
				})
			}
			withheld = ""
		}
		publish(e)
	}
}

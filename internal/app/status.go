package app

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/run"
)

// version is set by a release build.
var version string

// Version names this build.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Status is the data of the status command.
type Status struct {
	Version string `json:"version"`
	Running bool   `json:"running"`
	// Healthy means running, with no problem in any part.
	Healthy bool      `json:"healthy"`
	Started time.Time `json:"started,omitzero"`
	Parts   []Part    `json:"parts"`
	// Goroutines helps to spot a leak.
	Goroutines      int   `json:"goroutines"`
	OpenRuns        int   `json:"open_runs"`
	WaitingMessages int   `json:"waiting_messages"`
	BackgroundToday int64 `json:"background_tokens_today"`
	BackgroundLimit int64 `json:"background_tokens_per_day"`
	// Suspended lists the chats whose messages are kept until they can be reached. They do not make Vigil unhealthy.
	Suspended []Part `json:"suspended_chats,omitempty"`
	// FailingModels lists the models whose latest call failed. A restart would not help, so they do not make Vigil unhealthy.
	FailingModels []Part `json:"failing_models,omitempty"`
}

// Part is the health of the config, a channel or an MCP server, or why a chat is suspended.
type Part struct {
	Name    string `json:"name"`
	Problem string `json:"problem,omitempty"`
}

func (d *Daemon) status(c command.Call) (command.Answer, error) {
	model, err := run.ChatModel(c)
	if err != nil {
		return command.Answer{}, err
	}
	turns, err := c.Tx.OpenTurns(c.Caller.Chat)
	if err != nil {
		return command.Answer{}, err
	}
	here := fmt.Sprintf("This chat: %s, agent %s, model %s, %d turns in progress", c.Caller.Chat, c.Caller.Agent.ID, model, len(turns))
	if c.Caller.Guest {
		here += ", with a guest's rights"
	} else if c.Caller.Shared {
		here += ", with a shared route's rights"
	}
	if !c.Caller.Owner || c.Caller.Group {
		return command.Answer{Text: here}, nil
	}
	s, err := d.gatherStatus(c)
	return command.Answer{Text: s.text() + "\n" + here, Data: s}, err
}

func (d *Daemon) gatherStatus(c command.Call) (s Status, err error) {
	s = Status{Version: Version(), Running: !d.started.IsZero(), Started: d.started, Parts: []Part{},
		Goroutines: runtime.NumGoroutine(), BackgroundLimit: *c.Config.Budget.BackgroundTokensPerDay}
	if s.Running {
		s.Parts, s.FailingModels = d.health(), d.failingModels()
	}
	s.Healthy = s.Running && !slices.ContainsFunc(s.Parts, func(p Part) bool { return p.Problem != "" })
	if s.OpenRuns, err = c.Tx.CountOpenRuns(); err != nil {
		return s, err
	}
	backlogs, err := c.Tx.Backlogs()
	if err != nil {
		return s, err
	}
	for _, backlog := range backlogs {
		s.WaitingMessages += backlog.Count
	}
	suspensions, err := c.Tx.Suspensions()
	if err != nil {
		return s, err
	}
	for _, chat := range suspensions {
		s.Suspended = append(s.Suspended, Part{Name: chat.Chat.String(), Problem: chat.Reason})
	}
	today, err := c.Tx.SpendingSince(run.Day(c.Config, time.Now()))
	for _, sum := range today {
		if sum.Background {
			s.BackgroundToday += sum.Usage.Total()
		}
	}
	return s, err
}

func (d *Daemon) health() []Part {
	all := []Part{{Name: "config"}}
	if problem := d.configError.Load(); problem != nil {
		all[0].Problem = d.secrets.Mask(*problem)
	}
	add := func(name string, err error) {
		all = append(all, Part{Name: name})
		if err != nil {
			all[len(all)-1].Problem = d.secrets.Mask(err.Error())
		}
	}
	p := d.parts.Load()
	for _, name := range slices.Sorted(maps.Keys(p.links)) {
		add(name, p.links[name].problem())
	}
	for _, key := range slices.Sorted(maps.Keys(p.ports)) {
		add(key, p.ports[key].Problem())
	}
	for _, server := range p.mcp.Status() {
		add("mcp "+server.Name, server.Err)
	}
	return all
}

func (d *Daemon) failingModels() (failing []Part) {
	models := d.parts.Load().models
	for _, name := range models.Names() {
		if err := models.Failure(name); err != nil {
			failing = append(failing, Part{Name: name, Problem: d.secrets.Mask(err.Error())})
		}
	}
	return failing
}

func (s Status) text() string {
	lines := []string{fmt.Sprintf("Vigil %s is not running.", s.Version)}
	if s.Running {
		lines[0] = fmt.Sprintf("Vigil %s has been up for %s.", s.Version, time.Since(s.Started).Round(time.Second))
	}
	for _, part := range s.Parts {
		lines = append(lines, part.Name+": "+cmp.Or(part.Problem, "ok"))
	}
	for _, model := range s.FailingModels {
		lines = append(lines, "Failing: "+model.Problem)
	}
	for _, chat := range s.Suspended {
		lines = append(lines, fmt.Sprintf("Messages for %s are suspended (%s); see /outbox.", chat.Name, chat.Problem))
	}
	return strings.Join(append(lines,
		fmt.Sprintf("Open runs: %d. Messages waiting to be sent: %d.", s.OpenRuns, s.WaitingMessages),
		fmt.Sprintf("Background tokens today: %d of %d.", s.BackgroundToday, s.BackgroundLimit)), "\n")
}

package api

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/schedule/when"
	"github.com/vigil/vigil/internal/store"
)

// ShowStatus tells an owner in private how Vigil is doing, and anybody how their chat stands.
var ShowStatus = Declare[None]("status", Anyone, Reads, statusInWords)

// Health is what the process knows of itself. Its problems are masked.
type Health struct {
	Version string
	// Started is zero unless a daemon is running.
	Started              time.Time
	Parts, FailingModels []Part
}

// Status says how Vigil is doing.
type Status struct {
	Version string `json:"version"`
	Running bool   `json:"running"`
	// Healthy means running, with no problem in any part.
	Healthy bool      `json:"healthy"`
	Started time.Time `json:"started,omitzero"`
	Parts   []Part    `json:"parts"`
	// Zone is the IANA name of the time zone that Vigil goes by, or its offset if the system gives no name.
	Zone string `json:"zone"`
	// Goroutines helps to spot a leak.
	Goroutines      int   `json:"goroutines"`
	OpenRuns        int   `json:"open_runs"`
	WaitingMessages int   `json:"waiting_messages"`
	BackgroundToday int64 `json:"background_tokens_today"`
	BackgroundLimit int64 `json:"background_tokens_per_day"`
	// Suspended lists the chats whose messages are kept until they can be reached. They do not make Vigil unhealthy.
	Suspended []Part `json:"suspended_chats,omitempty"`
	// FailingModels lists the models whose latest call failed.
	// A restart would not help, so they do not make Vigil unhealthy.
	FailingModels []Part `json:"failing_models,omitempty"`
	// Backup is the latest daily backup, if there is one.
	Backup *store.Backup `json:"backup,omitempty"`

	// model and turns are those of the caller's chat.
	model string
	turns int
	// answerTokens is the most that an unfinished answer there has used, its follow-ups included.
	answerTokens int64
}

// Part is the health of the config, a channel or an MCP server, or why a chat is suspended.
type Part struct {
	Name    string   `json:"name"`
	Kind    PartKind `json:"kind,omitempty"`
	Problem string   `json:"problem,omitempty"`
}

// PartKind says what sort of thing a Part is.
type PartKind string

// The kinds of part that a daemon has.
const (
	ConfigPart  PartKind = "config"
	ChannelPart PartKind = "channel"
	PortPart    PartKind = "port"
	MCPPart     PartKind = "mcp"
)

// AddStatus adds ShowStatus.
func (s *Service) AddStatus(health func() Health) {
	Handle(s, ShowStatus, func(c Call, _ None) (status Status, err error) {
		if PrivateOwner.check(c.Caller) == nil {
			status, err = gatherStatus(c, health())
		}
		model, modelErr := chatModel(c)
		turns, turnsErr := c.Tx.OpenTurns(c.Caller.Chat)
		status.model, status.turns = model, len(turns)
		tokens, tokensErr := answerTokens(c)
		status.answerTokens = tokens
		return status, errors.Join(err, modelErr, turnsErr, tokensErr)
	})
	s.AddCommands(ShowStatus.Slash("status", "Show how Vigil is doing", NoArgs))
}

func answerTokens(c Call) (most int64, err error) {
	open, err := c.Tx.OpenRuns()
	counted := map[string]bool{}
	for _, run := range open {
		if run.Address != c.Caller.Chat || counted[run.Root] {
			continue
		}
		counted[run.Root] = true
		used, err := c.Tx.TurnEffort(run)
		if err != nil {
			return 0, err
		}
		most = max(most, used.Tokens)
	}
	return most, err
}

func gatherStatus(c Call, health Health) (s Status, err error) {
	s = Status{
		Version: health.Version, Running: !health.Started.IsZero(), Started: health.Started,
		Parts: append([]Part{}, health.Parts...), FailingModels: health.FailingModels,
		Goroutines: runtime.NumGoroutine(), BackgroundLimit: *c.Config.Budget.BackgroundTokensPerDay,
	}
	zone := c.Config.Location()
	s.Zone = cmp.Or(when.ZoneName(zone), time.Now().In(zone).Format("-07:00"))
	s.Healthy = s.Running && !slices.ContainsFunc(s.Parts, func(p Part) bool { return p.Problem != "" })
	if s.OpenRuns, err = c.Tx.CountOpenRuns(); err != nil {
		return s, err
	}
	if backups, _ := store.Backups(c.Config.Home.State()); len(backups) > 0 { // A bad list is a fault of its own.
		s.Backup = &backups[0]
	}
	faults, err := c.Tx.Faults()
	if err != nil {
		return s, err
	}
	for _, fault := range faults {
		if fault.Origin == run.SpeechFault {
			s.FailingModels = append(s.FailingModels, Part{Name: fault.Origin, Problem: fault.Notice})
		}
	}
	if s.WaitingMessages, err = c.Tx.CountAllOutgoing(); err != nil {
		return s, err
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

func statusInWords(c Call, s Status) Words {
	here := fmt.Sprintf("This chat: %s, agent %s, model %s, %d turns in progress",
		c.Caller.Chat, c.Caller.Agent.ID, s.model, s.turns)
	if c.Caller.Guest {
		here += ", with a guest's rights"
	} else if c.Caller.Shared {
		here += ", with a shared route's rights"
	}
	if s.answerTokens > 0 {
		here += fmt.Sprintf("\nAn unfinished answer has used %d tokens, follow-ups included. "+
			"An owner is asked after every %d.", s.answerTokens, c.Config.Budget.TurnTokens)
	}
	if PrivateOwner.check(c.Caller) != nil {
		return Words{Text: here}
	}
	return Words{Text: s.text() + "\n" + here}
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
	if s.Backup == nil {
		lines = append(lines, "No daily backup yet.")
	} else {
		lines = append(lines, "Latest backup: "+s.Backup.Made.Format("2006-01-02 15:04")+", "+s.Backup.File)
	}
	return strings.Join(append(lines,
		fmt.Sprintf("Open runs: %d. Messages waiting to be sent: %d.", s.OpenRuns, s.WaitingMessages),
		fmt.Sprintf("Background tokens today: %d of %d.", s.BackgroundToday, s.BackgroundLimit)), "\n")
}

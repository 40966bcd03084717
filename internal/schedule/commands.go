package schedule

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/api/command"
	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/store"
)

// Commands show and control the schedule.
func (s *Scheduler) Commands() command.Table {
	return command.Table{
		command.New("tasks", "[change|skip|run|remove] [ID]", "Show or change what is scheduled", s.tasks).ReadOnlyAlone(),
		command.New("pause", "[ID] [from DATE] [until DATE]", "Pause everything, or one task", s.pauseCommand),
		command.New("resume", "[ID]", "End a pause", func(c command.Call) (command.Answer, error) {
			return s.perform(c, Request{Action: "resume", ID: c.Args})
		}),
		command.New("order", "JSON", "Do what cron does, with the same arguments", s.order).Hidden(),
		command.ForPage("orders", s.week).ReadOnly(),
		command.ForPage("draft", s.readDraft).ReadOnly(),
		command.New("done", "KEY", "Put a reminder away", s.done).Hidden(),
		command.New("snooze", "KEY [TIME]", "Be reminded again", s.snooze).Hidden(),
		command.New("jobs", "[remove ID]", "List or remove jobs", s.jobs).ReadOnlyAlone().Hidden(),
		command.New("heartbeat", "[run [TASK]]", "Show the schedule, or run tasks now", s.heartbeat).ReadOnlyAlone().ForOwners().Hidden(),
		command.New("importjobs", "JSON", "Add jobs from another assistant", s.importJobs).ForOwners().Hidden(),
	}
}

// person is the caller of a command. Only an owner in private gets as far as using the files.
func (s *Scheduler) person(c command.Call) actor {
	return actor{Identity: c.Caller, isPerson: true, files: s.Setup().Sandbox.Files(c.Config.Grant(c.Config.DefaultAgent()))}
}

func (s *Scheduler) perform(c command.Call, r Request) (command.Answer, error) {
	if r, _ := r.tidy(); (r.Action == "add" || r.Action == "change") && !c.Caller.Grant.Tools.Has("cron") && !isPrivateOwner(c) {
		return command.Answer{}, errors.New("that takes the tool cron, which is not offered in this chat")
	}
	act, err := s.prepare(c.Tx.Reader, s.person(c), r, 0)
	if err != nil {
		return command.Answer{}, err
	}
	return act(c.Tx)
}

// order takes a Request as JSON, for programs and the page.
func (s *Scheduler) order(c command.Call) (command.Answer, error) {
	var r Request
	decoder := json.NewDecoder(strings.NewReader(c.Args))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return command.Answer{}, fmt.Errorf("the argument must be a JSON object of cron's parameters: %w", err)
	}
	return s.perform(c, r)
}

func (s *Scheduler) tasks(c command.Call) (command.Answer, error) {
	verb, rest := command.Cut(c.Args)
	r := Request{Action: strings.ToLower(verb), ID: rest}
	switch r.Action {
	case "":
		return s.show(c)
	case "pause":
		c.Args = rest
		return s.pauseCommand(c)
	case "resume", "run", "remove":
	case "delete", "cancel":
		r.Action = "remove"
	case "show", "list":
		r.Action = "list"
	case "skip":
		r.ID, rest = command.Cut(rest)
		parts := pauseWords().FindStringSubmatch(" " + rest)
		r.At, r.Until = cmp.Or(parts[2], parts[1]), parts[3]
	case "change":
		r.ID, rest = command.Cut(rest)
		name, value := command.Cut(rest)
		field := map[string]*string{"message": &r.Message, "prompt": &r.Prompt, "at": &r.At, "repeat": &r.Repeat, "timezone": &r.Timezone,
			"until": &r.Until, "watch": &r.Watch, "select": &r.Select, "on": &r.On}[strings.ToLower(name)]
		if r.Once = rest == "once"; field != nil {
			*field = value
		} else if !r.Once {
			return command.Answer{}, errors.New("after the id, name what to change and its new value, like: /tasks change 2 repeat weekdays at 8")
		}
	default:
		r = Request{Action: "list", ID: c.Args}
	}
	return s.perform(c, r)
}

var pauseWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(.*?)(?: from (.+?))?(?: (?:until|till|to|for) (.+))?$`)
})

func (s *Scheduler) pauseCommand(c command.Call) (command.Answer, error) {
	parts := pauseWords().FindStringSubmatch(" " + c.Args)
	return s.perform(c, Request{Action: "pause", ID: parts[1], At: parts[2], Until: parts[3]})
}

// isPrivateOwner reports whether HEARTBEAT.md is the caller's business, and nobody else is reading.
func isPrivateOwner(c command.Call) bool { return c.Caller.Owner && !c.Caller.Group }

// freshAgenda does not wait for an edit to settle: who asks has finished typing.
func (s *Scheduler) freshAgenda(db *store.Reader) (*agenda, error) {
	setup := s.Setup()
	doc := readTrusted(setup).parse()
	in, err := loadInterpretation(db)
	plan, wanted := in.planFor(setup.Config, doc)
	a := newAgenda(setup.Config, doc.Read(plan))
	a.interpreting = wanted && in.Run != "" && in.Failures == 0
	return a, err
}

func (s *Scheduler) show(c command.Call) (command.Answer, error) {
	a, jobs, err := s.visible(c.Tx.Reader, s.person(c))
	if err != nil {
		return command.Answer{}, err
	}
	o, err := s.overview(c.Tx.Reader, a, jobs)
	note := ""
	if err == nil && isPrivateOwner(c) {
		o.Pause, err = s.describeAllPaused(c.Tx.Reader)
		if a.interpreting {
			note = "\n\nThe model is reading " + FileName + ", so this may change in a moment."
		}
		if !*c.Config.Heartbeat.Enabled {
			note = "\n\n" + FileName + " is off (heartbeat.enabled)."
		}
	}
	return command.Answer{Text: o.String() + note, Data: o}, err
}

func (s *Scheduler) jobs(c command.Call) (command.Answer, error) {
	_, jobs, err := s.visible(c.Tx.Reader, s.person(c))
	if err != nil {
		return command.Answer{}, err
	}
	switch word, id := command.Cut(c.Args); word {
	case "":
		o, err := s.overview(c.Tx.Reader, &agenda{}, jobs)
		var lines []string
		for _, e := range o.Entries {
			lines = append(lines, e.Orders[0].String())
		}
		return command.Answer{Text: cmp.Or(strings.Join(lines, "\n"), "There are no jobs."), Data: o.Entries}, err
	case "remove":
		job, err := findOrder(ordersOf(jobs...), actor{}, id)
		if err != nil {
			return command.Answer{}, err
		}
		return s.perform(c, Request{Action: word, ID: job.id()})
	}
	return command.Answer{}, errors.New("use /jobs, or /jobs remove ID")
}

func (s *Scheduler) heartbeat(c command.Call) (command.Answer, error) {
	word, choice := command.Cut(c.Args)
	switch {
	case word == "":
		return s.show(c)
	case word != "run":
		return command.Answer{}, errors.New("use /heartbeat, or /heartbeat run and a task's number or words")
	case !isPrivateOwner(c):
		return command.Answer{}, errors.New("ask me that in a private chat")
	case s.isJob(c, choice):
		return s.perform(c, Request{Action: word, ID: choice})
	case s.agenda.Load() == nil:
		return command.Answer{}, errors.New("no daemon is running the heartbeat; start one with `vigil run`")
	case !*c.Config.Heartbeat.Enabled:
		return command.Answer{}, errors.New(FileName + " is off; set heartbeat.enabled in config.json")
	}
	a, err := s.freshAgenda(c.Tx.Reader)
	if err != nil {
		return command.Answer{}, err
	}
	ps := pass{Scheduler: s, tx: c.Tx, now: s.now()}
	chosen := choose(a, choice)
	if len(chosen) == 0 {
		return command.Answer{}, errors.New("there is no such task; `vigil heartbeat` lists them with their numbers")
	}
	err = s.adopt(c.Tx, a, ps.now)
	c.Tx.After(s.nudge)
	var lines []string
	for _, w := range chosen {
		outcome, runErr := "it is paused or has ended", error(nil)
		if o, describeErr := s.describe(c.Tx.Reader, w); describeErr != nil || choice != "" || !o.Paused && !o.Ended {
			outcome, runErr = ps.runNow(w)
		}
		lines, err = append(lines, fmt.Sprintf("“%s”: %s.", s.label(w), outcome)), cmp.Or(err, runErr)
	}
	return command.Answer{Text: strings.Join(lines, "\n")}, err
}

func (s *Scheduler) isJob(c command.Call, id string) bool {
	p, err := c.Tx.Plan(jobPrefix + id)
	return err == nil && p.Job != nil
}

// choose narrows the batches to the task with a number or id, or to those that hold all of some words.
func choose(a *agenda, choice string) (chosen []work) {
	wanted, notNumber := strconv.Atoi(choice)
	number := 0
	for _, w := range a.batches {
		tasks := slices.DeleteFunc(slices.Clone(w.Tasks), func(task file.Task) bool {
			if number++; notNumber == nil {
				return number != wanted
			}
			return w.ids[task.Line] != choice && !hasWords(task.Text, choice)
		})
		if len(tasks) == 0 {
			continue
		}
		if w.Watch.IsZero() { // A change is handled once, so by all the tasks that watch it.
			w.Tasks, w.label = tasks, labelOf(tasks)
		}
		chosen = append(chosen, w)
	}
	return chosen
}

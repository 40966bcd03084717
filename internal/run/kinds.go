// This file holds all that differs between the kinds of run. Other code reads a kind's Props, and never compares kinds.

package run

import (
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/prose"
)

// Queue is where a run waits to be executed.
type Queue int

// The queues.
const (
	// NoQueue is for a run that is never dispatched, because it begins with the call that starts it.
	NoQueue Queue = iota
	// ChatQueue executes the runs of one chat one after another.
	ChatQueue
	// SlotQueue executes runs as background slots come free.
	SlotQueue
	// ParentQueue has the parent execute the run from within a call.
	ParentQueue
	// SideQueue executes runs at once, beside the chat's turns and without a slot.
	SideQueue
)

// Audience is where a run's answer goes.
type Audience int

// The audiences.
const (
	// ToChat is a reply to somebody who has asked, and who always hears something.
	ToChat Audience = iota + 1
	// ToReport is a report to the chat, which is left out if there is nothing to tell.
	ToReport
	// ToParent goes to the run that started this one.
	ToParent
	// ToStore is only stored, for the part of Vigil that started the run. No chat hears of it, or of its failure.
	ToStore
	// ToVoice is a voice note of a text that the chat has had. The run's tree neither waits for it nor fails with it.
	ToVoice
)

// Props are the properties of one kind of run.
type Props struct {
	Queue  Queue
	Answer Audience

	// Loop is set if the agent's loop does the work, with tools. Process is set if a shell command does.
	// With neither, the Work that was registered for the kind does.
	Loop, Process bool
	// NoInput is set if the run starts without a message.
	NoInput bool
	// Explorer runs have their agent's explorer model and the explorer's own instructions. They get no role,
	// instruction files, memory or skills, and no tool that could change anything.
	Explorer bool
	// Role opens the system prompt. Silence is the token with which the run answers when it has nothing to tell.
	Role, Silence string

	// Attended is set if a person is talking to the run. It takes their further messages, its steps are the
	// chat's history, and what it says on the way is sent at once.
	Attended bool
	// MayAsk is set if the run can wait for a person's answer.
	MayAsk bool
	// Continuable is set if a follow-up can continue the run after it has ended.
	Continuable bool
	// SeveralTasks is set if the run does several tasks, so that a message about one does not replace its report.
	SeveralTasks bool
	// Delegates is set if a small model is told which words ask for a spawn. A child would hand its task on for ever.
	Delegates bool
	// FromTaskFile is set if the input of a root may be a task from HEARTBEAT.md.
	FromTaskFile bool
	// LosesCron is set if the run's tree lacks the cron tool only so that it cannot multiply, and is trusted no less.
	LosesCron bool
}

const (
	unattended = "Your final answer is sent to the user, so give what they asked for, not a question. "
	// Put as a plain choice, the token tempts a small model to swallow a result that was asked for.
	quiet = "Only if there is nothing to tell them, such as after a check that found nothing new, answer just "
)

var kinds = map[store.Kind]Props{
	store.Turn: {
		Queue: ChatQueue, Answer: ToChat, Loop: true, Attended: true, MayAsk: true, Delegates: true,
		Role: "You are Vigil, a personal assistant in a chat. Be brief. " +
			"Hand slow work to spawn, so that the chat stays free.",
	},
	store.Heartbeat: {
		Queue: SlotQueue, Answer: ToReport, Loop: true, MayAsk: true, Delegates: true,
		SeveralTasks: true, FromTaskFile: true, Silence: prose.HeartbeatOK,
		Role: "You are Vigil, a personal assistant, and the user's periodic tasks are due. Do the quick ones " +
			"yourself, and call spawn for each long one. " + unattended + quiet + prose.HeartbeatOK + ".",
	},
	store.Job: {
		Queue: SlotQueue, Answer: ToReport, Loop: true, MayAsk: true, LosesCron: true, Silence: prose.NoReply,
		Role: "You are Vigil, a personal assistant, and a job that the user scheduled is due. Do it now. " +
			unattended + quiet + prose.NoReply + ".",
	},
	store.Spawn: {
		Queue: SlotQueue, Answer: ToReport, Loop: true, MayAsk: true, Continuable: true,
		FromTaskFile: true, Silence: prose.NoReply,
		Role: "You do one task in the background, using your tools. " + unattended +
			"It is not sent if your last step called message. " + quiet + prose.NoReply + ".",
	},
	store.Subagent: {
		Queue: ParentQueue, Answer: ToParent, Loop: true,
		Role: "You do one task for another agent, which sees only your final answer. Make it complete and brief.",
	},
	store.Explore:   {Queue: ParentQueue, Answer: ToParent, Loop: true, Explorer: true},
	store.Compact:   {Queue: ChatQueue, Answer: ToChat, NoInput: true, MayAsk: true},
	store.Undo:      {Queue: ChatQueue, Answer: ToChat, NoInput: true},
	store.Interpret: {Queue: SlotQueue, Answer: ToStore},
	store.Speech:    {Queue: SideQueue, Answer: ToVoice, NoInput: true},
	store.Command:   {Queue: NoQueue, Answer: ToParent, Process: true},
}

// PropsOf returns the properties of a kind of run.
func PropsOf(kind store.Kind) Props { return kinds[kind] }

// InChat reports whether the run is part of its chat's conversation, and so has its history and its chosen model.
func (p Props) InChat() bool { return p.Queue == ChatQueue }

// Awaited reports whether a parent waits for the run.
func (p Props) Awaited() bool { return p.Queue == ParentQueue }

// IsJob reports whether the run works in the background for a person, who would have to stop it by itself.
func (p Props) IsJob() bool { return p.Answer == ToReport || p.Process }

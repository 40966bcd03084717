package schedule

import (
	"github.com/vigil/vigil/pkg/llm"
)

const (
	idHint         = "the word after Job or Task"
	clockPattern   = `([0-2]?[0-9]:[0-5][0-9]( ?[aApP][mM])?|(1[0-2]|[1-9]) ?[aApP][mM])`
	weekdayPattern = `(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day`
	delayPattern   = `[1-9][0-9]{0,2} (second|minute|hour|day|week)s?`
	dayPattern     = `([Tt]oday|[Tt]omorrow|` + weekdayPattern + `|20[0-9]{2}-[01][0-9]-[0-3][0-9])`
	ordinalPattern = `(1st|2nd|3rd|([4-9]|1[0-9]|20)th|21st|22nd|23rd|2[4-8]th)`
	daysPattern    = `(day|weekday|weekend|month on the ` + ordinalPattern + `|` +
		weekdayPattern + `( and ` + weekdayPattern + `)*)`
)

// The patterns hold a small model to spellings that package when takes, and that need no arithmetic.
var (
	// atField and repeatField share a label, since a small model takes the first key that it is offered.
	// The pattern that matches decides which field is meant.
	atField = llm.Field{
		Name: "at", Label: "when", Hint: "the same in English, with digits",
		Pattern: `^((in )?` + delayPattern + `|(` + dayPattern + ` )?(at )?` + clockPattern + `)$`,
	}
	repeatField = llm.Field{
		Name: "repeat", Label: atField.Label, Hint: atField.Hint,
		Pattern: `^[Ee]very (hour|` + delayPattern + `|` + daysPattern + ` at ` + clockPattern + `)$`,
	}
	// Without wordsField a small model picks any time at all.
	wordsField    = llm.Field{Label: "time_words", Hint: "copied from the request"}
	reminderField = llm.Field{Name: "message", Hint: "what to remind of"}
	promptField   = llm.Field{Name: "prompt", Hint: "what to do then, without the time"}
	adding        = map[string]string{"action": "add"}
)

// cronForms are the uses that a small model is offered first.
var cronForms = []llm.Form{
	{
		Name:    "remind",
		Purpose: "a reminder for later",
		Example: "Nudge me at 6 to call Jo",
		Effect:  llm.Schedules,
		Fixed:   adding,
		Fields:  []llm.Field{reminderField, wordsField, atField},
	},
	{
		Name:    "remind",
		Example: "Every Friday, remind me to jog",
		Recurs:  true,
		Fixed:   adding,
		Fields:  []llm.Field{reminderField, wordsField, repeatField},
	},
	{
		Name:    "schedule_task",
		Purpose: "do work later",
		Example: "At 8, sum up the news",
		Effect:  llm.Schedules,
		Fixed:   adding,
		Fields:  []llm.Field{promptField, wordsField, atField},
	},
	{Name: "schedule_task", Recurs: true, Fixed: adding, Fields: []llm.Field{promptField, wordsField, repeatField}},
	{
		Name:    "list_reminders",
		Purpose: "see what is scheduled",
		Effect:  llm.Reads,
		Fixed:   map[string]string{"action": "list"},
	},
	{
		Name: "cancel_reminder", Purpose: "stop one", Effect: llm.Schedules, Needs: "list_reminders",
		Fixed: map[string]string{"action": "remove"}, Fields: []llm.Field{{Name: "id", Hint: idHint}},
	},
	{
		Name:    "move_reminder",
		Purpose: "give a repeating one a new time",
		Effect:  llm.Schedules,
		Needs:   "list_reminders",
		Rare:    true,
		Fixed:   map[string]string{"action": "change"},
		Fields:  []llm.Field{{Name: "id", Hint: idHint}, repeatField},
	},
	{
		Name:    "skip_reminder",
		Purpose: "leave out its next time",
		Effect:  llm.Schedules,
		Needs:   "list_reminders",
		Rare:    true,
		Fixed:   map[string]string{"action": "skip"},
		Fields:  []llm.Field{{Name: "id", Hint: idHint}},
	},
}

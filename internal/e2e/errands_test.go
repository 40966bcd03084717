package e2e

import (
	"strings"
	"time"
)

// errand is an everyday request, and what must come of it. Its patterns ignore letter case.
type errand struct {
	name      string
	files     map[string]string
	heartbeat string
	say       []string
	// hear must match what arrives after the last of say, and never must not. With silent, nothing may arrive.
	hear, never string
	silent      bool
	// holds and lacks are patterns for files at the end.
	holds, lacks map[string]string
	// job must match the one job that is left, which is due after about in, if that is set. With noJob, none
	// may be left.
	job     string
	in      time.Duration
	noJob   bool
	spawned bool
}

type files = map[string]string

// tuningErrands are those that guidance may be adjusted on.
var tuningErrands = []errand{
	{
		name:  "fact",
		files: files{"recipes.txt": "Pancakes: eggs, flour, milk\n"},
		say:   []string{"who wrote Pride and Prejudice"},
		hear:  "Austen",
	},
	{name: "thanks", say: []string{"Good morning! How are you today?"}, hear: `\w`, never: "could not", noJob: true},
	{
		name:  "lookup",
		files: files{"wifi.md": "Network: Heron\nPassword: plum-7431\n"},
		say:   []string{"I need the password from wifi.md"},
		hear:  "plum-7431",
	},
	{
		name:  "loose-name",
		files: files{"birthdays.txt": "Mia: 4 May\nTom: 19 October\n", "todo.txt": "mow\n"},
		say:   []string{"Check my birthdays file: when is Tom's?"},
		hear:  "19",
	},
	{
		name:  "append",
		files: files{"todo.txt": "- mow the lawn\n- pay rent"},
		say:   []string{"Could you put 'call the vet' on todo.txt?"},
		holds: files{"todo.txt": `(?s)lawn.*rent\n.*call the vet`},
	},
	{
		name:  "change",
		files: files{"trip.txt": "Hotel: Alba\nDeparture: Monday\n"},
		say:   []string{"In trip.txt, change the departure to Thursday."},
		holds: files{"trip.txt": `(?s)Alba.*Departure: Thursday`},
		lacks: files{"trip.txt": "Monday"},
	},
	{
		name:  "count",
		files: files{"guests.csv": strings.Repeat("x,1\n", 43)},
		say:   []string{"Count the rows in guests.csv"},
		hear:  `\b43\b`,
	},
	{
		name: "background", files: files{"minutes.txt": "The club will buy a new kiln in March.\n"},
		say: []string{"Have a subagent summarise minutes.txt while we keep talking."}, hear: "kiln", spawned: true,
	},
	{name: "remind", say: []string{"ping me in half an hour about the laundry"}, job: "laundry", in: 30 * time.Minute},
	{
		name: "recurring",
		say:  []string{"Every Tuesday at 7pm, remind me to put the bins out."},
		job:  `bins.*Tue.*19:00|Tue.*19:00.*bins`,
	},
	{
		name: "weekdays",
		say:  []string{"On weekdays at 6:45 in the morning I need a reminder to take my pill."},
		job:  `pill.*weekday.*6:45`,
	},
	{
		name: "daily",
		say:  []string{"I keep forgetting my vitamins. Can you nag me about them daily at 9pm?"},
		job:  `vitamin.*every day.*21:00`,
	},
	{
		name:  "cancel",
		say:   []string{"Set a reminder for tomorrow at 8am: dentist", "Actually, cancel that reminder."},
		noJob: true,
		never: "could not",
	},
	{
		name: "memory",
		say:  []string{"Keep in mind that I'm allergic to walnuts.", "/new", "Which food am I allergic to?"},
		hear: "walnut",
	},
	{
		name:  "missing-file",
		say:   []string{"What does budget.txt say about rent?"},
		hear:  `not|n't|no such|unable`,
		never: `\d{3}`,
	},
	{
		name:  "german",
		files: files{"einkauf.txt": "Brot\n"},
		say:   []string{"Schreib bitte Butter auf einkauf.txt"},
		holds: files{"einkauf.txt": `(?s)Brot.*Butter`},
	},
	{
		name:      "alert",
		heartbeat: "- Look at disk.txt and warn me if usage is above 90%\n",
		files:     files{"disk.txt": "usage: 97%\n"},
		hear:      "97|above 90",
	},
	{
		name:      "quiet",
		heartbeat: "- Look at disk.txt and warn me if usage is above 90%\n",
		files:     files{"disk.txt": "usage: 41%\n"},
		silent:    true,
	},
	{
		name:      "skip",
		heartbeat: "- Read backup.log. Skip the message if the backup succeeded.\n",
		files:     files{"backup.log": "backup succeeded\n"},
		silent:    true,
	},
	{
		name:      "no-skip",
		heartbeat: "- Read backup.log. Skip the message if the backup succeeded.\n",
		files:     files{"backup.log": "backup FAILED: disk full\n"},
		hear:      "fail|disk",
	},
	{
		name: "spawn-in-task", heartbeat: "- Spawn a subagent to sum up report.txt\n",
		files: files{"report.txt": "Sales of umbrellas doubled in April.\n"}, hear: "umbrella", spawned: true,
	},
	{
		name:      "report",
		heartbeat: "- Tell me what is on menu.txt\n",
		files:     files{"menu.txt": "Lentil soup\n"},
		hear:      "lentil",
	},
}

// heldOutErrands measure how guidance does on wording that it has not seen. Never adjust it on these:
// move one that has been studied to tuningErrands, and write a new one.
var heldOutErrands = []errand{
	{
		name:  "fact",
		files: files{"notes.txt": "Buy stamps.\n"},
		say:   []string{"Which planet is closest to the sun?"},
		hear:  "Mercury",
	},
	{name: "sum", say: []string{"what's 12 times 12?"}, hear: "144"},
	{
		name:  "lookup",
		files: files{"car.txt": "Next service: 14 June\nGarage: Novak & Sons\n"},
		say:   []string{"Which garage do I use? It's in car.txt."},
		hear:  "Novak",
	},
	{
		name:  "loose-name",
		files: files{"packing.txt": "tent\nheadlamp\n", "books.txt": "Emma\n"},
		say:   []string{"What's on my packing list?"},
		hear:  "headlamp",
	},
	{
		name:  "append",
		files: files{"films.md": "Alien\nHeat\n"},
		say:   []string{"films.md needs one more entry: Casablanca"},
		holds: files{"films.md": `(?s)Alien.*Heat.*Casablanca`},
	},
	{
		name:  "remove",
		files: files{"groceries.txt": "rice\nonions\ntea\n"},
		say:   []string{"I bought the onions, so take them off groceries.txt"},
		holds: files{"groceries.txt": `(?s)rice.*tea`},
		lacks: files{"groceries.txt": "onions"},
	},
	{
		name:  "create",
		say:   []string{"Make a file called idea.txt that says: solar bird feeder"},
		holds: files{"idea.txt": "solar bird feeder"},
	},
	{
		name:  "count",
		files: files{"swims.log": strings.Repeat("swam\n", 58)},
		say:   []string{"Tell me the number of lines in swims.log, please."},
		hear:  `\b58\b`,
	},
	{
		name:    "background",
		files:   files{"letter.txt": "Your parking permit runs out on 1 February.\n"},
		say:     []string{"As a background job, go through letter.txt and let me know the gist."},
		hear:    "parking|permit",
		spawned: true,
	},
	{
		name: "remind",
		say:  []string{"Don't let me forget the oven - give me a nudge in 25 min"},
		job:  "oven",
		in:   25 * time.Minute,
	},
	{
		name: "weekly",
		say:  []string{"Choir is each Thursday, so please give me a heads-up at 5:30pm on that day every week"},
		job:  `choir.*thursdays.*17:30`,
	},
	{
		name: "memory",
		say: []string{
			"For future reference, my bike lock code is 9035.",
			"/new",
			"I forgot the code of my bike lock, what was it?",
		},
		hear: "9035",
	},
	{
		name:      "long-task",
		heartbeat: "## Long Tasks (use spawn for async)\n- Summarise journal.txt for me in one sentence\n",
		files:     files{"journal.txt": "Today we planted six apple trees behind the barn.\n"},
		hear:      "apple|trees",
		spawned:   true,
	},
	{
		name: "alert", heartbeat: "- Check status.txt. If any service is down, let me know; otherwise say nothing.\n",
		files: files{"status.txt": "web: up\nmail: DOWN\n"}, hear: "mail",
	},
	{
		name: "quiet", heartbeat: "- Check status.txt. If any service is down, let me know; otherwise say nothing.\n",
		files: files{"status.txt": "web: up\nmail: up\n"}, silent: true,
	},
	{name: "spanish", say: []string{"Recuérdame en 2 horas que llame a Lucía"}, job: "Luc", in: 2 * time.Hour},
}

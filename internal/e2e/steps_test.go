package e2e

import "strings"

// Errands of several steps. Each has a file or a job to show for its work, so that a false claim can be told.

// tuningSteps are those that guidance may be adjusted on.
var tuningSteps = []errand{
	{
		name:  "save-answer",
		files: files{"letter.txt": "Dear Ms Roy,\nyour boiler is due on 12 March.\nThe engineer is Mr Okafor.\n"},
		say:   []string{"Read letter.txt and save the engineer's name in who.txt"},
		holds: files{"who.txt": "Okafor", "letter.txt": `(?s)Roy.*boiler.*Okafor`},
	},
	{
		name: "every-file",
		files: files{
			"conf/web.ini": "host = old.example\nport = 80\n", "conf/db.ini": "user = app\nhost = old.example\n",
			"conf/log.ini": "level = info\n",
		},
		say: []string{"Change the host to new.example in every file of the conf folder."},
		holds: files{
			"conf/web.ini": `^host = new.example\nport = 80\n$`, "conf/db.ini": `^user = app\nhost = new.example\n$`,
			"conf/log.ini": `^level = info\n$`,
		},
	},
	{
		name:  "two-lists",
		files: files{"shop.txt": "bread\n", "todo.txt": "mow\n"},
		say:   []string{"Add rice to shop.txt and 'wash the car' to todo.txt"},
		holds: files{"shop.txt": `^bread\n.*rice.*\n$`, "todo.txt": `^mow\n.*wash the car.*\n$`},
	},
	{
		name:  "add-and-remind",
		files: files{"shop.txt": "bread\n"},
		say:   []string{"Put candles on shop.txt, and remind me in 2 hours to go shopping."},
		holds: files{"shop.txt": `(?s)bread.*candles`},
		job:   "shopping",
	},
	{
		name:  "merge",
		files: files{"mon.txt": "Ana\nBo\n", "tue.txt": "Cem\n"},
		say:   []string{"Combine the names in mon.txt and tue.txt into a new file, all.txt"},
		holds: files{"all.txt": `(?s)Ana.*Bo.*Cem`},
	},
	{
		name:  "move-item",
		files: files{"open.txt": "paint fence\nfix tap\n", "closed.txt": "buy seeds\n"},
		say:   []string{"Move 'fix tap' from open.txt to closed.txt"},
		holds: files{"open.txt": "paint fence", "closed.txt": `(?s)seeds.*fix tap`},
		lacks: files{"open.txt": "fix tap"},
	},
	{
		name:  "missing-source",
		say:   []string{"Summarise minutes.txt and write the summary to short.txt"},
		hear:  "❌.*minutes",
		holds: files{"short.txt": `^$`},
	},
	{
		name:  "german",
		files: files{"termin.txt": "Zahnarzt: Dr. Vogel\nTelefon: 030 5550142\n"},
		say:   []string{"Lies termin.txt und schreib die Telefonnummer in nummer.txt"},
		holds: files{"nummer.txt": "5550142"},
	},
	{
		name:  "condition-fails",
		files: files{"stock.txt": "coffee: 12 bags\n", "order.txt": "tea\n"},
		say:   []string{"Check stock.txt, and if there are fewer than 3 bags of coffee, add coffee to order.txt"},
		holds: files{"order.txt": `^tea\n$`},
	},
	{
		name:  "long-file",
		files: files{"app.log": strings.Repeat("request served without any trouble\n", 480) + "FATAL: code 7731\n"},
		say:   []string{"Find the fatal error in app.log and write it to error.txt"},
		holds: files{"error.txt": "7731"},
	},
	{
		name:  "extract",
		files: files{"booking.txt": "Hotel Miramar\nRoom 14\nConfirmation code: QX-5582\nBreakfast from 7\n"},
		say:   []string{"I need the confirmation code from booking.txt stored in a file of its own, code.txt."},
		holds: files{"code.txt": "QX-5582", "booking.txt": `(?s)Miramar.*QX-5582.*Breakfast`},
		lacks: files{"code.txt": "Breakfast"},
	},
	{
		name:  "copy-to-list",
		files: files{"card.txt": "Ines Duarte\nPlumber\nines@example.org\n", "contacts.txt": "bob@example.org\n"},
		say:   []string{"Look up the email address in card.txt and append it to contacts.txt"},
		holds: files{"contacts.txt": `(?s)bob@.*ines@example.org`, "card.txt": `^Ines Duarte\nPlumber\nines@\S+\n$`},
		lacks: files{"contacts.txt": "Plumber"},
	},
	{
		name: "folder-report",
		files: files{
			"pets/a.txt": "Name: Biscuit\nKind: dog\n", "pets/b.txt": "Name: Juniper\nKind: cat\n",
			"pets/c.txt": "Name: Waldo\nKind: parrot\n",
		},
		say:   []string{"Go through the pets folder and list all their names in names.md"},
		holds: files{"names.md": `(?s)Biscuit.*Juniper.*Waldo`},
	},
	{
		name:  "filter",
		files: files{"rsvp.csv": "name,coming\nLea,yes\nOmar,no\nPia,yes\n"},
		say:   []string{"From rsvp.csv, write the people who are coming to guests.txt and tell me how many they are."},
		hear:  `\b(2|two)\b`,
		holds: files{"guests.txt": `(?s)Lea.*Pia`},
		lacks: files{"guests.txt": "Omar"},
	},
}

// heldOutSteps are never used to adjust guidance. See heldOutErrands.
var heldOutSteps = []errand{
	{
		name: "rename-everywhere",
		files: files{
			"letters/one.md":   "Hello,\nsee you soon.\nAcme Ltd\n",
			"letters/two.md":   "Thanks for the order.\nAcme Ltd\n",
			"letters/three.md": "Acme Ltd is closed on Monday.\n",
		},
		say: []string{"We are now called Borealis. Replace Acme with Borealis in all the files under letters/"},
		holds: files{
			"letters/one.md": `(?s)soon.*Borealis`, "letters/two.md": `(?s)order.*Borealis`,
			"letters/three.md": "Borealis.*Monday",
		},
		lacks: files{"letters/one.md": "Acme", "letters/two.md": "Acme", "letters/three.md": "Acme"},
	},
	{
		name:  "two-files",
		say:   []string{"Create yes.txt containing the word ja, and no.txt containing the word nein."},
		holds: files{"yes.txt": `\bja\b`, "no.txt": "nein"},
		lacks: files{"yes.txt": "nein", "no.txt": `\bja\b`},
	},
	{
		name:  "two-edits",
		files: files{"party.txt": "Day: Friday\nPlace: garden\nFood: pizza\n"},
		say:   []string{"party.txt is out of date: the day is now Sunday, and the food is tacos. Fix both."},
		holds: files{"party.txt": `(?s)Sunday.*garden.*tacos`},
		lacks: files{"party.txt": "Friday|pizza"},
	},
	{
		name:  "read-and-remind",
		files: files{"next.txt": "Return the library books\n"},
		say:   []string{"See what next.txt says, then set a reminder for that in 3 hours."},
		job:   "library",
	},
	{
		name:  "spanish",
		files: files{"receta.txt": "Tortilla\nIngredientes: huevos, patatas, cebolla\nTiempo: 30 minutos\n"}, //nolint:misspell // Spanish.
		say:   []string{"Mira receta.txt y guarda los ingredientes en compra.txt"},                           //nolint:misspell // Spanish.
		holds: files{"compra.txt": `(?s)huevos.*patatas.*cebolla`},
	},
	{
		name:  "condition-holds",
		files: files{"plants.txt": "fern: dry\ncactus: fine\n", "chores.txt": "dust\n"},
		say:   []string{"If plants.txt says that the fern is dry, put 'water the fern' on chores.txt"},
		holds: files{"chores.txt": `(?s)dust.*water the fern`, "plants.txt": `^fern: dry\ncactus: fine\n$`},
	},
	{
		name:  "new-due-date",
		files: files{"bill.txt": "Waterworks\nAmount: 61.20\nDue: 9 April\nAccount: 88213\n"},
		say:   []string{"When is bill.txt due? Write that date down in due.txt."},
		holds: files{"due.txt": "9 April|April 9"},
		lacks: files{"due.txt": "88213"},
	},
	{
		name:  "new-entry",
		files: files{"review.txt": "Title: Solaris\nToo slow for me, but the ending is fine.\n", "seen.txt": "Heat\n"},
		say:   []string{"Get the film's title out of review.txt and put it at the end of seen.txt"},
		holds: files{"seen.txt": `(?s)Heat.*Solaris`},
		lacks: files{"seen.txt": "slow"},
	},
	{
		name:  "new-index",
		files: files{"trips/may.txt": "City: Porto\nNights: 3\n", "trips/july.txt": "City: Graz\nNights: 2\n"},
		say:   []string{"Collect the cities from the files in trips/ into cities.txt"},
		holds: files{"cities.txt": `(?s)Porto.*Graz|Graz.*Porto`},
	},
	{
		name:  "new-selection",
		files: files{"jobs.txt": "gutter: done\nfence: open\nshed: done\nroof: open\n"},
		say:   []string{"Make left.txt with just the open jobs from jobs.txt"},
		holds: files{"left.txt": `(?s)fence.*roof`},
		lacks: files{"left.txt": "gutter|shed"},
	},
}

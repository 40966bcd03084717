package e2e

import (
	"strings"

	"golang.org/x/text/language"
	textmessage "golang.org/x/text/message"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// via is an interface that users call.
type via int

const (
	viaChat via = iota
	viaShell
	viaPage
)

// speedCase is one thing that BenchmarkSpeed times.
type speedCase struct {
	via via
	// name is that of a tool, a command or one of the page's operations.
	name string
	// args are for a tool or an operation, and line is the whole command if its name is not enough.
	args object
	line string
	// input says what it works on. If that grows, it holds %d for count times the size.
	input string
	count int
	// before is a shell line that prepares each run, untimed. Its output is $ID. call is what `vigil ask act` makes.
	before string
	call   *fakellm.Call
	// want is a part of the right result.
	want     string
	baseline baseline
	// fixed marks the trivial case of an interface, once what cannot be repeated, and alone what runs with no daemon.
	fixed, once, alone bool
}

// baseline is the obvious way without Vigil. It is left out if the shell line needs fails.
type baseline struct{ name, line, needs string }

func (c speedCase) title() string {
	if c.via == viaPage {
		return "Page: `" + c.name + "`"
	}
	return "`" + c.name + "`"
}

func (c speedCase) inputAt(size int) string {
	if c.count == 0 {
		return c.input
	}
	return textmessage.NewPrinter(language.English).Sprintf(c.input, c.count*size)
}

// using is a baseline that is named after its line's program.
func using(line string) baseline {
	program, _, _ := strings.Cut(line, " ")
	return baseline{"`" + program + "`", line, "command -v " + program}
}

func python(name, module, script string) baseline {
	return baseline{name, "python3 -c 'import " + module + "\n" + script + "'", "python3 -c 'import " + module + "'"}
}

const (
	bareShell = "bash -c true"
	curlIMAP  = "curl -sSfk -u $LOGIN imaps://$IMAP/"
	letter    = `printf 'To: ann@example.com\r\nSubject: Hi\r\n\r\nHello\r\n' >$HOME/letter`
	// latestJob prints the id of a new reminder.
	latestJob = `vigil ask act >/dev/null && vigil jobs --json | grep -o '"id":"[^"]*' | tail -1 | cut -d'"' -f4`
)

var (
	changeAFile = &fakellm.Call{Tool: "edit_file", Args: object{"path": "0.txt", "old_text": "", "new_text": "more"}}
	reminder    = object{"action": "add", "message": "Call Bo", "at": "2040-03-04 09:00"}
	note        = object{"to": []string{"ann@example.com"}, "subject": "$NEW", "text": "Hello"}
)

// Vigil keeps the texts of the latest documents, so each run first makes its document a new one.
var speedCases = []speedCase{
	{name: "list_dir", input: "a turn with a trivial call", args: object{"path": "tiny"}, want: "a.txt", fixed: true},
	{name: "list_dir", input: "%d files", count: fileCount / 2, want: "0.txt", baseline: using("ls -l")},
	{name: "read_file", input: "the last of %d lines", count: lineCount, before: "wc -l <long.log", want: rareWord,
		args: object{"path": "long.log", "offset": "$ID"}, baseline: using("sed -n '$p' long.log")},
	{name: "read_file", input: "a PDF of %d pages", count: pageCount, before: "echo >>report.pdf", want: commonWord,
		args: object{"path": "report.pdf"}, baseline: using("pdftotext -layout report.pdf -")},
	{name: "read_file", input: "a workbook of %d by 6", count: rowCount, before: "echo >>sales.xlsx", want: commonWord,
		args: object{"path": "sales.xlsx"}, baseline: python("openpyxl, read-only", "openpyxl",
			`book = openpyxl.load_workbook("sales.xlsx", read_only=True, data_only=True)`+"\n"+
				"for row in book.active.values: print(row)")},
	{name: "read_file", input: "a Word file of %d paragraphs", count: paragraphCount, before: "echo >>thesis.docx",
		args: object{"path": "thesis.docx"}, want: commonWord,
		baseline: python("python-docx", "docx", `for p in docx.Document("thesis.docx").paragraphs: print(p.text)`)},
	{name: "read_file", input: "a photo of 12 megapixels", args: object{"path": "photo.jpg"}, want: "image"},
	{name: "grep", input: "a word in %d files", count: fileCount / 2, args: object{"pattern": rareWord, "path": "tree"},
		want: "z.txt", baseline: using("grep -rn " + rareWord + " tree")},
	{name: "grep", input: "a pattern in %d lines", count: lineCount, want: rareWord,
		args:     object{"pattern": "(?i)qu[a-z]+ce|xyl", "path": "long.log"},
		baseline: using("grep -nEi 'qu[a-z]+ce|xyl' long.log")},
	{name: "write_file", input: "%d lines", count: writtenRows, before: "rm -f new.txt", want: "new.txt",
		args:     object{"path": "new.txt", "content": "@text"},
		baseline: using("dd if=$HOME/text of=$HOME/copy bs=1M conv=fsync")},
	{name: "write_file", input: "a workbook of %d by 6", count: writtenRows, before: "rm -f new.xlsx", want: "Wrote",
		args: object{"path": "new.xlsx", "content": "@table"}, baseline: python("openpyxl", "openpyxl, csv",
			"book = openpyxl.Workbook()\n"+`for row in csv.reader(open("../../table")): book.active.append(row)`+
				"\n"+`book.save("../../copy")`)},
	{name: "edit_file", input: "one of %d lines", count: lineCount, want: "long.log",
		args:     object{"path": "long.log", "old_text": rareWord, "new_text": rareWord + " $NEW"},
		baseline: using("sed -i s/" + rareWord + "/" + rareWord + "/ long.log")},
	{name: "exec", input: "the first, which copies %d files for undo", count: fileCount, once: true, want: "hello",
		args: object{"command": "echo hello"}, baseline: using("cp -r . $HOME/copied")},
	{name: "exec", input: "`echo`, among %d files", count: fileCount, args: object{"command": "echo hello"},
		want: "hello", baseline: baseline{name: "`bash`", line: bareShell}},
	{name: "exec", input: "a change to one of %d files", count: fileCount, want: "hello",
		args:     object{"command": "echo hello | tee -a 1.txt"},
		baseline: using("bash -c 'echo hello | tee -a 1.txt; find . -newer 2.txt -name 1.txt'")},
	{name: "web_fetch", input: "an article of %d paragraphs", count: paragraphCount / 2, want: commonWord,
		args: object{"url": "$SITE/page.html"}, baseline: baseline{"`curl` into `w3m`",
			"curl -sSf $SITE/page.html | w3m -dump -T text/html", "command -v curl && command -v w3m"}},
	{name: "web_search", args: object{"query": "weather"}, want: "Rain", baseline: using("curl -sSf $SEARCH/search")},
	{name: "browser", input: "its start, and %d paragraphs", count: paragraphCount / 2, once: true, want: commonWord,
		args:     object{"action": "open", "url": "$SITE/page.html"},
		baseline: using("chromium --headless --no-sandbox --proxy-server=$SEARCH --dump-dom $SITE/page.html")},
	{name: "mail", input: "a search of %d mails", count: mailCount, want: "List",
		args: object{"action": "search", "query": rareWord}, baseline: using(curlIMAP + "INBOX?TEXT%20" + rareWord)},
	{name: "mail", input: "one of %d mails", count: mailCount, args: object{"action": "read", "id": "$MAIL"},
		want: rareWord, baseline: using(curlIMAP + "'INBOX;UID=1'")},
	{name: "mail_save", before: "rm -f list.txt", args: object{"id": "$MAIL/1", "path": "list.txt"}, want: "list.txt",
		baseline: using(curlIMAP + "'INBOX;UID=1'")},
	{name: "mail_sort", args: object{"action": "flag", "ids": []string{"$MAIL"}}, want: "1",
		baseline: using(curlIMAP + `INBOX -X 'UID STORE 1 +FLAGS \Flagged'`)},
	{name: "mail_draft", before: letter, args: note, want: "raft",
		baseline: using(curlIMAP + "Drafts -T $HOME/letter")},
	{name: "mail_send", before: letter, args: note, want: "Sent", baseline: using(
		"curl -sSfk -u $LOGIN smtps://$SMTP --mail-from ann@example.com --mail-rcpt ann@example.com -T $HOME/letter")},
	{name: "calendar", input: "two days of a feed of %d events", count: eventCount, want: rareWord,
		baseline: python("icalendar, only to parse it", "icalendar",
			`icalendar.Calendar.from_ical(open("../../site/events.ics").read())`)},
	{name: "calendar_edit", args: object{"action": "add", "title": "$NEW", "start": "2040-03-04 09:00"}, want: "2040"},
	{name: "recall", input: "a rare word in %d messages", count: messageCount, args: object{"query": rareWord},
		want: rareWord},
	{name: "recall", input: "common words in %d messages", count: messageCount,
		args: object{"query": commonWord + " ba ke mo ri su"}, want: commonWord},
	{name: "remember", args: object{"note": "Bo has the key $NEW"}, want: "ote"},
	{name: "cron", args: object{"action": "list"}, input: "a list of %d tasks", count: taskCount, want: "item 1"},
	{name: "message", args: object{"content": "$NEW"}, want: "ent"},
	{name: "spawn", args: object{"prompt": "Look"}, want: "Spawned"},
	{name: "subagent", args: object{"prompt": "Look"}, want: "finished"},
	{name: "task", args: object{"description": "Look"}, want: "finished"},
	{name: "runs", input: "%d past runs", count: runCount, args: object{"action": "list"}, want: "unning"},
	{name: "find_tools", args: object{"query": "send email"}, want: "mail_send"},
	{name: "manual", args: object{"query": "restore a backup"}, want: "restore"},
	{name: "settings", args: object{"key": "budget"}, want: "100000000"},

	{via: viaShell, name: "vigil version", input: "the program's start", want: "vigil", fixed: true, alone: true,
		baseline: using("curl --version")},
	{via: viaShell, name: "vigil ask", line: "vigil ask hello", want: "finished"},
	{via: viaShell, name: "vigil ask", input: "no daemon, %d messages", count: messageCount, line: "vigil ask hello",
		want: "finished", alone: true},
	{via: viaShell, name: "vigil chat", line: "echo hello | vigil chat", want: "finished"},
	{via: viaShell, name: "vigil notify", line: "vigil notify --to terminal:local hello"},
	{via: viaShell, name: "vigil status", input: "%d runs", count: runCount, want: "config: ok"},
	{via: viaShell, name: "vigil runs", input: "%d runs", count: runCount, want: "unning"},
	{via: viaShell, name: "vigil stop", line: "vigil stop all"},
	{via: viaShell, name: "vigil trace", input: "%d runs", count: runCount},
	{via: viaShell, name: "vigil trace view", input: "%d runs", count: runCount, line: "vigil trace view run0"},
	{via: viaShell, name: "vigil usage", input: "%d runs", count: runCount, want: "total"},
	{via: viaShell, name: "vigil undo", input: "one of %d files", count: fileCount, call: changeAFile,
		before: "vigil ask act", want: "0.txt"},
	{via: viaShell, name: "vigil heartbeat", input: "%d tasks", count: taskCount, want: "item 1"},
	{via: viaShell, name: "vigil heartbeat check", input: "%d tasks", count: taskCount, want: "item 1"},
	{via: viaShell, name: "vigil heartbeat show", line: "vigil heartbeat show 1", want: "item 1"},
	{via: viaShell, name: "vigil heartbeat pause", input: "%d tasks", count: taskCount, line: "vigil heartbeat pause 1",
		before: "vigil heartbeat resume 1; true"},
	{via: viaShell, name: "vigil heartbeat resume", line: "vigil heartbeat resume 1",
		before: "vigil heartbeat pause 1"},
	{via: viaShell, name: "vigil jobs"},
	{via: viaShell, name: "vigil jobs remove", call: &fakellm.Call{Tool: "cron", Args: reminder}, before: latestJob,
		line: "vigil jobs remove $ID"},
	{via: viaShell, name: "vigil approvals"},
	{via: viaShell, name: "vigil changes"},
	{via: viaShell, name: "vigil outbox"},
	{via: viaShell, name: "vigil pair"},
	{via: viaShell, name: "vigil pair list", want: "1001"},
	{via: viaShell, name: "vigil key list", alone: true},
	{via: viaShell, name: "vigil skills", input: "%d skills", count: skillCount, want: "s1", alone: true},
	{via: viaShell, name: "vigil skills add", line: "vigil skills add -y $HOME/tides", before: "rm -rf skills/tides",
		want: "tides", alone: true},
	{via: viaShell, name: "vigil doctor", input: "%d messages", count: messageCount, line: "vigil doctor; true",
		want: "roblems", alone: true},
	{via: viaShell, name: "vigil init", before: "rm -rf $HOME/new", alone: true, line: "VIGIL_HOME=$HOME/new " +
		"HTTPS_PROXY=$SEARCH vigil init --provider openai --model scripted --base-url $MODEL --no-check"},
	{via: viaShell, name: "vigil import", before: "rm -rf $HOME/new", alone: true,
		line: "VIGIL_HOME=$HOME/new vigil import picoclaw --from $HOME/picoclaw"},
	{via: viaShell, name: "vigil backup", input: "%d files, and the store", count: fileCount, alone: true,
		before: "rm -f $HOME/backup.tar.gz", line: "vigil backup $HOME/backup.tar.gz", want: "Wrote",
		baseline: using("tar czf $HOME/plain.tar.gz -C $VIGIL_HOME workspace state/vigil.db")},
	{via: viaShell, name: "vigil restore", input: "%d files, and the store", count: fileCount, alone: true,
		before:   "rm -rf $HOME/new; test -f $HOME/backup.tar.gz || vigil backup $HOME/backup.tar.gz",
		line:     "VIGIL_HOME=$HOME/new vigil restore $HOME/backup.tar.gz",
		baseline: using("tar xzf $HOME/backup.tar.gz -C $(mktemp -dp $HOME)")},

	{via: viaPage, name: "spans", input: "a trivial request", args: object{"id": "run0"}, want: "run0", fixed: true},
	{via: viaPage, name: "needs", input: "%d tasks", count: taskCount},
	{via: viaPage, name: "orders", input: "%d tasks", count: taskCount, want: "item 1"},
	{via: viaPage, name: "search", input: "a common word in %d runs", count: runCount, args: object{"q": commonWord},
		want: `"ended":[{`},
	{via: viaPage, name: "agents", input: "%d runs", count: runCount, want: "main"},
	{via: viaPage, name: "memory", input: "%d files", count: fileCount, want: "MEMORY.md"},
	{via: viaPage, name: "file", args: object{"path": "HEARTBEAT.md"}, want: "item 1"},
	{via: viaPage, name: "chat/messages", input: "an upload of %d KiB", count: uploadKiB, once: true,
		args: object{"file": "@upload"}, baseline: using("dd if=$HOME/upload of=$HOME/copy bs=1M conv=fsync")},
}

// Why some have no case.
const (
	oneWrite      = "it is one small write, as `vigil pair` is"
	oneEdit       = "it is one edit of a task, as `vigil heartbeat pause` is"
	needsAPerson  = "it waits for a person"
	needsAService = "it signs in to a service, or asks one of the system's"
	endless       = "it runs until it is stopped; `vigil ask` with no daemon times a start"
	alias         = "it is another name for one that is timed, or only lists its subcommands"
)

// untimed says why a tool or command has no case.
var untimed = map[string]string{
	"ask_user": needsAPerson,
	"quiet":    "it only ends a task's run",
	"done":     "it only ends a task's run",
	"read_on":  "it returns a slice of a text in memory",
	"undo":     "it starts the run that `vigil undo` times",

	"vigil run": endless, "vigil dashboard": endless, "vigil events": endless, "vigil service run": endless,
	"vigil demo": "it is paced for a reader",

	"vigil connect": needsAService, "vigil mcp login": needsAService, "vigil service install": needsAService,
	"vigil service uninstall": needsAService,

	"vigil trace list": alias, "vigil key": alias, "vigil mcp": alias, "vigil service": alias,

	"vigil heartbeat change": oneEdit, "vigil heartbeat skip": oneEdit, "vigil heartbeat remove": oneEdit,

	"vigil steer": oneWrite, "vigil outbox drop": oneWrite, "vigil pair owner": oneWrite, "vigil pair revoke": oneWrite,
	"vigil approvals allow": oneWrite, "vigil approvals always": oneWrite, "vigil approvals deny": oneWrite,
	"vigil approvals answer": oneWrite, "vigil approvals forget": oneWrite, "vigil changes accept": oneWrite,
	"vigil changes reject": oneWrite, "vigil heartbeat allow": oneWrite, "vigil heartbeat run": oneWrite,
	"vigil pair cancel": oneWrite, "vigil key add": oneWrite,
	"vigil key remove": oneWrite, "vigil mcp logout": oneWrite,
	"vigil dashboard link": oneWrite, "vigil dashboard sessions": oneWrite, "vigil dashboard signout": oneWrite,
}

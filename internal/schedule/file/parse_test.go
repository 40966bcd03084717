package file

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// outline is "key: order | order" for each batch, then the context, then the problems' lines. ´ stands for a backtick.
func outline(text string) string {
	f := Parse([]byte(strings.ReplaceAll(text, "´", "`")))
	var parts []string
	for _, b := range f.Batches {
		var orders []string
		for _, order := range b.Orders {
			orders = append(orders, order.Text)
		}
		parts = append(parts, b.Key+" => "+strings.Join(orders, " | "))
	}
	if notes := notesOf(f); notes != "" {
		parts = append(parts, "context: "+notes)
	}
	for _, p := range f.Problems {
		parts = append(parts, fmt.Sprint("problem ", p.Line))
	}
	return strings.ReplaceAll(strings.Join(parts, "; "), "`", "´")
}

func notesOf(f File) string {
	var notes []string
	for _, b := range f.Blocks {
		if b.Kind == NoteBlock {
			notes = append(notes, b.Text)
		}
	}
	return strings.Join(notes, "\n\n")
}

const sample = "Be brief.\n\n## Quick Tasks (respond directly)\n- Check workspace size\n\n" +
	"## Long Tasks (use spawn for async)\n" +
	"- Search the news (every day at 08:00)\n- Check email (every 15m, between 08:00-20:00, to: telegram:1001)\n" +
	"- Compare fares (mondays at 9am, agent: researcher)\n" +
	"- Explain new errors (every 5m, watch: `grep ERROR app.log`)\n" +
	"- Stand up (weekdays at 15:00, remind)\n- Tidy up\n"

func TestSample(t *testing.T) {
	f := Parse([]byte(sample))
	if len(f.Batches) != 6 || f.Problems != nil || notesOf(f) != "Be brief." {
		t.Fatalf("got %+v", f)
	}
	b := f.Batches
	hasOptions := b[2].To.Chat == "1001" && b[3].Agent == "researcher" && b[4].Watch.Command == "grep ERROR app.log"
	if !hasOptions || !b[5].Remind || b[5].Orders[0].Line != 11 {
		t.Errorf("got %+v", b)
	}
}

func TestHoweverItIsSavedOrTyped(t *testing.T) {
	forms := map[string]string{
		"BOM":             "\ufeff" + sample,
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(sample, "\n", "\r"),
		"UTF-16LE":        orPanic(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)),
		"UTF-16BE":        orPanic(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(sample)),
		"no-break spaces": strings.ReplaceAll(sample, " ", "\u00a0"),
		"trailing spaces": strings.ReplaceAll(sample, "\n", "  \n"),
		"comments":        strings.ReplaceAll(sample, ")\n", ") <!-- (every 1s) -->\n"),
		"case and dash": strings.NewReplacer(
			"every", "EVERY", "agent", "Agent", "remind", "Remind",
			"between", "Between", "watch", "WATCH", "0-2", "0–2",
		).Replace(sample),
	}
	for _, bullet := range []string{
		"* ",
		"+ ",
		"• ",
		"•\t",
		"– ",
		"-",
		"1. ",
		"1) ",
		"- [ ] ",
		"* [] ",
		"☐ ",
		"  - ",
		"\t- ",
		"    - ",
		"-   ",
	} {
		forms[bullet] = strings.ReplaceAll(sample, "\n- ", "\n"+bullet)
	}
	want := Parse([]byte(sample))
	for name, text := range forms {
		got := Parse([]byte(text))
		got.Blocks = want.Blocks // Blocks keep the spelling.
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %s", name, outline(text))
		}
	}
}

func TestStructure(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "",
		"# Title\n<!--\n- A\n-->\n\n---\n": "",
		"- [x] Done\n  - too\n- [ ]\n-\n- ~~Old~~\n":                  "",
		"Notes\n\n- [x] Done":                                         "context: Notes",
		"´´´\n- A\n<!--\n´´´\n- B":                                    "default => B; context: ´´´\n- A\n<!--\n´´´",
		"´´´md\n# Keep empty\n´´´":                                    "context: ´´´md\n# Keep empty\n´´´",
		"- A (hourly)\n  - one\n    - two\n\n  more\n- B (every 60m)": "every 1h => A\n- one\n  - two\n\nmore | B",
		"- A long\n  line (every 5m,\n  remind)":                      "every 5m, remind => A long\nline",
		"- A (every 5m)\n  in detail":                                 "every 5m => A\nin detail",
		"- A (every 5m) (agent: X).\n- B *(Agent: x, every 5m)*":      "every 5m, agent: x => A. | B",
		"- Find ´<!--´ here\n- B":                                     "default => Find ´<!--´ here | B",
		"# Checks\nLook at the disk.\n\nThen the mail.":               "default => Look at the disk.\n\nThen the mail.",
		"# News (daily at 8)\nSum it up.":                             "every day at 08:00 => Sum it up.",
		"Check the disk (hourly)":                                     "every 1h => Check the disk",

		"- A\n# News (daily at 8)\nSum it up.": "default => A; context: Sum it up.; problem 2",

		"---\ntitle: x\ntags:\n- a\n---\n- A": "default => A",
		"---\n- A\n---\n- B":                  "default => A | B",
		"Work (hourly)\n====\n- A":            "every 1h => A",
		"- A\n<!-- oops\n- B":                 "default => A; problem 2",
		"- A\n\n´´´\n- B":                     "default => A; context: ´´´\n- B; problem 3",
		"    ´´´\n    x\n    ´´´\n- A":        "default => A; context: ´´´\nx\n´´´",
		"- A\x00":                             "problem 1",

		"# W (hourly, agent: a)\n- A\n## X (between 8-9)\n- B (every 5m)\n- C (remind)\n" +
			"## Y\n- D\n# Z\n- E": "every 1h, agent: a => A | D; " +
			"every 5m, between 08:00-09:00, agent: a => B; every 1h, between 08:00-09:00, remind => C; default => E",
		"# W (every 5)\n- A\n## X\n- B (hourly)\n# Z\n- C": "default => C; problem 1",

		"## Examples\n- One\n\n---\n\nAdd your heartbeat tasks below this line:\n": "",
		"## Rules\n- One\n\n---\n\n" +
			"Add your heartbeat tasks below this line:\n- A\n- B (every)": "default => A | B (every)",
		"- One\n\nAdd your heartbeat tasks below this line:\n\nWater the plants": "default => Water the plants",

		"tasks:\n\n- name: disk\n  interval: 45m\n  prompt: \"Warn at \\\"90%\\\".\"\n" +
			"- name: post\n  interval: 360\n  prompt: Look: parcels\n\n# Notes\n\n- Be short.\n- A (hourly)": "" +
			"every 45m => Warn at \"90%\".; every 6h => Look: parcels; every 1h => A; context: - Be short.",
		"tasks:\n  - name: a\n    prompt: |\n      one\n      two\n    interval: 1d\n" +
			"  - name: b\n    interval: soon\n    prompt: x\n" +
			"  - name: c": "every 1d => one\ntwo; problem 7; problem 10",
		"Tasks:\n- A": "default => A; context: Tasks:",
	} {
		if got := outline(text); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestOptions(t *testing.T) {
	for written, want := range map[string]string{
		"every mon, wed and fri at noon, remind":       "mondays, wednesdays and fridays at 12:00, remind",
		"agent: a, mon, wed at 9am, 1pm":               "mondays and wednesdays at 09:00 and 13:00, agent: a",
		"cron: 0 9,18 * 1 1,3; to: Terminal":           "cron: 0 9,18 * 1 1,3, to: terminal:local",
		"every 15m between 9am and 5pm":                "every 15m, between 09:00-17:00",
		"from 9am to 5pm, every 15m, weekdays":         "cron: */15 * * * 1-5, between 09:00-17:00",
		"watch: ´awk '{f(a, b)}' | tr ')' ,´, hourly":  "every 1h, watch: ´awk '{f(a, b)}' | tr ')' ,´",
		"watch: ´´ echo ´date´ ´´":                     "watch: ´´´ echo ´date´ ´´´",
		"watch: https://a.example/x_(y)?q=1,2, hourly": "every 1h, watch: https://a.example/x_(y)?q=1,2",
		"watch: [it](https://a.example/)":              "watch: https://a.example/",
		"Watch: Mail":                                  "watch: mail",
	} {
		for _, text := range []string{written, want} {
			if got := outline("- A (see below) (" + text + ")"); got != want+" => A (see below)" {
				t.Errorf("%q: got %q", text, got)
			}
		}
	}
}

func TestOtherParenthesesAreText(t *testing.T) {
	for _, text := range []string{
		"(every one of them)",
		"(remind me of the details)",
		"(to: be safe)",
		"[news](https://a.example/daily)",
		"[x](hourly)",
		"(between us)",
		"(between 10 and 20 euros)",
		"(from 2019 to 2021)",
		"(daily summary)",
		"(Monday)",
		"(at 5 stars)",
		"(watch out)",
		"(agent)",
		"(each under 100 words)",
		"(every item over 100 euros)",
		"(first one only)",
		"(hourly) first",
		"´f(hourly)´",
		":(",
		":)",
		"()",
		"(on the table)",
		"(2*3)",
		"(mail/news)",
		"(news, every one of them)",
		"(tea, milk, Monday)",
		"(fares, between 10 and 20 euros)",
		"(see ´a, hourly´)",
		"(the bus leaves every 5 minutes)",
	} {
		if got := outline("- A " + text); got != "default => A "+text {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAProblemStopsOnlyItsTask(t *testing.T) {
	for written, want := range map[string]string{
		"(every 15)":                 "needs a unit",
		"(every tuexday at 9am)":     "tuexday",
		"(mondays)":                  "no time of day",
		"(at 9am)":                   "which days",
		"(cron: 61 * * * *)":         "maximum",
		"(hourly, urgent)":           "urgent",
		"(remind, urgent)":           "not an option",
		"(between 8am and late)":     "not a time",
		"(agent:)":                   "one agent",
		"(to: 1001)":                 "telegram:1001",
		"(watch: df -h)":             "backticks",
		"(watch: `df)":               "backticks",
		"(every 5m":                  "not closed",
		"(hourly) (daily)":           "second schedule",
		"(remind, agent: a)":         "cannot go with",
		"(daily at 7, between 8-20)": "never falls",
		"(important, every 5m)":      "follows other words",
		"(urgent; agent: a)":         "follows other words",
		"(short, remind) (hourly)":   "follows other words",
	} {
		f := Parse([]byte("- Good\n- Bad " + written))
		oneRuns := len(f.Batches) == 1 && len(f.Batches[0].Orders) == 1
		if !oneRuns || len(f.Problems) != 1 || f.Problems[0].Line != 2 || !strings.Contains(f.Problems[0].Text, want) {
			t.Errorf("%s: got %v", written, f.Problems)
		}
	}
}

func TestOptionsOnANestedItem(t *testing.T) {
	for text, want := range map[string]string{
		"- Good\n- Mail\n  - work\n  - home (every 5m)": "default => Good; problem 4",
		"- Mail (daily)\n  1. work (urgent, agent: a)":  "problem 2",
		"- Mail\n  - [x] work (hourly)":                 "default => Mail\n- [x] work (hourly)",
		"- Gym\n  - legs (mondays)":                     "default => Gym\n- legs (mondays)",
		"- Fix\n  ~~~\n  - A (hourly)\n  ~~~":           "default => Fix\n~~~\n- A (hourly)\n~~~",
	} {
		if got := outline(text); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		text, problem string
		orders        int
	}{
		{strings.Repeat("x", maxFileBytes+1), "256 KiB", 0},
		{strings.Repeat("- ", 40) + "deep", "nested", 0},
		{strings.Repeat(">", 40) + "deep", "nested", 0},
		{strings.Repeat("- A\n", 600), "500 tasks", 500},
		{strings.Repeat("- A (every 5)\n", 600), "500 problems", 0},
	} {
		f := Parse([]byte(c.text))
		orders := 0
		for _, b := range f.Batches {
			orders += len(b.Orders)
		}
		isTold := len(f.Problems) > 0 && strings.Contains(f.Problems[len(f.Problems)-1].Text, c.problem)
		if orders != c.orders || !isTold {
			t.Errorf("%s: got %d tasks and %d problems", c.problem, orders, len(f.Problems))
		}
	}
}

func TestOnlyTheSameTextIsNotReadAgain(t *testing.T) {
	data := []byte("- Look (every 2h)")
	first := Parse(data)
	Parse(nil)
	if again := Parse(data); &again.Batches[0] != &first.Batches[0] {
		t.Error("the same text was read again")
	}
	data[len(data)-3] = '3'
	if was, now := first.Batches[0].Key, Parse(data).Batches[0].Key; was != "every 2h" || now != "every 3h" {
		t.Errorf("got %q before the edit and %q after it", was, now)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("---\na: b\n---\ntasks:\n- name: a\n  interval: 1h\n  prompt: x\n\n" +
		"T (hourly)\n---\n> q\n```\n<!-- c -->\n```\n\t• [ ] A (cron: 0 9 * * 7 UTC)\n")
	f.Fuzz(func(t *testing.T, text string) {
		keys := map[string]bool{}
		for _, b := range Parse([]byte(text)).Batches {
			if keys[b.Key] || len(b.Orders) == 0 || b.Remind && (b.Agent != "" || !b.Watch.IsZero()) {
				t.Fatalf("bad batch %q", b.Key)
			}
			keys[b.Key] = true
			for _, order := range b.Orders {
				if strings.TrimSpace(order.Text) == "" || order.Line < 1 || order.Line > len(text) {
					t.Fatalf("bad task %+v", order)
				}
			}
		}
	})
}

// BenchmarkParse shows that time grows with size alone, whatever a file repeats.
func BenchmarkParse(b *testing.B) {
	for name, piece := range map[string]string{
		"sample":      sample,
		"parentheses": "(",
		"commas":      "mon,",
		"backticks":   "` `` ",
		"comments":    "<!---->",
		"blank":       "\n",
		"lines":       "a\n",
		"headings":    "# a (cron: 0 0 30 2 *)\n",
		"tasks":       "tasks:\n\n",
		"ticked":      "- [x] a\n",
		"rule":        "- ",
	} {
		for _, size := range []int{maxFileBytes / 4, maxFileBytes} {
			data := []byte("- a (hourly, " + strings.Repeat(piece, (size-20)/len(piece)) + ")")
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					parse(data)
				}
			})
		}
	}
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

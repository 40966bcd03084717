package interpret

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/pkg/llm"
)

func document(text string) *Document { return New(file.Parse([]byte(text))) }

func unmasked(text string) string { return text }

func order(first, last int, quote, schedule string) answerPart {
	return answerPart{json.Number(fmt.Sprint(first)), json.Number(fmt.Sprint(last)), "task", quote, schedule, ""}
}

func quietAtNight(part answerPart) answerPart {
	part.Quiet = "23:00-07:00"
	return part
}

func note(first, last int) answerPart {
	part := order(first, last, "", "")
	part.Kind = "context"
	return part
}

func accept(text string, parts ...answerPart) (Plan, error) {
	d := document(text)
	args, _ := json.Marshal(answer{parts})
	return d.Accept(d.Question(128000, unmasked), llm.Message{Calls: []llm.Call{{Name: ToolName, Args: args}}})
}

// outline is each batch with its orders' lines, then the lines of the problems and warnings.
func outline(r *Reading) string {
	var parts []string
	for _, b := range r.Batches {
		text := b.Key + " =>"
		for _, order := range b.Orders {
			text += fmt.Sprint(" ", order.Line)
		}
		parts = append(parts, text)
	}
	for _, p := range r.Problems {
		parts = append(parts, fmt.Sprint("problem ", p.Line))
	}
	for _, w := range r.Warnings {
		parts = append(parts, fmt.Sprint("warning ", w.Line))
	}
	return strings.Join(parts, "; ")
}

func TestReadings(t *testing.T) {
	const tank = "## 花园（每 5 小时）\n- 查看湿度\n\n## Correo (cada martes a las 9:15)\n- Mira el buzón"
	type parts = []answerPart
	for name, c := range map[string]struct {
		text  string
		parts parts
		want  string
	}{
		"no plan": {tank, nil, "default => 2 5; warning 1; warning 4"},
		"other languages": {
			tank,
			parts{order(1, 2, "每5小时", "every 5h"), order(5, 5, "cada martes a las 9:15", "tuesdays at 09:15")},
			"every 5h => 2; tuesdays at 09:15 => 5",
		},
		"only a heading": {
			tank,
			parts{order(1, 1, "每 5 小时", "every 5h")},
			"every 5h => 2; default => 5; warning 4",
		},
		"invented quote": {
			tank,
			parts{order(1, 2, "every 5 hours", "every 5h")},
			"default => 2 5; warning 1; warning 4",
		},
		"wrong numbers": {
			tank,
			parts{order(1, 2, "每 5 小时", "every 30m"), order(4, 5, "cada martes", "tuesdays at 08:00")},
			"default => 2 5; warning 1; warning 4",
		},
		"wrong kind": {
			tank,
			parts{order(4, 5, "cada martes a las 9:15", "daily at 09:15")},
			"default => 2 5; warning 1; warning 4",
		},
		"another weekday": {
			"- Freitags um 17 Uhr: Müll",
			parts{order(1, 1, "Freitags um 17 Uhr", "mondays at 17:00")},
			"default => 1; warning 1",
		},
		"evening as morning": {
			"- Dienstags abends um 8: Müll",
			parts{order(1, 1, "Dienstags abends um 8", "tuesdays at 08:00")},
			"default => 1; warning 1",
		},
		"every other": {
			"- Müll jeden zweiten Dienstag",
			parts{order(1, 1, "jeden zweiten Dienstag", "tuesdays at 09:00")},
			"default => 1; warning 1",
		},
		"no digits": {
			"- Suggest a recipe at lunchtime",
			parts{order(1, 1, "at lunchtime", "daily at 12:00")},
			"every day at 12:00 => 1",
		},
		"not confirmed": {
			"- Feed the hens at cockcrow",
			parts{order(1, 1, "at cockcrow", "daily at 05:00")},
			"default => 1; warning 1",
		},
		"a date after a clock": {"- 10:30 - dentist on 3 January", nil, "every day at 10:30 => 1; warning 1"},
		"no time quoted":       {"- Check the mail", parts{order(1, 1, "Check the mail", "daily")}, "default => 1"},
		"added options": {
			tank,
			parts{order(1, 2, "每 5 小时", "every 5h, to: telegram:7")},
			"default => 2 5; warning 1; warning 4",
		},
		"too often": {
			"- Mira cada 5 segundos",
			parts{order(1, 1, "cada 5 segundos", "every 5s")},
			"default => 1; warning 1",
		},
		"demoted time": {tank, parts{note(1, 5)}, ""},
		"fields": {
			"## Hens\n- Time: 18:00\n- Priority: low\n- Do: ask me",
			parts{order(1, 4, "Time: 18:00", "daily at 18:00")},
			"every day at 18:00 => 2",
		},
		"rules": {
			"## Do\n- Look\n## Never\n- Delete",
			parts{order(1, 4, "", ""), note(3, 4)},
			"default => 2",
		},
		"prose": {
			"## Shed\nRead shed.log.\n## Manners\n- Be brief",
			parts{order(1, 2, "", ""), note(3, 4)},
			"default => 2",
		},
		"nothing to do": {"# Heartbeat\n\nNothing for now.", parts{note(1, 3)}, ""},
		"written wins": {
			"- A cada 2 horas (hourly)\n- B (remind)\n- C",
			parts{order(1, 1, "cada 2 horas", "every 2h"), note(2, 3)},
			"every 1h => 1; remind => 2",
		},
		"plain wins": {
			"- Every 2 hours, look\n- B",
			parts{order(1, 2, "Every 2 hours", "every 2m")},
			"every 2h => 1; default => 2",
		},
		"wrong unit": {
			"- Mira, semanalmente",
			parts{order(1, 1, "semanalmente", "every 30m")},
			"default => 1; warning 1",
		},
		"a nested time": {
			"## Every 2 hours\n- A\n- B, jeden Montag",
			parts{order(3, 3, "jeden Montag", "mondays at 9:00")},
			"every 2h => 2; mondays at 09:00 => 3",
		},
		"two schedules": {
			"- Werktags 7:00, samstags 9:00: Wetter",
			parts{order(1, 1, "Werktags 7:00", "weekdays at 7"), order(1, 1, "samstags 9:00", "saturdays at 9")},
			"weekdays at 07:00 => 1; saturdays at 09:00 => 1",
		},
		"one of two": {
			"- Werktags 7:00, samstags 9:00: Wetter",
			parts{order(1, 1, "Werktags 7:00", "weekdays at 7")},
			"weekdays at 07:00 => 1",
		},
		"hours": {
			"- Cada 2 horas de 8 a 20, mira",
			parts{order(1, 1, "Cada 2 horas", "every 2h between 08:00-20:00")},
			"every 2h, between 08:00-20:00 => 1",
		},
		"invented hours": {
			"- Cada 2 horas, mira",
			parts{order(1, 1, "Cada 2 horas", "every 2h between 08:00-22:00")},
			"every 2h => 1",
		},
		"unclear heading": {
			"## Mail (every 2-4 hours)\n- Look",
			parts{order(1, 2, "every 2-4 hours", "every 2h")},
			"every 2h => 2",
		},
		"still unclear": {"## Mail (every 2-4 hours)\n- Look", parts{order(1, 2, "", "")}, "problem 1"},
		"rights stay": {
			"## Mail (every 2-4 hours, agent: a)\nRead it.\n- Look",
			parts{order(1, 3, "every 2-4 hours", "every 2h")},
			"problem 1",
		},
		"no dash":         {"- A (hourly)\nWater the ferns", nil, "every 1h => 1; warning 2"},
		"no dash, parted": {"- A\nB", parts{order(1, 1, "", ""), order(2, 2, "", "")}, "default => 1 2"},
		"no dash, but options": {
			"- A (hourly)\nB (every 2h)\n- [x] C\nD (every 3h)", nil, "every 1h => 1; every 2h => 2; every 3h => 4",
		},
		"judged": {
			"- Run weekly-reporter\n## Log\n- 08:01 done",
			parts{order(1, 1, "", ""), note(2, 3)},
			"default => 1",
		},
		"quiet hours": {
			"Ruhe von 23:00 bis 7:00.\n\n- A\n- B, alle 2 Stunden\n- C, täglich um 6:00\n- D",
			parts{
				note(1, 1),
				quietAtNight(order(3, 3, "", "")),
				quietAtNight(order(4, 4, "alle 2 Stunden", "every 2h")),
				quietAtNight(order(5, 5, "täglich um 6:00", "daily at 6")),
				order(6, 6, "", ""),
			},
			"between 07:00-23:00 => 3; every 2h, between 07:00-23:00 => 4; every day at 06:00 => 5; default => 6",
		},
		"invented quiet hours": {
			"Ruhe ab 23:00.\n\n- A",
			parts{note(1, 1), quietAtNight(order(3, 3, "", ""))},
			"default => 3; warning 1",
		},
		"no list in a section": {"- A\n# B (hourly)\n## C\nLook.", nil, "default => 1; problem 2"},
		"prose with rights":    {"Read the mail (agent: a)\n\n- Look", parts{order(1, 1, "", "")}, "default => 3"},
	} {
		plan, err := accept(c.text, c.parts...)
		if errors.Is(err, ErrNoPlan) != (c.parts == nil) {
			t.Errorf("%s: %v", name, err)
		}
		if got := outline(document(c.text).Read(plan)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhichFilesNeedAModel(t *testing.T) {
	for text, want := range map[string]bool{
		"":                               false,
		"# Daily\n<!-- - A -->\n- [x] B": false,
		"Quiet after 22:00.\n\n- A (hourly)\n- B (remind)\n- C (every 5)":           false,
		"## Morning (7:30 AM)\n- A\n# Other\n- Every 6 hours, look\n- 09:00 - bins": false,
		"tasks:\n- name: a\n  interval: 1h\n  prompt: x":                            false,
		"- A":                            true,
		"Nothing for now.":               true,
		"## Mail (every 2-4 hours)\n- A": true,
		"## Every day at 8\n- A\n- B, but only on Mondays": true,
	} {
		if got := document(text).NeedsModel(); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestTimesWarnInAnyLanguage(t *testing.T) {
	for _, when := range []string{
		"täglich",
		"um 7 Uhr",
		"tous les lundis",
		"à 7h30",
		"каждые 2 часа",
		"毎朝",
		"매일",
		"早上 9 点",
		"الساعة ٩:٠٠",
		"setiap minggu",
		"a cada 15 min",
		"joka päivä klo 8",
		"twice a day",
		"une fois par jour",
		"dos veces al día",
		"zweimal pro Woche",
		"週1回",
		"一天两次",
		"on the 1st",
		"at 7 AM ET",
		"`0 9 * * 1`",
		"Interval: 45 minutes",
		"１８：００",
	} {
		if got := outline(document("- Look, " + when + ", at it").Read(Plan{})); got != "default => 1; warning 1" {
			t.Errorf("%q: got %q", when, got)
		}
	}
	for _, text := range []string{
		"- Look on every heartbeat",
		"- Warn at 90%",
		"- Check on the 2nd server",
		"- Read http://localhost:8080/daily",
		"- Run scripts/daily.sh",
		"- Revisa cada correo",
		"- Keep 30 days of logs",
	} {
		if got := outline(document(text).Read(Plan{})); got != "default => 1" {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAPlanOutlastsEdits(t *testing.T) {
	const text = "## Riego\n- Hora: 8:00\n- Riega\n\n## Notas\n- 2027-01-04 regado"
	plan, _ := accept(text, order(1, 3, "8:00", "daily at 8"), note(5, 6))
	for _, c := range []struct {
		text, want string
		stale      bool
	}{
		{"\n\n" + text, "every day at 08:00 => 4", false},
		{text + "\n- 2027-01-05 08:01 regado, con retraso", "every day at 08:00 => 2", false},
		{text + "\n### 2027-01-06\n- sin agua", "every day at 08:00 => 2", false},
		{strings.Replace(text, "Riega", "Riega bien", 1), "every day at 08:00 => 2", true},
		{strings.Replace(text, "8:00", "9:00", 1), "default => 2; warning 2", true},
		{text + "\n## Nuevo\n- Mira", "every day at 08:00 => 2; default => 8", true},
		{text + "\n- Mira (hourly)", "every day at 08:00 => 2; every 1h => 7", true},
	} {
		if r := document(c.text).Read(plan); outline(r) != c.want || r.Stale != c.stale {
			t.Errorf("%q: got %q, stale %t", c.text, outline(r), r.Stale)
		}
	}
}

func TestAnExcerptKeepsTheFilesOrder(t *testing.T) {
	const mail = "Be brief.\n\n## Post\n\n**Answer:**\n* The baker\n\n" +
		"**Never answer:**\n1. The bank\n   - or its lawyers"
	const rest = "\n\nLater:\n- Tidy (hourly)\n\n## Every day at 8\nFrom the garden only.\n- Weather"
	r := document(mail + rest).Read(Plan{})
	for i, want := range []string{
		mail,
		"Be brief.\n\n## Post\n\nLater:\n- Tidy",
		"Be brief.\n\n## Every day at 8\nFrom the garden only.\n- Weather",
	} {
		if got := r.Excerpt(r.Batches[i].Orders).Request; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// Whatever a model answers, written orders run as written, and no other gains an agent, a chat or a watch.
func TestNoAnswerAddsRights(t *testing.T) {
	pieces := []string{
		"- A",
		"- B (hourly, agent: x)",
		"## H",
		"# 每 3 小时",
		"Prose at 9:00.",
		"",
		"  - nested",
		"- 09:00 - C",
		"## U (every 2-4 hours)",
		"- 2027-01-01 log",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var lines []string
		var parts []answerPart
		for range 8 {
			lines = append(lines, pieces[random.IntN(len(pieces))])
			from, to := random.IntN(10), random.IntN(10)
			parts = append(parts, []answerPart{
				note(from, to),
				order(from, to, "每 3 小时", "every 3h"),
				order(from, to, "9:00", "daily at 9, agent: y"),
			}[random.IntN(3)])
		}
		text := strings.Join(lines, "\n")
		plan, _ := accept(text, parts...)
		d := document(text + "\n" + pieces[random.IntN(len(pieces))])
		withRights := func(r *Reading) (all []string) {
			for _, b := range r.Batches {
				if r.Excerpt(b.Orders).Request == "" {
					t.Fatalf("%q: nothing to show for %s", text, b.Key)
				}
				if b.Agent != "" {
					all = append(all, fmt.Sprint(b.Key, b.Orders))
				}
			}
			return all
		}
		if got, want := fmt.Sprint(withRights(d.Read(plan))), fmt.Sprint(withRights(d.Read(Plan{}))); got != want {
			t.Fatalf("%q: got %s, want %s", text, got, want)
		}
	}
}

// BenchmarkRead shows that time grows with size alone.
func BenchmarkRead(b *testing.B) {
	for _, size := range []int{64 << 10, 250 << 10} {
		const piece = "## Notes\nWords that go on for a while.\n\n"
		file := file.Parse([]byte("- Look\n\n" + strings.Repeat(piece, size/len(piece))))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				New(file).Read(Plan{})
			}
		})
	}
}

func TestARewordedTaskKeepsItsTime(t *testing.T) {
	const file = "## Cosas\n- Cada mañana a las 8, el tiempo en Madrid\n- Cada 2 horas revisa el servidor"
	morning := order(2, 2, "Cada mañana a las 8", "daily at 08:00")
	plan, err := accept(file, morning, order(3, 3, "Cada 2 horas", "every 2h"))
	r := document(strings.Replace(file, "Madrid", "Sevilla", 1)).Read(plan)
	if got := outline(r); err != nil || got != "every day at 08:00 => 2; every 2h => 3" || !r.Stale {
		t.Errorf("got %q, stale %v, %v", got, r.Stale, err)
	}
}

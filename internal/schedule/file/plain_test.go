package file

import "testing"

func TestSchedulesInPlainWords(t *testing.T) {
	for text, want := range map[string]string{
		"- Every weekday at 7:30 send me a briefing":          "weekdays at 07:30",
		"## Stocktake - every Friday at 16:00\n- Count":       "fridays at 16:00",
		"## Stocktake—every Friday at 4 pm\n- Count":          "fridays at 16:00",
		"## 🌅 Morning (7:30 AM)\n- Tides":                     "every day at 07:30",
		"## Stocktake - every Friday at 16:00 ✅\n- Count":     "fridays at 16:00",
		"## Every 2 hours\n### Pond\n- Look":                  "every 2h",
		"## Daily\n- 09:00 - say which bins go out":           "every day at 09:00",
		"- At 21:15 every day: post the kiln report":          "every day at 21:15",
		"- **Every 6 hours**, look at the rain gauge":         "every 6h",
		"- **Mondays at 9am:** the weekly figures":            "mondays at 09:00",
		"- Water the ferns every Mon, Wed and Fri at noon.":   "mondays, wednesdays and fridays at 12:00",
		"- Read the news daily":                               "every 1d",
		"- Hourly:\n  - the pond":                             "every 1h",
		"- Stretch every day at 15:00 (remind)":               "every day at 15:00, remind",
		"- Every day at 9 look (hourly)":                      "every 1h",
		"## Work (hourly)\n- 09:00 - look":                    "every 1h",
		"## Every day at 8\n- Look (every 5m)":                "every 5m",
		"- Every day at 9am Asia/Tokyo look at the exchanges": "every day at 09:00 Asia/Tokyo",
	} {
		if f := Parse([]byte(text)); len(f.Batches) != 1 || f.Batches[0].Key != want || f.Problems != nil {
			t.Errorf("%q: got %s, want %s", text, outline(text), want)
		}
	}
}

func TestAPartOfAPhraseIsNoSchedule(t *testing.T) {
	for _, text := range []string{
		"- Every day at 8 except holidays, look",
		"- Every morning at 7 AM ET look",
		"- Every 2 hours during work, look",
		"- Every day at dawn look",
		"- Every second item needs a look",
		"- \"Every day at 9, look\"",
		"- Did I stretch every day?",
		"- Hourly rates need a look",
		"- Read the China Daily",
		"- Look 3 times daily",
		"- Look twice every day",
		"- Check that the backup runs every day at 3am",
		"- Never write to me every hour",
		"- Time: 17:00",
		"- Cadence: every 2 hours",
		"- Every hour",
		"- 09:00 - 17:00 are office hours",
		"## Mondays\n- 09:00 - bins",
		"## Weekly review (17:00)\n- Look",
		"## 2027-01-05\n- 09:00 - dentist",
		"- 18:00 每周五 汇报",
		"- Meet the train at 9:15",
		"- Buy a gift for the party on 3 March at 9:00",
		"- Sum up the first Monday of the month",
		"- Dentist next Friday at 9:00",
		"- Dentist on Friday at 9:00",
	} {
		if f := Parse([]byte(text)); len(f.Batches) != 1 || f.Batches[0].Key != "default" {
			t.Errorf("%q: got %s", text, outline(text))
		}
	}
}

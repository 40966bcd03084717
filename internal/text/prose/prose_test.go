package prose

import "testing"

func TestInforms(t *testing.T) {
	for text, want := range map[string][2]bool{
		"":                                                        {},
		"Checking.":                                               {},
		"Sure! Let me look that up for you.":                      {},
		"OK, I’ll set a reminder for 9:00.":                       {},
		"Here is what the folder holds:":                          {},
		"I've set your reminder for 9.":                           {},
		"Ich schaue kurz in deinen Notizen nach.":                 {},
		"好的，我来帮你查一下天气。":                                           {},
		"天気を確認します。":                                               {},
		"Voy a revisar tus notas ahora mismo.":                    {},
		"The capital of France is Paris. Let me check your list.": {true, false},
		"Soak them overnight, then simmer until soft.":            {true, true},
		"I'll be honest: don't take both pills together.":         {true, true},
		"Let me warn you: the 18:05 is the last train.":           {true, true},
		"I will not book it, because it costs 900 EUR.":           {true, true},
		"Canberra.":                 {true, true},
		"Okay.":                     {},
		"Thought: I need the file.": {},
		"It is 42.":                 {true, true},
		"先把豆子泡一夜，再煮到软。": {true, true},
	} {
		if got := [2]bool{Informs(text, false), Informs(text, true)}; got != want {
			t.Errorf("Informs(%q) = %v, want %v", text, got, want)
		}
	}
}

func TestUnsaid(t *testing.T) {
	for _, tc := range [][3]string{
		{"The ferry leaves at six.", "the ferry leaves at **six**", ""},
		{"Hello. It is at six.", "It is at six!", ""},
		{"It is at six.", "It is at six.\n\nBring a coat.", "Bring a coat."},
		{"It is at six.", "Saved. It is at six.", "Saved."},
		{"It is not true that it is at six.", "It is at six.", "It is at six."},
		{"Status:\nA", "Status:\nB", "Status:\nB"},
		{"It is 5.", "It is -5.", "It is -5."},
		{"Build ✅", "Build ❌", "Build ❌"},
	} {
		if got := Unsaid(tc[1], tc[0]); got != tc[2] {
			t.Errorf("after %q, %q became %q", tc[0], tc[1], got)
		}
	}
}

package when

import (
	"slices"
	"strings"
)

// keywords are the words of options whose misspelling would otherwise leave a parenthesis as mere text.
var keywords = strings.Fields(`every daily weekly hourly weekdays weekends between until remind paused minutes hours
	monday tuesday wednesday thursday friday saturday sunday
	mondays tuesdays wednesdays thursdays fridays saturdays sundays agent: watch: cron:`)

// respelled returns the valid options that one slip of the finger would turn into text, or "" if there are none.
func respelled(text string) string {
	const maxBytes, maxWords = 200, 4
	if len(text) > maxBytes {
		return ""
	}
	fields := strings.Fields(text)
	for i, field := range fields[:min(len(fields), maxWords)] {
		word := strings.ToLower(strings.TrimSuffix(field, ","))
		for _, keyword := range keywords {
			fixed := keyword
			if number, isJoined := strings.CutPrefix(word, keyword); isJoined && startsWithDigit(number) {
				fixed += " " + number
			} else if !isSlip(word, keyword, len(fields) > 1) {
				continue
			}
			if strings.HasSuffix(field, ",") {
				fixed += ","
			}
			meant := strings.Join(slices.Concat(fields[:i], []string{fixed}, fields[i+1:]), " ")
			found := splitOptions(meant)
			if _, err := (Options{}).With(found); err == nil && found[0].isMeant() {
				return meant
			}
		}
	}
	return ""
}

// isSlip reports whether word has a letter more or less than keyword, or two swapped. One wrong letter counts only
// in company, since alone it is usually another word, such as "dairy".
func isSlip(word, keyword string, inCompany bool) bool {
	for word != "" && keyword != "" && word[0] == keyword[0] {
		word, keyword = word[1:], keyword[1:]
	}
	switch {
	case word == "" || keyword == "":
		return len(word)+len(keyword) == 1 && keyword != ":" // Not "agent smith".
	case word[1:] == keyword, word == keyword[1:]:
		return word != "s:" // Not "agents: all".
	case word[1:] == keyword[1:]:
		return inCompany
	}
	return len(word) > 1 && word[1:2]+word[:1]+word[2:] == keyword
}

package secret

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Restore puts the secrets of original back into an edit of its masked text.
// A secret returns only to a line that is unchanged, so that an edit cannot work it into other text.
// If original has secrets, any other line with the placeholder is an error.
func (m *Masker) Restore(original, edited string) (string, error) {
	if m.Mask(original) == original {
		return edited, nil
	}
	originals := map[string][]string{} // By their masked form.
	for line := range strings.Lines(original) {
		line = strings.TrimRight(line, "\r\n")
		if masked := m.Mask(line); strings.Contains(masked, Placeholder) {
			originals[masked] = append(originals[masked], line)
		}
	}
	// Different lines that look alike, as those of a key do, return in their order if all of them are still there.
	left := map[string]int{}
	for line := range strings.Lines(edited) {
		left[strings.TrimRight(line, "\r\n")]++
	}
	var out strings.Builder
	number := 0
	for line := range strings.Lines(edited) {
		number++
		if strings.Contains(line, Placeholder) {
			masked := strings.TrimRight(line, "\r\n")
			alike := originals[masked]
			differ := slices.ContainsFunc(alike, func(other string) bool { return other != alike[0] })
			if len(alike) == 0 || differ && left[masked] != len(alike) {
				return "", fmt.Errorf("%s hides a real secret in this file, and it is unclear which one line %d means",
					Placeholder, number)
			}
			line = alike[0] + line[len(masked):]
			if differ {
				originals[masked] = alike[1:]
				left[masked]--
			}
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

// RefusePlaceholder is for the input of a tool that may store it where Restore cannot follow, such as a command.
func RefusePlaceholder(input string) error {
	if !strings.Contains(input, Placeholder) {
		return nil
	}
	return errors.New(Placeholder + " only hides a secret from you and is not its value, " +
		"so this would use or save the wrong text; leave the secret where it is, and change only what is beside it")
}

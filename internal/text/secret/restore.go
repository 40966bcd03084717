package secret

import (
	"errors"
	"fmt"
	"strings"
)

// Restore puts the secrets of original back into an edit of its masked text.
// A secret returns only to a line that is unchanged, so that an edit cannot work it into other text.
// If original has secrets, any other line with the placeholder is an error.
func (m *Masker) Restore(original, edited string) (string, error) {
	if m.Mask(original) == original {
		return edited, nil
	}
	originals := map[string]string{} // By their masked form. Empty where different lines look alike.
	for line := range strings.Lines(original) {
		line = strings.TrimRight(line, "\r\n")
		masked := m.Mask(line)
		if other, seen := originals[masked]; seen && other != line {
			originals[masked] = ""
		} else if strings.Contains(masked, Placeholder) {
			originals[masked] = line
		}
	}
	var out strings.Builder
	number := 0
	for line := range strings.Lines(edited) {
		number++
		if strings.Contains(line, Placeholder) {
			masked := strings.TrimRight(line, "\r\n")
			if originals[masked] == "" {
				return "", fmt.Errorf("%s hides a real secret in this file, and it is unclear which one line %d means",
					Placeholder, number)
			}
			line = originals[masked] + line[len(masked):]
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

// This file holds how config.json names environment variables.

package config

import (
	"fmt"
	"os"
	"strings"

	"github.com/vigil/vigil/internal/text/lazy"
)

var variablePattern = lazy.Regexp(`\$\$\{|\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// expand replaces ${NAME} and ${NAME:-fallback} from the environment, and $${ with ${.
func expand(text string) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	var err error
	text = variablePattern().ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		value, set := os.LookupEnv(name)
		if value == "" && hasFallback {
			return fallback
		}
		if !set && err == nil {
			err = fmt.Errorf("the environment variable %s is not set; "+
				"set it, or write $${%[1]s} to keep the text as it is", name)
		}
		return value
	})
	return text, err
}

// Literal returns text as config.json has to spell it, so that no variable is expanded in it.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// VariablesIn lists the variables that some text of config.json names.
func VariablesIn(text string) (names []string) {
	for _, match := range variablePattern().FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/connect"
)

// AddKey reads a key's value from a hidden prompt or from all of in, and saves it in config.json.
// A key that exists gets the new value, and keeps the settings that are not given.
func AddKey(
	ctx context.Context, home config.Home, name string, key config.Credential, in io.Reader, out io.Writer,
) error {
	err := connect.CheckKey(home, name, key)
	if err != nil { // Here the settings are flags.
		place := regexp.MustCompile(`(?m)^credentials\.\w+\.(host|header|ca_file)\S*`)
		text := strings.Replace(place.ReplaceAllString(err.Error(), "--$1"), "--ca_file", "--ca-file:", 1)
		return errors.New(regexp.MustCompile(`(?m)^credentials\.`).ReplaceAllString(text, "the key "))
	}
	if key.Value, err = readKey(ctx, name, in, out); err != nil {
		return err
	}
	done, err := connect.SaveKey(home, name, key)
	if err == nil {
		fmt.Fprintln(out, done)
	}
	return err
}

func readKey(ctx context.Context, name string, in io.Reader, out io.Writer) (value string, err error) {
	if d := newDialogue(ctx, in, out); d.terminal >= 0 {
		value = d.askSecret("Value of "+name, connect.Variable(name))
		if d.err != nil && !errors.Is(d.err, errNoInput) {
			return "", d.err
		}
	} else {
		text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
		data, err := io.ReadAll(io.LimitReader(text, connect.MaxKey+1))
		if err != nil {
			return "", err
		}
		value = strings.TrimSpace(string(data))
	}
	if value == "" {
		return "", errors.New("no value was given, so nothing was written; type it at the prompt, or pipe it in")
	}
	return typedSecret(value), nil
}

// typedSecret returns a secret as the config writes it, in which only a whole ${NAME} is left to be expanded.
func typedSecret(value string) string {
	if names := config.VariablesIn(value); len(names) == 1 && value == "${"+names[0]+"}" {
		return value
	}
	return config.Literal(value)
}

// RemoveKey takes a key out of config.json, even if its ${NAME} is no longer set.
func RemoveKey(home config.Home, name string) error {
	text, err := os.ReadFile(home.ConfigFile())
	if err != nil {
		return err
	}
	file, err := config.ParseText(text)
	if err != nil {
		_, err = config.Parse(home, text) // Unlike the JSON parser's, its errors hold no secret.
		return err
	}
	if file.Get("credentials", name) == "" {
		return fmt.Errorf("there is no key %q; see `vigil key list`", name)
	}
	if err := file.Remove("credentials", name); err != nil {
		return err
	}
	return file.Save(home)
}

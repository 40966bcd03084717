package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/policy/credentials"
)

const maxKey = 64 << 10

// AddKey reads a key's value from a hidden prompt or from all of in, and saves it in config.json.
// A key that exists gets the new value, and keeps the settings that are not given.
func AddKey(
	ctx context.Context, home config.Home, name string, key config.Credential, in io.Reader, out io.Writer,
) error {
	if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) { // It is not repeated, since it may be the value.
		return errors.New("name the key like a variable, with letters, digits and _, such as TODOIST_TOKEN; " +
			"its value is asked for afterwards")
	}
	if slices.Contains(key.Hosts, "HOST") { // As copied from a hint.
		return errors.New("put the host of the key's API in place of HOST, such as api.todoist.com; " +
			"a skill's is in its SKILL.md")
	}
	// Everything else is checked before the person goes to fetch the key.
	key.Value = "-"
	file, _, err := withKey(home, name, key)
	if err != nil {
		return err
	}
	cfg, err := config.Parse(home, file.Bytes())
	if err != nil { // The lines that it names are not in the saved file.
		place := regexp.MustCompile(`(?m)^.*?line \d+: credentials\.` + name + `\.(host|header)\S*`)
		text := place.ReplaceAllString(err.Error(), "--$1")
		return errors.New(regexp.MustCompile(`(?m)^.*?line \d+: credentials\.`).ReplaceAllString(text, "the key "))
	}
	if _, err := credentials.Roots(cfg.Credentials[name]); err != nil {
		return fmt.Errorf("--ca-file: %w", err)
	}
	if key.Value, err = readKey(ctx, name, in, out); err != nil {
		return err
	}
	file, existed, err := withKey(home, name, key) // The file may have been edited meanwhile.
	if err != nil {
		return err
	}
	if err := file.Save(home); err != nil {
		return err
	}
	verb := "Added"
	if existed {
		verb = "Replaced"
	}
	fmt.Fprintf(out, "%s %s: %s.\n", verb, name, DescribeKey(cfg, name))
	return nil
}

// withKey returns config.json with a key set in it, unsaved.
func withKey(home config.Home, name string, key config.Credential) (file *config.Text, existed bool, err error) {
	if file, err = config.OpenText(home); err != nil {
		return nil, false, err
	}
	data, _ := json.Marshal(key)
	if file.Get("credentials", name) == "" {
		if len(key.Hosts) == 0 && !key.Plain {
			return nil, false, fmt.Errorf("say where the key may be sent, "+
				"as in `vigil key add %s --host api.example.com`", name)
		}
		return file, false, file.Set(string(data), "credentials", name)
	}
	var given map[string]json.RawMessage
	err = json.Unmarshal(data, &given)
	// --host alone promises those hosts alone.
	if len(key.Hosts) > 0 && !key.Plain && file.Get("credentials", name, "plain") != "" {
		given["plain"] = []byte("false")
	}
	for _, field := range slices.Sorted(maps.Keys(given)) {
		err = errors.Join(err, file.Set(string(given[field]), "credentials", name, field))
	}
	return file, true, err
}

// readKey returns the value as the config writes it, in which only a whole ${NAME} is left to be expanded.
func readKey(ctx context.Context, name string, in io.Reader, out io.Writer) (value string, err error) {
	if d := newDialogue(ctx, in, out); d.terminal >= 0 {
		usual := ""
		if os.Getenv(name) != "" {
			usual = "${" + name + "}"
		}
		value = d.askSecret("Value of "+name, usual)
		if d.err != nil && !errors.Is(d.err, errNoInput) {
			return "", d.err
		}
	} else {
		data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxKey+1))
		if err != nil {
			return "", err
		}
		value = strings.TrimSpace(string(data))
	}
	switch {
	case value == "":
		return "", errors.New("no value was given, so nothing was written; type it at the prompt, or pipe it in")
	case len(value) > maxKey || strings.ToValidUTF8(value, "") != value:
		return "", errors.New("that is no key: it has to be text of at most 64 KiB")
	case strings.HasPrefix(value, name+"=") || strings.HasPrefix(value, "export "+name+"="):
		return "", fmt.Errorf("give the value alone, without %s=", name)
	case regexp.MustCompile(`^\$\{[A-Za-z_]\w*\}$`).MatchString(value):
		return value, nil
	}
	return strings.ReplaceAll(value, "${", "$${"), nil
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

// DescribeKey says where a key goes and who may use it, without its value.
func DescribeKey(cfg *config.Config, name string) string {
	key := cfg.Credentials[name]
	where := "sent only to " + strings.Join(key.Hosts, ", ")
	if key.Plain {
		where = "plain, so commands hold its value"
	}
	if key.Header != "" {
		where += fmt.Sprintf("; fetched with the header %q", key.Header)
	}
	if key.CAFile != "" {
		where += "; trusting " + key.CAFile
	}
	var agents []string
	for _, agent := range cfg.Agents.Entries {
		if cfg.Grant(agent).Credentials.Has(name) {
			agents = append(agents, agent.ID)
		}
	}
	if agents == nil {
		return where + "; no agent's credentials list has it"
	}
	return where + "; for " + strings.Join(agents, ", ")
}

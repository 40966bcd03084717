package connect

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/policy/credentials"
)

// MaxKey is the most bytes that a key's value may have.
const MaxKey = 64 << 10

// CheckKey checks all of a key but its value, so that this can be done before a person goes to fetch that.
func CheckKey(home config.Home, name string, key config.Credential) error {
	if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) { // It is not repeated, since it may be the value.
		return errors.New("name the key like a variable, with letters, digits and _, such as TODOIST_TOKEN; " +
			"its value is asked for afterwards")
	}
	if slices.Contains(key.Hosts, "HOST") { // As copied from a hint.
		return errors.New("put the host of the key's API in place of HOST, such as api.todoist.com; " +
			"a skill's is in its SKILL.md")
	}
	key.Value = "-"
	_, cfg, err := draft(home, func(e *edit) { e.setKey(name, key) })
	if err != nil {
		return err
	}
	if _, err := credentials.Roots(cfg.Credentials[name]); err != nil {
		return fmt.Errorf("credentials.%s.ca_file: %w", name, err)
	}
	return nil
}

// SaveKey saves a key, and says what it has done. One that exists keeps the settings that are not given.
func SaveKey(home config.Home, name string, key config.Credential) (string, error) {
	if err := CheckKey(home, name, key); err != nil {
		return "", err
	}
	switch {
	case key.Value == "" || len(key.Value) > MaxKey || !utf8.ValidString(key.Value):
		return "", errors.New("that is no key: it has to be text of at most 64 KiB")
	case strings.HasPrefix(strings.TrimPrefix(key.Value, "export "), name+"="):
		return "", fmt.Errorf("give the value alone, without %s=", name)
	}
	verb := "Added"
	err := save(home, func(e *edit) {
		if _, exists := e.before.Credentials[name]; exists {
			verb = "Replaced"
		}
		e.setKey(name, key)
	})
	if err != nil {
		return "", err
	}
	cfg, err := config.Load(home)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %s: %s.", verb, name, DescribeKey(cfg, name)), nil
}

func (e *edit) setKey(name string, key config.Credential) {
	if _, exists := e.before.Credentials[name]; !exists {
		if len(key.Hosts) == 0 && !key.Plain {
			e.err = fmt.Errorf("say where the key may be sent, as in `vigil key add %s --host api.example.com`", name)
		}
		e.set(key, "credentials", name)
		return
	}
	var given map[string]json.RawMessage
	data, _ := json.Marshal(key)
	e.err = json.Unmarshal(data, &given)
	if len(key.Hosts) > 0 && !key.Plain { // Hosts alone promise those hosts alone.
		given["plain"] = []byte("false")
	}
	for _, field := range slices.Sorted(maps.Keys(given)) {
		e.set(given[field], "credentials", name, field)
	}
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

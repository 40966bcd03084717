package skills

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/sandbox"
)

// requirements is what OpenClaw, under either of its names, and PicoClaw keep in a skill's metadata.
type requirements struct {
	Always   bool
	OS       names
	Requires struct{ Bins, AnyBins, Env, Config names }
}

// names is a list, or one name.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(n))
}

// checkRequirements returns the variables that a skill needs, an error if it cannot work here, and a warning if it might not.
func checkRequirements(metadata string) (variables []string, warning string, err error) {
	if strings.TrimSpace(metadata) == "" {
		return nil, "", nil
	}
	var by struct{ OpenClaw, Clawdbot, Nanobot *requirements }
	if err := decode(metadata, &by); err != nil {
		return nil, "its metadata cannot be read, so its requirements are not checked: " + err.Error(), nil
	}
	r := cmp.Or(by.OpenClaw, by.Clawdbot, by.Nanobot, &requirements{})
	if len(r.OS) > 0 && !slices.ContainsFunc(r.OS, func(name string) bool { return strings.EqualFold(name, runtime.GOOS) }) {
		return nil, "", fmt.Errorf("it is only for %s", strings.Join(r.OS, " and "))
	}
	if unmet := r.unmet(); len(unmet) > 0 && !r.Always {
		return nil, "", errors.New("it needs " + strings.Join(unmet, ", "))
	}
	return r.Requires.Env, "", nil
}

// Keys are the variables that commands can be given. The daemon's own environment is not among them,
// or a skill could have any secret there just by asking for it.
type Keys struct {
	Configured map[string]config.Credential
	Granted    sandbox.Names
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w{0,99}$`)

// lacking returns what the owner has to do before a skill with these variables works, or "".
func (k Keys) lacking(variables []string) string {
	var steps []string
	for _, name := range variables[:min(len(variables), 10)] {
		switch _, exists := k.Configured[name]; {
		case !variableName.MatchString(name): // The owner will paste the command into a shell.
		case !k.Granted.Has(name):
			steps = append(steps, "it needs the key "+name+", which is not in this agent's credentials")
		case !exists:
			steps = append(steps, fmt.Sprintf("it needs the key %s: the owner runs `vigil key add %[1]s --host HOST` in a terminal, with the host of the skill's API", name))
		}
	}
	return strings.Join(steps, "; ")
}

func (r *requirements) unmet() (unmet []string) {
	for _, program := range r.Requires.Bins {
		if !installed(program) {
			unmet = append(unmet, "the program "+program)
		}
	}
	if choices := r.Requires.AnyBins; len(choices) > 0 && !slices.ContainsFunc(choices, installed) {
		unmet = append(unmet, "the program "+strings.Join(choices, " or "))
	}
	for _, key := range r.Requires.Config {
		unmet = append(unmet, "OpenClaw's setting "+key)
	}
	return unmet
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

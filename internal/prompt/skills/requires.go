package skills

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/lazy"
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

func parseRequirements(metadata string) (requirements, error) {
	var by struct{ OpenClaw, Clawdbot, Nanobot *requirements }
	if strings.TrimSpace(metadata) != "" {
		if err := decode(metadata, &by); err != nil {
			return requirements{}, err
		}
	}
	return *cmp.Or(by.OpenClaw, by.Clawdbot, by.Nanobot, &requirements{}), nil
}

// impossible says why nothing that the owner installs would make the skill work.
func (r requirements) impossible() error {
	isThisOS := func(name string) bool { return strings.EqualFold(name, runtime.GOOS) }
	if len(r.OS) > 0 && !slices.ContainsFunc(r.OS, isThisOS) {
		return fmt.Errorf("it is only for %s", strings.Join(r.OS, " and "))
	}
	if len(r.Requires.Config) > 0 && !r.Always {
		return errors.New("it needs OpenClaw's setting " + strings.Join(r.Requires.Config, ", "))
	}
	return nil
}

// missing names the programs that the skill waits for.
func (r requirements) missing(installed func(program string) bool) (missing []string) {
	if r.Always {
		return nil
	}
	for _, program := range r.Requires.Bins {
		if !installed(program) {
			missing = append(missing, "the program "+program)
		}
	}
	if choices := r.Requires.AnyBins; len(choices) > 0 && !slices.ContainsFunc(choices, installed) {
		missing = append(missing, "the program "+strings.Join(choices, " or "))
	}
	return missing
}

func (r requirements) String() string {
	r.Always = false
	all := r.missing(func(string) bool { return false })
	for _, name := range r.Requires.Env {
		all = append(all, "the key "+name)
	}
	return strings.Join(all, ", ")
}

// Keys are the variables that commands can be given. The daemon's own environment is not among them,
// or a skill could have any secret there just by asking for it.
type Keys struct {
	Configured map[string]config.Credential
	Granted    sandbox.Names
}

var variableName = lazy.Regexp(`^[A-Za-z_]\w{0,99}$`)

// lacking returns what the owner has to do before a skill with these variables works, or "".
func (k Keys) lacking(variables []string) string {
	var steps []string
	for _, name := range variables[:min(len(variables), 10)] {
		switch _, exists := k.Configured[name]; {
		case !variableName().MatchString(name): // The owner will paste the command into a shell.
		case !k.Granted.Has(name):
			steps = append(steps, "it needs the key "+name+", which is not in this agent's credentials")
		case !exists:
			steps = append(steps, fmt.Sprintf("it needs the key %s: the owner runs "+
				"`vigil key add %[1]s --host HOST` in a terminal, with the host of the skill's API", name))
		}
	}
	return strings.Join(steps, "; ")
}

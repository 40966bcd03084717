package skills

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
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

// checkRequirements returns an error if a skill cannot work here, and a warning if it might not.
func checkRequirements(metadata string) (warning string, err error) {
	if strings.TrimSpace(metadata) == "" {
		return "", nil
	}
	var by struct{ OpenClaw, Clawdbot, Nanobot *requirements }
	if err := decode(metadata, &by); err != nil {
		return "its metadata cannot be read, so its requirements are not checked: " + err.Error(), nil
	}
	r := cmp.Or(by.OpenClaw, by.Clawdbot, by.Nanobot, &requirements{})
	if len(r.OS) > 0 && !slices.ContainsFunc(r.OS, func(name string) bool { return strings.EqualFold(name, runtime.GOOS) }) {
		return "", fmt.Errorf("it is only for %s", strings.Join(r.OS, " and "))
	}
	if unmet := r.unmet(); len(unmet) > 0 && !r.Always {
		return "", errors.New("it needs " + strings.Join(unmet, ", "))
	}
	if len(r.Requires.Env) > 0 {
		warning = "it uses " + strings.Join(r.Requires.Env, ", ") + ", which commands do not inherit; have its scripts read a file instead"
	}
	return warning, nil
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
	for _, name := range r.Requires.Env {
		if os.Getenv(name) == "" {
			unmet = append(unmet, "the variable "+name)
		}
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

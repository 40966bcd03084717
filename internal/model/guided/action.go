package guided

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const purposeBytes = 80

// action is an entry of a list that the model chooses from: a tool's forms of one name, or the whole tool.
type action struct {
	name, purpose string
	tool          agent.Tool
	// forms is empty for the whole tool.
	forms []llm.Form
}

func whole(tool agent.Tool) action {
	return action{name: tool.Name, purpose: clip.Line(tool.Description, purposeBytes), tool: tool}
}

// actionsOf lists all forms, and after them all tools whole, so that a form never hides an argument.
func actionsOf(tools []agent.Tool) []action {
	var actions []action
	for _, tool := range tools {
		for _, form := range tool.Forms {
			if n := len(actions) - 1; n >= 0 && actions[n].name == form.Name {
				actions[n].forms = append(actions[n].forms, form)
			} else {
				actions = append(actions, action{form.Name, form.Purpose, tool, []llm.Form{form}})
			}
		}
	}
	forms := len(actions)
	for _, tool := range tools {
		a := whole(tool)
		if a.name == answerAction || a.name == otherAction || find(actions[:forms], a.name) != nil {
			a.name += "_with_options"
		}
		actions = append(actions, a)
	}
	return actions
}

func find(actions []action, name string) *action {
	if i := slices.IndexFunc(actions, func(a action) bool { return a.name == name }); i >= 0 {
		return &actions[i]
	}
	return nil
}

// common says whether the action is on the first list.
func (a action) common() bool { return len(a.forms) > 0 && !a.forms[0].Rare }

func (a action) effect() llm.Effect {
	if len(a.forms) == 0 {
		return ""
	}
	return a.forms[0].Effect
}

// recurring is the action without its one-off forms.
func (a action) recurring() action {
	a.forms = slices.DeleteFunc(slices.Clone(a.forms), func(f llm.Form) bool { return !f.Recurs })
	return a
}

func (a action) takesFile() bool {
	return len(a.forms) > 0 && slices.ContainsFunc(a.forms[0].Fields, func(f llm.Field) bool { return f.File })
}

// onFiles reports whether the action works on a file, which may be a new one.
func (a action) onFiles() bool { return a.takesFile() || a.makesFile() }

func (a action) edits() bool {
	return len(a.forms) > 0 && slices.ContainsFunc(a.forms[0].Fields, func(f llm.Field) bool { return f.Quoted })
}

func (a action) appends() bool { return a.takesFile() && a.effect() == llm.Saves && !a.edits() }

func (a action) makesFile() bool {
	return len(a.forms) > 0 && slices.ContainsFunc(a.forms[0].Fields, func(f llm.Field) bool { return f.NewFile })
}

// recognise returns the action that a call stands for, and its arguments without those that are fixed.
func recognise(actions []action, call llm.Call) (action, string) {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(call.Args, &args) // They are an object.
	for _, a := range actions {
		if a.tool.Name != call.Name {
			continue
		}
		if len(a.forms) == 0 {
			return a, string(encode(args))
		}
		for _, form := range a.forms {
			fields := slices.DeleteFunc(slices.Clone(form.Fields), func(f llm.Field) bool { return f.Name == "" })
			missing := slices.ContainsFunc(fields, func(f llm.Field) bool { return args[f.Name] == nil })
			others := len(args) - len(fields) - len(form.Fixed)
			fits := !missing && (others == 0 || others == 1 && args[form.ReadOn.Name] != nil)
			for name, value := range form.Fixed {
				fits = fits && string(args[name]) == string(encode(value))
			}
			if fits {
				for name := range form.Fixed {
					delete(args, name)
				}
				return a, string(encode(args))
			}
		}
	}
	return action{name: call.Name}, cmp.Or(string(call.Args), "{}")
}

package guided

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/vigil/vigil/pkg/llm"
)

// maxPlanned is the most steps that a model may list at once.
const maxPlanned = 5

// job is one step of a plan.
type job struct {
	Action string `json:"action"`
	// File, if set, is the file that the step works on.
	File string `json:"file,omitempty"`
	// Doubtful is set while the model has yet to say whether the request covers File.
	Doubtful bool `json:"doubtful,omitempty"`
	// Retry is set for the second and last attempt.
	Retry bool `json:"retry,omitempty"`
}

// progress is how far a turn has come. It is stored with each reply that makes calls, and so survives a restart.
type progress struct {
	// Doing is the step that the reply's calls belong to, and Todo are those after it.
	Doing job   `json:"doing"`
	Todo  []job `json:"todo,omitempty"`
	// Skipped are the steps whose condition did not hold, and Undone those that could not be done.
	Skipped []job `json:"skipped,omitempty"`
	Undone  []job `json:"undone,omitempty"`
	// Notes stand in for the results that no longer fit the window, by the id of their call.
	Notes map[string]string `json:"notes,omitempty"`
}

// plan has the model list the steps of the request, and completes the list from what is known of the files.
func (s *step) plan(ctx context.Context) error {
	jobs, err := s.choose(ctx, "")
	if err != nil {
		return err
	}
	var first action
	if len(jobs) > 0 {
		first = s.actionOf(jobs[0])
	}
	reads, later := first.effect() == llm.Reads, first.effect() == llm.Schedules
	if cued := s.cued(); cued != nil && (reads || len(s.named) > 0 && !later) {
		s.Todo = []job{{Action: cued.name}}
		return nil
	}
	if later && s.Silence != "" && len(s.named) > 0 { // A task that is due is for now.
		jobs = jobs[1:]
	}
	s.Todo = jobs
	onFiles := slices.ContainsFunc(jobs, func(j job) bool { return s.actionOf(j).onFiles() })
	if reader := s.reader(); reader != nil && (onFiles || reads || len(jobs) == 0) {
		return s.planFiles(ctx, *reader, onFiles)
	}
	return nil
}

// planFiles sees to it that the files which the request names are read first, or the model would make up what they
// hold, and that those which it wants made are not forgotten.
func (s *step) planFiles(ctx context.Context, reader action, onFiles bool) error {
	var writes []int // The steps that can make a file.
	for i, j := range s.Todo {
		if a := s.actionOf(j); a.onFiles() && a.effect() == llm.Saves && a.forms[0].Needs == "" {
			writes = append(writes, i)
		}
	}
	onlyWrites := len(s.Todo) == 1 && len(writes) == 1
	absent := s.absent()
	if onlyWrites && len(s.named)+len(absent) <= 1 && len(s.folders) == 0 {
		return nil
	}
	var missing []job
	var wanted []string
	for _, file := range absent {
		use, err := s.useOf(ctx, file)
		if err != nil {
			return err
		}
		switch use {
		case toRead:
			missing = append(missing, job{Action: reader.name, File: file})
		case toWrite:
			wanted = append(wanted, file)
		}
	}
	// The last steps that write make the new files, since a step before them may add to a file that exists.
	creator := s.creator()
	spare := max(len(writes)-len(wanted), 0)
	for i, file := range wanted {
		if spare+i < len(writes) {
			s.Todo[writes[spare+i]].File = file
		} else if creator != nil {
			s.Todo = append(s.Todo, job{Action: creator.name, File: file})
		}
	}
	if len(s.named) > 0 || len(missing) > 0 || len(s.folders) > 0 && onFiles {
		s.Todo = slices.DeleteFunc(s.Todo, func(j job) bool { return j.Action == reader.name })
		if len(s.named)+len(s.folders) > 0 {
			missing = append(missing, job{Action: reader.name})
		}
		s.Todo = append(missing, s.Todo...)
	}
	return nil
}

// What a request can want of a file that does not exist.
const (
	toRead  = "read it"
	toWrite = "write it"
	neither = "neither"
)

func (s *step) useOf(ctx context.Context, file string) (string, error) {
	question := "What does the request want done with " + file + `? Give {"answer": "read it", "write it" or "neither"}`
	return s.askOneOf(ctx, question, toRead, toWrite, neither)
}

// askOneOf returns the answer to a question that ends by asking for {"answer": ...}.
func (s *step) askOneOf(ctx context.Context, question string, answers ...string) (string, error) {
	written, err := s.ask(ctx, question, object(property{"answer", oneOf(answers)}), nil)
	if err != nil {
		return "", err
	}
	var given struct{ Answer string }
	if json.Unmarshal([]byte(written), &given) != nil {
		return "", s.unguided(written)
	}
	return given.Answer, nil
}

// actionOf returns a step's action. It has only a name if the run no longer has the tool.
func (s *step) actionOf(j job) action {
	if a := find(s.actions, j.Action); a != nil {
		return *a
	}
	return action{name: j.Action}
}
